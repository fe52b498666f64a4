"""Completion by the length of a conversation, and against thumbs."""

import numpy as np
import polars as pl

from workscope.scoring.counts import Mask, Sum
from workscope.scoring.estimate import Estimate, Evidence
from workscope.scoring.intervals import proportion_interval
from workscope.scoring.means import conversation_mean, correlation
from workscope.scoring.tables import as_series, bootstrapped, with_interval
from workscope.tables.vocabulary import SIDES

TURN_RANGES = {"1": (1, 1), "2": (2, 2), "3": (3, 3), "4 to 5": (4, 5), "6 to 9": (6, 9), "10 or more": (10, 2**31 - 1)}
PAPER_R = (0.83, 0.76)
FEWEST_ACTIVITIES = 5


def completion_by_turns(evidence: Evidence, estimate: Estimate, keep: Mask | None = None) -> pl.DataFrame:
    """`estimate` is that of the conversations that `keep` marks."""
    observed = evidence.observations
    judged = observed.judged if keep is None else observed.judged & keep
    groups = [judged & evidence.where(pl.col("user_turns").is_between(*bounds)) for bounds in TURN_RANGES.values()]
    means = [conversation_mean(observed, estimate.draws, observed.full, group) for group in groups]
    rate, replicates = (np.stack(part, axis=-1) for part in zip(*means, strict=True))
    size = np.array([group.sum() for group in groups], np.float64)
    interval = proportion_interval(rate, replicates, size, size * np.minimum(rate, 1 - rate))
    return pl.DataFrame({"user_turns": list(TURN_RANGES), "conversations": size.astype(int)}).with_columns(
        *as_series(with_interval("completion", rate, interval)),
        note=pl.when(pl.col("conversations") == 0).then(pl.lit("No conversation of this length has a completion.")),
    )


def completion_against_feedback(estimate: Estimate) -> pl.DataFrame:
    point, replicates = estimate.metrics, estimate.replicate_metrics
    weights = point.share if estimate.counts is None else estimate.sums[Sum.THUMBS]
    activities = (~np.isnan(point.completion + point.feedback) & (weights > 0)).sum(axis=-1)
    r = np.where(activities >= FEWEST_ACTIVITIES, correlation(point.completion, point.feedback, weights), np.nan)
    columns = bootstrapped("r", r, correlation(replicates.completion, replicates.feedback, weights))
    why = f"This needs {FEWEST_ACTIVITIES} activities with thumbs, and both rates must vary among them."
    return (
        pl.DataFrame({"side": SIDES, "activities": activities, "paper": PAPER_R})
        .with_columns(as_series(columns))
        .with_columns(note=pl.when(pl.col("r").is_null()).then(pl.lit(why)))
    )
