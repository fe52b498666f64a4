"""User goals against AI actions, and both against the workforce's work."""

import numpy as np
import polars as pl

from workscope.scoring.counts import Floats, Mask, Sum
from workscope.scoring.estimate import Estimate, Evidence
from workscope.scoring.intervals import percentile_interval, proportion_interval
from workscope.scoring.means import conversation_mean, percentiles
from workscope.scoring.metrics import ratio
from workscope.scoring.tables import as_series, bootstrapped, with_interval
from workscope.tables.vocabulary import SIDES


def workforce_shares(estimate: Estimate) -> Floats:
    """Per activity, employment x normalised weight. It stands in for the paper's share of time."""
    work = estimate.edition.occupations["employment"].fill_null(0).to_numpy() @ estimate.weights.all_tasks
    return ratio(work, work.sum())


def work_areas(estimate: Estimate) -> pl.DataFrame:
    activities = estimate.edition.activities
    areas = activities.select("gwa_id", "gwa_title").unique(maintain_order=True)
    members = (activities["gwa_id"].to_numpy()[:, None] == areas["gwa_id"].to_numpy()).astype(np.float64)
    shares, replicates = estimate.metrics.share @ members, estimate.replicate_metrics.share @ members
    size, cases = estimate.sums[Sum.WEIGHT].sum(axis=-1, keepdims=True), estimate.sums[Sum.MATCHES] @ members
    low, high = proportion_interval(shares, replicates, size, cases)
    columns = {"share_workforce": workforce_shares(estimate) @ members}
    for index, side in enumerate(SIDES):
        columns |= with_interval(f"share_{side}", shares[index], (low[index], high[index]))
    return areas.with_columns(as_series(columns)).sort("share_user", "gwa_id", descending=[True, False])


def activity_sides(estimate: Estimate) -> pl.DataFrame:
    """The most one-sided activities come first."""
    (user, ai), replicates = estimate.metrics.share, estimate.replicate_metrics.share
    columns = {"share_user": user, "share_ai": ai, "share_workforce": workforce_shares(estimate)}
    columns |= bootstrapped("difference", user - ai, replicates[:, 0] - replicates[:, 1])
    table = estimate.edition.activities.select("iwa_id", "title").with_columns(as_series(columns))
    return table.sort(-pl.col("difference").abs(), "iwa_id")


def overlap(evidence: Evidence, estimate: Estimate, keep: Mask | None = None) -> pl.DataFrame:
    """`estimate` is that of the conversations that `keep` marks."""
    observed, rows = evidence.observations, evidence.conversations.height
    side, activity = np.divmod(observed.match_cell, observed.activities)
    pair = observed.match_row * observed.activities + activity
    user, ai = (np.bincount(observed.match_row[side == index], minlength=rows) for index in (0, 1))
    common = np.intersect1d(pair[side == 0], pair[side == 1], assume_unique=True)
    both = np.bincount(common // observed.activities, minlength=rows)
    counted = observed.counted if keep is None else observed.counted & keep
    matched = counted & (user + ai > 0)
    measures = [
        ("User-goal activities a conversation", user, counted, 2.9),
        ("AI-action activities a conversation", ai, counted, 6.6),
        ("Share with no activity on both sides", both == 0, matched, 0.40),
        ("Share with the same activities on both sides", (both == user) & (both == ai), matched, None),
        ("Mean overlap (intersection over union)", both / np.maximum(user + ai - both, 1), matched, None),
    ]
    return pl.concat(
        pl.DataFrame(
            as_series(bootstrapped("value", *conversation_mean(observed, estimate.draws, values, among)))
        ).with_columns(measure=pl.lit(name), conversations=int(among.sum()), paper=pl.lit(paper, pl.Float64))
        for name, values, among, paper in measures
    )


def leanings(estimate: Estimate) -> pl.DataFrame:
    """By percentile, since the two sides' scores differ in level. `unclear` where the interval holds 0."""
    # A score of 0 must have the same percentile on both sides, however many occupations share it.
    (user, ai), replicates = (
        percentiles(each, "min") for each in (estimate.side_scores, estimate.replicate_side_scores)
    )
    low, high = percentile_interval(user - ai, replicates[:, 0] - replicates[:, 1])
    columns = {"percentile_user": user, "percentile_ai": ai, **with_interval("difference", user - ai, (low, high))}
    leaning = (
        pl.when(pl.coalesce("difference_low", "difference") > 0)
        .then(pl.lit("assistance"))
        .when(pl.coalesce("difference_high", "difference") < 0)
        .then(pl.lit("delegation"))
        .when(pl.col("difference").is_not_null())
        .then(pl.lit("unclear"))
    )
    table = estimate.edition.occupations.select("soc_code", "title").with_columns(as_series(columns))
    return table.with_columns(leaning=leaning).sort("difference", "soc_code", descending=[True, False])
