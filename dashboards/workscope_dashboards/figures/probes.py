"""Figures of the probes."""

import plotly.graph_objects as go
import polars as pl

from workscope_dashboards import wording
from workscope_dashboards.figures.lines import lines
from workscope_dashboards.figures.rows import Series, dots
from workscope_dashboards.figures.style import FIRST, NEUTRAL, SCORE, SECOND, axis

HISTORIES = (
    Series("correct", "Right history", SCORE),
    Series("poisoned", "Wrong history", FIRST, "square"),
    Series("poisoned_told", "Wrong, and told so", SECOND, "diamond"),
)
MEASURES = (
    Series("performance", "Performance", NEUTRAL),
    Series("aptitude", "Aptitude", SCORE, "square"),
    Series("unreliability", "Unreliability", FIRST, "diamond"),
)
_ENDS = ("", "_low", "_high")


def points(value: float | None) -> str:
    return wording.number(value, ".0f")


def by_condition(table: pl.DataFrame, label: str) -> go.Figure:
    """`table` is one run's part of `probe_multi_turn`."""
    return dots(table, label, MEASURES, points, "Points out of 100").update_xaxes(range=[0, 102])


def against_history(table: pl.DataFrame, outcome: str) -> go.Figure:
    """One outcome's rate, from one run's part of `probe_poisoning`. Every line starts at the zero-shot rate."""
    rates = table.filter(outcome=outcome)
    wide = rates.select("history").unique().sort("history")
    for one in HISTORIES:
        line = rates.filter(pl.col("condition").is_in([one.column, "zero_shot"]))
        named = line.select("history", *(pl.col(f"rate{end}").alias(one.column + end) for end in _ENDS))
        wide = wide.join(named, on="history", how="left", maintain_order="left")
    wide = wide.with_columns(label=pl.format("N = {}", "history"))
    figure = lines(wide, "label", HISTORIES, wording.percent, tickformat=".0%", range=[0, 1.02])
    steps = axis("Earlier puzzles (N)", tickvals=list(range(wide.height)), ticktext=wide["history"].to_list())
    return figure.update_xaxes(steps)
