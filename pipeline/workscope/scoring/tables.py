"""An estimate as the `activities`, `occupations` and `groups` tables."""

import numpy as np
import polars as pl

from workscope.scoring.counts import Floats, Sum
from workscope.scoring.estimate import Estimate
from workscope.scoring.intervals import Interval, percentile_interval, proportion_interval
from workscope.scoring.metrics import RATES, activity_grid, ratio
from workscope.scoring.occupations import ranks, weighted_means
from workscope.tables.columns import conform
from workscope.tables.published import Activities, Groups, Occupations
from workscope.tables.vocabulary import SIDES


def activity_table(estimate: Estimate) -> pl.DataFrame:
    point, replicates, threshold = estimate.metrics, estimate.replicate_metrics, estimate.scoring.threshold
    sums = estimate.sums
    sizes = {"share": (sums[Sum.WEIGHT].sum(axis=-1, keepdims=True), sums[Sum.MATCHES])}
    for name, (hits, trials) in RATES.items():
        sizes[name] = (sums[trials], np.minimum(sums[hits], sums[trials] - sums[hits]))
    columns = {
        "conversations": sums[Sum.MATCHES],
        "thumbs": sums[Sum.THUMBS],
        "covered_probability": ratio(
            replicates.covered(threshold).sum(axis=0), (~np.isnan(replicates.share)).sum(axis=0)
        ),
    }
    for name, (size, cases) in sizes.items():
        value = getattr(point, name)
        columns |= with_interval(name, value, proportion_interval(value, getattr(replicates, name), size, cases))
    activities = estimate.edition.activities
    table = (
        activity_grid(activities["iwa_id"].to_list())
        .with_columns(*as_series(columns), covered=point.covered(threshold).ravel())
        .join(activities, on="iwa_id", maintain_order="left")
        .with_columns(edition=pl.lit(estimate.edition.name))
        .sort("side", "share", "iwa_id", descending=[True, True, False], nulls_last=True)
    )
    return conform(table, Activities)


def occupation_table(estimate: Estimate) -> pl.DataFrame:
    scores, replicates = estimate.scores, estimate.replicate_scores
    columns = bootstrapped("score", scores, replicates) | bootstrapped("rank", ranks(scores), ranks(replicates))
    for index, side in enumerate(SIDES):
        columns |= bootstrapped(f"score_{side}", estimate.side_scores[index], estimate.replicate_side_scores[:, index])
    table = estimate.edition.occupations.with_columns(
        *as_series(columns | _means(estimate)), edition=pl.lit(estimate.edition.name)
    )
    return conform(table.select(Occupations.column_names()), Occupations).sort("rank", "soc_code")


def group_table(estimate: Estimate) -> pl.DataFrame:
    occupations, means = estimate.edition.occupations, _means(estimate)
    levels = []
    for level in ("major", "minor"):
        keyed = occupations.with_columns(code=f"{level}_code", title=f"{level}_title")
        groups, mean = employment_means(keyed, "code", "title")
        columns = bootstrapped("score", estimate.scores @ mean, estimate.replicate_scores @ mean)
        for index, side in enumerate(SIDES):
            columns[f"score_{side}"] = estimate.side_scores[index] @ mean
            columns[f"coverage_{side}"] = means[f"coverage_{side}"] @ mean
        levels.append(groups.with_columns(*as_series(columns), level=pl.lit(level)))
    table = pl.concat(levels).with_columns(edition=pl.lit(estimate.edition.name))
    return conform(table, Groups).sort("level", "score", "code", descending=[False, True, False], nulls_last=True)


def employment_means(occupations: pl.DataFrame, key: str, *labels: str) -> tuple[pl.DataFrame, Floats]:
    """The groups of one column, and the occupation x group matrix that takes their employment-weighted means."""
    groups = (
        occupations.drop_nulls(key)
        .group_by(key)
        .agg(*(pl.col(label).first() for label in labels), occupations=pl.len(), employment=pl.col("employment").sum())
        .sort(key)
    )
    employment = occupations["employment"].fill_null(0).cast(pl.Float64).to_numpy()
    members = (occupations[key].to_numpy()[:, None] == groups[key].to_numpy()) * employment[:, None]
    return groups, ratio(members, members.sum(axis=0))


def with_interval(name: str, value: Floats, interval: Interval) -> dict[str, Floats]:
    return {name: value, f"{name}_low": interval[0], f"{name}_high": interval[1]}


def as_series(columns: dict[str, Floats]) -> list[pl.Series]:
    """Arrays as columns, with NaN as a blank."""
    return [pl.Series(name, np.ravel(values), pl.Float64).fill_nan(None) for name, values in columns.items()]


def bootstrapped(name: str, value: Floats, replicates: Floats) -> dict[str, Floats]:
    return with_interval(name, value, percentile_interval(value, replicates))


def _means(estimate: Estimate) -> dict[str, Floats]:
    means = weighted_means(
        estimate.metrics,
        estimate.weights,
        estimate.scoring.threshold,
        blanks_as_zero=estimate.scoring.metrics == "published",
    )
    return {name: np.where(np.isnan(estimate.scores), np.nan, mean) for name, mean in means.items()}
