"""How far the ranking depends on the method's choices and on the sample's size."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from workscope.scoring.counts import Mask
from workscope.scoring.estimate import Estimate, Evidence
from workscope.scoring.means import spearman
from workscope.scoring.metrics import replicate_metrics
from workscope.scoring.occupations import side_scores
from workscope.tables.analyses import Sensitivity, Stability
from workscope.tables.columns import polars_schema
from workscope.tables.vocabulary import SCOPES
from workscope_reference.edition import INSTALL_COMMAND

THRESHOLDS = (0.0, 0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01)
TOP = 40
STABLE_SPEARMAN = 0.98
SIZE_MULTIPLES = (1, 2, 3, 5, 10, 20, 50, 100, 300, 1000)
SIMULATIONS = 100
NEEDS_LABELS = "The published metrics have no conversations to count again."


def rescored(estimate: Estimate, **changes: Any) -> Estimate:
    """The same metrics under another `threshold` or `release`."""
    return replace(estimate, scoring=estimate.scoring.model_copy(update=changes))


def ranking_agreement(base: Estimate, variant: Estimate) -> dict[str, Any]:
    """Spearman's correlation, and the share of the top 40 that stays there."""
    rho = float(spearman(base.scores, variant.scores))
    if np.isnan(rho):
        return {"note": "No occupation has a score above 0."}
    tops = [set(np.argsort(-estimate.scores, kind="stable")[:TOP]) for estimate in (base, variant)]
    return {"spearman": rho, "top_kept": len(tops[0] & tops[1]) / TOP, "mean_score": float(variant.scores.mean())}


def sensitivity(evidence: Evidence, base: Estimate, keep: Mask | None = None) -> pl.DataFrame:
    """`base` is the estimate of the conversations that `keep` marks."""
    rows = [
        {"change": change, "value": value}
        | ({"note": variant} if isinstance(variant, str) else ranking_agreement(base, variant))
        for change, value, variant in _variants(evidence, base, keep)
    ]
    return pl.DataFrame(rows, schema=polars_schema(Sensitivity))


def stability(estimate: Estimate) -> pl.DataFrame:
    """Draw larger samples of the study's own users until the ranking repeats.

    Activities that the study has not seen cannot be drawn, so for a small study the answer is a lower bound.
    """
    rows = []
    if estimate.counts is not None and estimate.conversations and len(estimate.draws) and estimate.scores.any():
        generator, buckets = np.random.default_rng(estimate.seed), estimate.draws.shape[1]
        for multiple in SIZE_MULTIPLES:
            draws = generator.multinomial(buckets * multiple, np.full(buckets, 1 / buckets), size=SIMULATIONS)
            metrics = replicate_metrics(estimate.counts, draws.astype(np.float64))
            scores = side_scores(metrics, estimate.weights, estimate.scoring.threshold, estimate.scoring.release)
            rho = float(np.nan_to_num(spearman(scores.mean(axis=-2), estimate.scores)).mean())
            size = estimate.conversations * multiple
            # Below 1 / threshold one conversation covers an activity, and resampling cannot show the unseen ones.
            stable = rho >= STABLE_SPEARMAN and not 0 < size * estimate.scoring.threshold < 1
            rows.append((size, size - estimate.conversations, rho, stable))
            if stable:
                break
    return pl.DataFrame(rows, schema=polars_schema(Stability), orient="row")


def _variants(evidence: Evidence, base: Estimate, keep: Mask | None) -> Iterator[tuple[str, str, Estimate | str]]:
    """Each change with its estimate, or with the reason that there is none."""
    for threshold in THRESHOLDS:
        yield "threshold", f"{threshold:g}", rescored(base, threshold=threshold)
    for cut in (2, 3, 4):
        scoring = base.scoring.model_copy(update={"scope_cut": cut})
        yield "scope cut", SCOPES[cut], NEEDS_LABELS if base.counts is None else evidence.estimate(keep, scoring)
    yield "scope", "left out", replace(base, metrics=replace(base.metrics, scope=np.ones_like(base.metrics.scope)))
    other = "first" if base.scoring.release == "current" else "current"
    unflagged = np.allclose(base.weights.all_tasks, base.weights.nonphysical)
    no_flags = f"The releases differ only in the physical flags, which this edition lacks. Run `{INSTALL_COMMAND}`."
    yield "release", other, no_flags if unflagged else rescored(base, release=other)
    work = evidence.where(pl.col("use") == "work") & (True if keep is None else keep)
    no_work = NEEDS_LABELS if base.counts is None else "No conversation is labelled as work."
    yield "conversations", "work only", evidence.estimate(work, base.scoring) if work.any() else no_work
