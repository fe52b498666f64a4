"""From trials to the probes' tables. Errors and unfinished trials are counted, and enter no figure."""

from collections.abc import Iterator, Sequence
from typing import Any

import dataframely as dy
import numpy as np
import polars as pl
from numpy.typing import NDArray

from workscope.tables.columns import polars_schema
from workscope.tables.probes import (
    LABEL_CHANGES,
    MULTI_TURN_CONDITIONS,
    POISONING_CONDITIONS,
    POISONING_OUTCOMES,
    STRESSES,
    UNSCORED,
    WAS_FULL,
    LabelChanges,
    MultiTurn,
    Poisoning,
)

REPLICATES = 2000
_Z = 1.959964
_SCORED = ~pl.col("outcome").is_in(UNSCORED)


def task_scores(trials: pl.DataFrame) -> pl.DataFrame:
    """P, aptitude and unreliability per run, condition and task. Percentiles interpolate linearly."""
    score = (pl.col("outcome") == "correct") * 100.0
    high, low = (score.quantile(share, "linear") for share in (0.9, 0.1))
    return (
        trials.filter(_SCORED)
        .group_by("probe_run", "condition", "item")
        .agg(performance=score.mean(), aptitude=high, unreliability=high - low, runs=pl.len())
        .sort("item")
    )


def multi_turn_table(trials: pl.DataFrame) -> pl.DataFrame:
    trials = trials.filter(probe="multi-turn")
    by_task, rows = task_scores(trials), []
    for row, _ in _cells(trials, MULTI_TURN_CONDITIONS):
        tasks, full = (by_task.filter(probe_run=row["probe_run"], condition=c) for c in (row["condition"], "full"))
        repeated = tasks.filter(pl.col("runs") > 1)  # One run has no spread, and would pass for reliable.
        row |= {"tasks": tasks.height, **_over_tasks("performance", tasks["performance"].to_numpy())}
        for name in ("aptitude", "unreliability"):
            row |= _over_tasks(name, repeated[name].to_numpy())
        if row["condition"] != "full":
            paired = tasks.join(full, on="item", suffix="_full", maintain_order="left")
            row |= _over_tasks("change", (paired["performance"] - paired["performance_full"]).to_numpy(), least=-100)
        rows.append(row)
    return _frame(rows, MultiTurn)


def poisoning_table(trials: pl.DataFrame) -> pl.DataFrame:
    rows = [
        {**row, "outcome": outcome, **_rate(scored["outcome"].eq(outcome))}
        for row, scored in _cells(trials.filter(probe="poisoning"), POISONING_CONDITIONS)
        for outcome in POISONING_OUTCOMES
    ]
    return _frame(rows, Poisoning)


def labeller_table(trials: pl.DataFrame) -> pl.DataFrame:
    rows = [
        {**row, "change": change, **_rate(_changed(scored, change))}
        for row, scored in _cells(trials.filter(probe="labeller"), STRESSES)
        for change in LABEL_CHANGES
    ]
    return _frame(rows, LabelChanges)


def _changed(scored: pl.DataFrame, change: str) -> pl.Series:
    words = scored["detail"].fill_null("").str.split(" ")
    # Otherwise a labeller that calls everything full would look impossible to fool.
    at_risk = words.filter(~words.list.contains(WAS_FULL)) if change == "to_full" else words
    return at_risk.list.contains(change)


def _cells(trials: pl.DataFrame, conditions: Sequence[str]) -> Iterator[tuple[dict[str, Any], pl.DataFrame]]:
    """Each cell's keys and counts, with its scored trials."""
    keys = ["probe_run", "model", "setup", "condition", "history"]
    ordered = trials.sort("probe_run", pl.col("condition").cast(pl.Enum(conditions)), "history")
    for values, cell in ordered.group_by(keys, maintain_order=True):
        scored = cell.filter(_SCORED)
        counts = {
            "scored": scored.height,
            "errors": cell["outcome"].eq("error").sum(),
            "pending": cell["outcome"].eq("pending").sum(),
            "cut_off": scored["cut_off"].sum(),
        }
        yield dict(zip(keys, values, strict=True)) | counts, scored


def _over_tasks(name: str, values: NDArray[np.float64], least: float = 0) -> dict[str, float]:
    """The mean, with a percentile bootstrap over tasks: the runs of one task are not independent."""
    if not len(values):
        return {}
    mean = float(values.mean())
    if np.ptp(values) < 1e-9:
        # The bootstrap would claim certainty. Allow for the share of unlike tasks that so few could have missed.
        unseen = _Z**2 / (len(values) + _Z**2)
        low, high = mean + unseen * (least - mean), mean + unseen * (100 - mean)
    else:
        draws = np.random.default_rng(0).choice(values, (REPLICATES, len(values)))
        low, high = np.percentile(draws.mean(axis=1), [2.5, 97.5])
    return {name: round(mean, 9), f"{name}_low": round(low, 9), f"{name}_high": round(high, 9)}


def _rate(happened: pl.Series) -> dict[str, float]:
    """With Wilson's score interval."""
    if not (count := happened.len()):
        return {}
    rate = int(happened.sum()) / count
    centre = (rate * count + _Z**2 / 2) / (count + _Z**2)
    reach = _Z * (rate * (1 - rate) * count + _Z**2 / 4) ** 0.5 / (count + _Z**2)
    return {"rate": rate, "rate_low": abs(round(centre - reach, 9)), "rate_high": round(centre + reach, 9)}


def _frame(rows: list[dict[str, Any]], schema: type[dy.Schema]) -> pl.DataFrame:
    return pl.DataFrame(rows, schema=polars_schema(schema))
