"""Parts of a study side by side: rates per slice or month, and one part against another.

Every frame from here has its small cells hidden already.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import stats

from workscope.analysis.disclosure import Disclosure
from workscope.scoring.counts import Floats, Integers, Mask, Sum, Tally
from workscope.scoring.estimate import Estimate
from workscope.scoring.intervals import proportion_interval
from workscope.scoring.metrics import activity_grid, ratio, replicate_metrics
from workscope.scoring.occupations import side_scores
from workscope.scoring.tables import as_series, employment_means, with_interval

ALPHA = 0.05
EQUAL_SIZE_DRAWS = 200


@dataclass(frozen=True)
class Rate:
    """A proportion per group. Replicates lie along the first axis."""

    value: Floats
    replicates: Floats
    size: Floats
    users: Integers

    def of(self, group: int) -> "Rate":
        return Rate(self.value[[group]], self.replicates[:, [group]], self.size[[group]], self.users[[group]])


def group_numbers(conversations: pl.DataFrame, column: pl.Expr, values: Sequence[str]) -> Integers:
    """Each conversation's place in `values`, or -1."""
    numbers = column.replace_strict(list(values), list(range(len(values))), default=-1, return_dtype=pl.Int64)
    return np.asarray(conversations.select(numbers.fill_null(-1)).to_series())


def rates_by(
    disclosure: Disclosure, draws: Floats, group: Integers, values: Sequence[str], keep: Mask | None = None
) -> pl.DataFrame:
    """One row per value with enough users: conversations, users, and the rates of completion, thumbs and work."""
    inside = (group >= 0) if keep is None else (group >= 0) & keep
    rates = _rates(disclosure, draws, group, len(values), inside)
    columns: dict[str, Floats] = {}
    for name, rate in rates.items():
        cases = rate.size * np.minimum(rate.value, 1 - rate.value)
        figures = with_interval(name, rate.value, proportion_interval(rate.value, rate.replicates, rate.size, cases))
        columns |= {key: np.where(rate.users >= disclosure.minimum, figure, np.nan) for key, figure in figures.items()}
    everyone = rates["work"]
    table = pl.DataFrame({"value": values, "conversations": everyone.size.astype(int), "users": everyone.users})
    return table.with_columns(as_series(columns)).filter(pl.col("users") >= disclosure.minimum)


def shares_by(
    disclosure: Disclosure, group: Integers, values: Sequence[str], iwa_ids: Sequence[str], keep: Mask | None = None
) -> pl.DataFrame:
    """One row per value and user goal among `iwa_ids`: the goal's share there, blank where too few users had it."""
    observed = disclosure.evidence.observations
    inside = observed.counted & (group >= 0) & (True if keep is None else keep)
    goals = inside[observed.match_row] & (observed.match_cell < observed.activities)
    row, cell, weight = observed.match_row[goals], observed.match_cell[goals], observed.match_weight[goals]
    totals = np.bincount(group[row], weight, minlength=len(values))
    frames = [pl.DataFrame(schema={"value": pl.String, "iwa_id": pl.String, "share": pl.Float64})]
    for iwa_id in iwa_ids:
        hit = cell == disclosure.evidence.iwa_ids.index(iwa_id)
        having = np.zeros(len(group), np.bool_)
        having[row[hit]] = True
        share = ratio(np.bincount(group[row[hit]], weight[hit], minlength=len(values)), totals)
        share[disclosure.users_by(group, len(values), having) < disclosure.minimum] = np.nan
        frames.append(pl.DataFrame({"value": values, "iwa_id": iwa_id}).with_columns(as_series({"share": share})))
    return pl.concat(frames)


def rate_differences(disclosure: Disclosure, draws: Floats, first: Mask, second: Mask) -> pl.DataFrame:
    """One row per rate, for two parts with no conversation in common."""
    rates = _rates(disclosure, draws, second.astype(np.int64), 2, first | second)
    frames = []
    for name, rate in rates.items():
        a, b = rate.of(0), rate.of(1)
        if min(a.users[0], b.users[0]) >= disclosure.minimum:
            frames.append(_proportion_differences(a, b).with_columns(measure=pl.lit(name)))
    return _judged(pl.concat(frames)) if frames else pl.DataFrame()


@dataclass(frozen=True)
class Part:
    """Some of a study's conversations, with their estimate and the cells that may be shown."""

    estimate: Estimate
    cells: pl.DataFrame
    users: int


def share_differences(first: Part, second: Part) -> pl.DataFrame:
    """One row per side and activity that either part may show, the largest differences first."""

    def shares(part: Part) -> Rate:
        share, weight = part.estimate.metrics.share, part.estimate.sums[Sum.WEIGHT]
        size = np.broadcast_to(weight.sum(axis=-1, keepdims=True), share.shape).ravel()
        value = np.where(part.cells["shown"].to_numpy(), share.ravel(), np.nan)
        replicates = part.estimate.replicate_metrics.share
        return Rate(value, replicates.reshape(len(replicates), share.size), size, np.full(share.size, part.users))

    grid = activity_grid(first.estimate.edition.activities["iwa_id"].to_list())
    table = grid.hstack(_proportion_differences(shares(first), shares(second)))
    return _judged(table.filter(pl.any_horizontal(pl.col("first", "second").is_not_null()))).sort(
        pl.col("difference").abs(), pl.max_horizontal("first", "second"), descending=True, nulls_last=True
    )


def equal_size_scores(first: Part, second: Part) -> pl.DataFrame:
    """One row per major group: its mean score in samples of equal size from each part.

    A sample takes whole users, without replacement, up to half the smaller part's conversations. Halves vary about
    as much as the whole part would from one study to the next (Shao and Wu, 1989), so their spread gives the interval.
    """
    estimate = first.estimate
    tallies = [part.estimate.counts for part in (first, second) if part.estimate.counts is not None]
    size = max(int(min(counts.conversations.sum() for counts in tallies)) // 2, 1)
    buckets = np.arange(len(tallies[0].conversations))
    orders = np.random.default_rng(estimate.seed).permuted(np.tile(buckets, (EQUAL_SIZE_DRAWS, 1)), axis=1)
    occupations = estimate.edition.occupations.with_columns(code="major_code", title="major_title")
    groups, mean = employment_means(occupations, "code", "title")

    def scores(counts: Tally) -> Floats:
        held = counts.conversations[orders]
        taken = np.clip(size - (held.cumsum(axis=1) - held), 0, held)
        draws = np.zeros_like(held)
        np.put_along_axis(draws, orders, np.nan_to_num(ratio(taken, held)), axis=1)
        metrics, scoring = replicate_metrics(counts, draws), estimate.scoring
        by_side = side_scores(metrics, estimate.weights, scoring.threshold, scoring.release)
        return np.asarray(by_side.mean(axis=-2) @ mean)

    a, b = (scores(counts) for counts in tallies)
    table = _differences(a.mean(axis=0), b.mean(axis=0), (a - b).std(axis=0), min(first.users, second.users))
    return _judged(groups.select("code", "title").hstack(table).with_columns(conversations=size)).sort(
        pl.col("difference").abs(), descending=True, nulls_last=True
    )


def _rates(disclosure: Disclosure, draws: Floats, group: Integers, groups: int, inside: Mask) -> dict[str, Rate]:
    observed = disclosure.evidence.observations
    measures = {
        "completion": (observed.full, observed.judged),
        "feedback": (observed.thumbed_up, observed.thumbed),
        "work": (disclosure.evidence.where(pl.col("use") == "work"), observed.counted),
    }
    place, shape = observed.bucket * groups + group, (observed.buckets, groups)
    draws = draws.reshape(len(draws), observed.buckets)
    rates = {}
    for name, (hit, base) in measures.items():
        among = base & inside
        rows = np.flatnonzero(among)
        hits, trials = (
            np.bincount(place[rows], weights, minlength=shape[0] * shape[1]).reshape(shape).astype(np.float64)
            for weights in (hit[rows], None)
        )
        size, users = trials.sum(axis=0), disclosure.users_by(group, groups, among)
        rates[name] = Rate(ratio(hits.sum(axis=0), size), ratio(draws @ hits, draws @ trials), size, users)
    return rates


def _proportion_differences(a: Rate, b: Rate) -> pl.DataFrame:
    """The paired bootstrap's error, but no less than independent conversations would give: at 0 or 1 it has none."""
    gaps = a.replicates - b.replicates - (a.value - b.value)
    resampled = ratio(np.nansum(gaps**2, axis=0), (~np.isnan(gaps)).sum(axis=0))
    pooled = (a.value * a.size + b.value * b.size + 1) / (a.size + b.size + 2)
    independent = pooled * (1 - pooled) * ratio(a.size + b.size, a.size * b.size)
    return _differences(a.value, b.value, np.sqrt(np.fmax(resampled, independent)), np.minimum(a.users, b.users))


def _differences(a: Floats, b: Floats, error: Floats, users: Integers | int) -> pl.DataFrame:
    # Student's t on the number of users, since a bootstrap of few users understates the spread.
    freedom = np.maximum(users - 1, 1)
    margin = stats.t.isf(ALPHA / 2, freedom) * error
    p = 2 * stats.t.sf(np.abs(a - b) / np.maximum(error, 1e-9), freedom)
    interval = with_interval("difference", a - b, (a - b - margin, a - b + margin))
    return pl.DataFrame(as_series({"first": a, "second": b, **interval, "p": p}))


def _judged(table: pl.DataFrame) -> pl.DataFrame:
    """`beyond_chance` allows for the number of rows (Holm, 1979), which the intervals do not."""
    p = pl.col("p")
    fails = p * (p.count() - p.rank("min") + 1) > ALPHA
    return table.with_columns(beyond_chance=p < p.filter(fails).min().fill_null(2)).drop("p")
