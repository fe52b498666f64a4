"""Correcting a cascade's shares by the random checks of its local model."""

import numpy as np
import polars as pl

from workscope.scoring.counts import Floats, Sum
from workscope.scoring.estimate import Evidence
from workscope.scoring.intervals import percentile_interval
from workscope.scoring.metrics import activity_grid, ratio
from workscope.scoring.tables import as_series, with_interval
from workscope.tables.cascade import CascadeShares


def cascade_shares(evidence: Evidence, checks: pl.DataFrame) -> pl.DataFrame:
    """The difference estimator (Särndal, Swensson and Wretman, 1992).

    A check made with chance p stands for 1/p - 1 conversations that the local model labelled, and adds that many
    times the teacher's weights less its own.
    """
    estimate, observed = evidence.overall, evidence.observations
    if checks.is_empty() or estimate.counts is None:
        return CascadeShares.create_empty()
    grid = activity_grid(evidence.iwa_ids)
    counted = evidence.conversations.select("conversation_id", bucket=pl.Series(observed.bucket)).filter(
        observed.counted
    )
    checks = checks.join(counted, on="conversation_id")
    weights = estimate.counts.sums[Sum.WEIGHT].reshape(observed.buckets, -1).copy()
    cells = pl.Enum(grid["side"] + " " + grid["iwa_id"])
    for column, sign in (("teacher", 1), ("local", -1)):
        matches = (
            checks.explode(column)
            .drop_nulls(column)
            .select(
                "bucket",
                cell=pl.col(column).cast(cells).to_physical(),
                weight=sign * (1 / pl.col("chance") - 1) / pl.len().over("conversation_id", pl.col(column).str.head(2)),
            )
        )
        np.add.at(weights, (matches["bucket"].to_numpy(), matches["cell"].to_numpy()), matches["weight"].to_numpy())

    def shares(totals: Floats) -> Floats:
        by_side = totals.reshape(*totals.shape[:-1], *estimate.metrics.share.shape)
        return np.clip(ratio(by_side, by_side.sum(axis=-1, keepdims=True)), 0, 1)

    corrected = shares(weights.sum(axis=0))
    interval = percentile_interval(corrected, shares(estimate.draws @ weights))
    columns = {"share": estimate.metrics.share, **with_interval("corrected", corrected, interval)}
    return (
        grid.with_columns(as_series(columns))
        .join(evidence.edition.activities.select("iwa_id", "title"), on="iwa_id")
        .sort("side", "corrected", "iwa_id", descending=[True, True, False])
    )
