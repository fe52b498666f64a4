"""The score beside the published indices of AI exposure."""

import numpy as np
import polars as pl

from workscope.scoring.counts import Floats
from workscope.scoring.estimate import Estimate
from workscope.scoring.means import correlation, percentiles, spearman
from workscope.scoring.tables import as_series, bootstrapped
from workscope.tables.analyses import IndexComparison, IndexDifferences
from workscope_reference.edition import INSTALL_COMMAND

INDICES = ("microsoft", "eloundou", "anthropic")


def index_comparison(estimate: Estimate) -> pl.DataFrame:
    employment = estimate.edition.occupations["employment"].cast(pl.Float64).to_numpy()
    baseline = estimate.weights.nonphysical.sum(axis=1)
    rows: list[pl.DataFrame] = [IndexComparison.create_empty()]
    for name, index in _indices(estimate).items():
        known = ~np.isnan(index)
        row = pl.DataFrame({"index": [name], "occupations": [int(known.sum())]})
        if not known.any():
            rows.append(row.with_columns(note=pl.lit(f"This edition lacks the index. Run `{INSTALL_COMMAND}`.")))
            continue
        scores, replicates = estimate.scores, estimate.replicate_scores
        columns = {
            **bootstrapped(
                "spearman", spearman(scores[known], index[known]), spearman(replicates[:, known], index[known])
            ),
            **bootstrapped("r", correlation(scores, index, employment), correlation(replicates, index, employment)),
            "baseline_spearman": spearman(baseline[known], index[known]),
            "baseline_r": correlation(baseline, index, employment),
        }
        why = pl.when(pl.col("spearman").is_null()).then(pl.lit("No occupation has a score above 0."))
        rows.append(row.with_columns(as_series(columns)).with_columns(note=why))
    return pl.concat(rows, how="diagonal")


def index_differences(estimate: Estimate) -> pl.DataFrame:
    """Percentiles are among the occupations that the index has."""
    frames: list[pl.DataFrame] = [IndexDifferences.create_empty()]
    for name, index in _indices(estimate).items():
        known = ~np.isnan(index)
        if known.any():
            theirs, ours = percentiles(index[known]), percentiles(estimate.scores[known])
            columns = {
                "index_value": index[known],
                "percentile_index": theirs,
                "percentile_study": ours,
                "difference": ours - theirs,
            }
            occupations = estimate.edition.occupations.select("soc_code", "title").filter(known)
            frames.append(occupations.with_columns(*as_series(columns), index=pl.lit(name)))
    return pl.concat(frames, how="diagonal").sort("index", -pl.col("difference").abs(), "soc_code")


def _indices(estimate: Estimate) -> dict[str, Floats]:
    edition = estimate.edition
    aligned = edition.occupations.select("soc_code").join(
        edition.indices, on="soc_code", how="left", maintain_order="left"
    )
    return {name: aligned[name].to_numpy() for name in INDICES}
