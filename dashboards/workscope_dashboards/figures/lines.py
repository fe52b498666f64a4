"""Figures along an ordered axis: months, turns, thresholds."""

from collections.abc import Sequence
from typing import Any

import plotly.graph_objects as go
import polars as pl

from workscope_dashboards import wording
from workscope_dashboards.figures.rows import Format, Series
from workscope_dashboards.figures.style import NEUTRAL, axis, figure, plain, shortened, tinted

MOST_TICKS = 6


def lines(
    frame: pl.DataFrame, label: str, series: Sequence[Series], format: Format, title: str = "", **y_axis: Any
) -> go.Figure:
    """A line per series, with whiskers where the frame has COLUMN_low and COLUMN_high. A blank leaves a gap."""
    traces = []
    for one in series:
        values = frame[one.column]
        hovers = [
            f"{plain(one.name)}, {plain(at)}: <b>{plain(format(y))}</b>"
            for at, y in zip(frame[label], values, strict=True)
        ]
        trace = go.Scatter(
            y=values.to_list(),
            mode="lines+markers",
            name=shortened(one.name, 40),
            line={"color": one.colour, "width": 2},
            marker={"size": 7, "symbol": one.symbol},
            cliponaxis=False,
            hovertext=hovers,
            hoverinfo="text",
        )
        if f"{one.column}_low" in frame.columns:
            trace.error_y = {
                "array": (frame[f"{one.column}_high"] - values).fill_null(0).to_list(),
                "arrayminus": (values - frame[f"{one.column}_low"]).fill_null(0).to_list(),
                "color": tinted(one.colour, 0.25),
                "thickness": 6,
                "width": 0,
            }
        traces.append(trace)
    y = axis(rangemode="tozero", nticks=6) | y_axis
    return figure(traces, 300, legend=len(series) > 1, xaxis=_steps(frame[label], title), yaxis=y)


def columns(frame: pl.DataFrame, label: str, value: str, noun: str) -> go.Figure:
    hovers = [f"{plain(at)}: <b>{wording.number(y)}</b> {noun}" for at, y in frame.select(label, value).rows()]
    bars = go.Bar(y=frame[value].to_list(), marker_color=NEUTRAL, hovertext=hovers, hoverinfo="text")
    return figure([bars], 300, xaxis=_steps(frame[label], ""), yaxis=axis(tickformat=",", nticks=6), bargap=0.3)


def _steps(labels: pl.Series, title: str) -> dict[str, Any]:
    ticks = list(range(0, len(labels), -(-len(labels) // MOST_TICKS)))
    names = [plain(labels[tick]).replace(" 2", "<br>2") for tick in ticks]  # The year goes under its month.
    return axis(title, tickvals=ticks, ticktext=names, showgrid=False, zeroline=False, range=[-0.5, len(labels) - 0.5])
