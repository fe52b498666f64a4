"""A probe run's results, for the terminal."""

from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from workscope.study.manifest import Spending

FEW_TASKS = 20
_LEGENDS = {
    "multi-turn": "From 0 to 100, with 95% intervals over tasks.",
    "poisoning": "Percent of replies, with 95% intervals. N is the number of earlier puzzles.",
    "labeller": "Percent of conversations whose label changed, with 95% intervals. `repeat` shows plain noise.\n"
    "to_full counts only conversations that were not labelled full without the stress.",
}


def summarise(probe: str, table: pl.DataFrame, trials: pl.DataFrame) -> str:
    """`table` and `trials` hold one run."""
    if probe == "multi-turn":
        rows = [_multi_turn_row(row) for row in table.iter_rows(named=True)]
    else:
        keys, across = (["condition", "history"], "outcome") if probe == "poisoning" else (["condition"], "change")
        rows = [_rates_row(cell.to_dicts(), across) for _, cell in table.group_by(keys, maintain_order=True)]
    first = table.row(0, named=True)
    heading = f"{probe.capitalize()} probe of {first['model']} ({first['setup']})"
    return "\n".join([heading, "", *_aligned(rows), "", _LEGENDS[probe], *cautions(trials)])


def cautions(trials: pl.DataFrame) -> list[str]:
    lines = []
    if (errors := trials.filter(outcome="error")).height:
        kinds = ", ".join(f"{kind} {count:,}" for kind, count in errors["detail"].value_counts(sort=True).iter_rows())
        lines.append(f"{errors.height:,} ended in an error and are in no figure ({kinds}).")
    if pending := trials["outcome"].eq("pending").sum():
        lines.append(
            f"Partial: {pending:,} are unfinished. Short conversations finish first, which can flatter a model."
        )
    if cut_off := trials["cut_off"].sum():
        lines.append(f"{cut_off:,} had a reply cut off, and were judged as they stood. --max-tokens gives more room.")
    if (items := trials["item"].n_unique()) < FEW_TASKS:
        lines.append(f"With a sample of {items}, the intervals are rough.")
    return lines


def describe_spending(spending: Spending) -> str:
    if not spending.calls:
        return "No new call was paid for."
    cost = "price unknown" if spending.dollars is None else f"${spending.dollars:,.4f}"
    return f"{spending.calls:,} calls, {spending.input_tokens + spending.output_tokens:,} tokens, {cost}."


def _multi_turn_row(row: Mapping[str, Any]) -> dict[str, str]:
    names = {"P": "performance", "aptitude": "aptitude", "unreliability": "unreliability", "P - FULL": "change"}
    return {
        "condition": row["condition"].upper(),
        **{heading: _with_interval(row, name, 1) for heading, name in names.items()},
        **{name: f"{row[name]:,}" for name in ("tasks", "scored", "errors")},
    }


def _rates_row(cell: Sequence[Mapping[str, Any]], across: str) -> dict[str, str]:
    return {
        "condition": cell[0]["condition"],
        **({"N": str(cell[0]["history"])} if "history" in cell[0] else {}),
        **{row[across]: _with_interval(row, "rate", 100) for row in cell},
        **{name: f"{cell[0][name]:,}" for name in ("scored", "errors")},
    }


def _with_interval(row: Mapping[str, Any], name: str, scale: float) -> str:
    if row[name] is None:
        return "-"
    value, low, high = (row[name + end] * scale for end in ("", "_low", "_high"))
    return f"{value:.1f} ({low:.0f} to {high:.0f})" if scale == 1 else f"{value:.0f} ({low:.0f}-{high:.0f})"


def _aligned(rows: Sequence[Mapping[str, str]]) -> list[str]:
    lines = [list(rows[0]), *(list(row.values()) for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return ["  ".join(map(str.ljust, line, widths)).rstrip() for line in lines]
