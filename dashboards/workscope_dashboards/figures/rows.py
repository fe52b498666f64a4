"""Figures with one labelled row per item. Each label stands above its row, so that it fits any width."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import plotly.graph_objects as go
import polars as pl

from workscope_dashboards import wording
from workscope_dashboards.figures.style import INK, axis, figure, plain, shortened, tinted, wrapped

Format = Callable[[Any], str]
ROW_HEIGHT = 40
PERCENT_TICKS = ".1~%"


@dataclass(frozen=True)
class Series:
    column: str
    name: str
    colour: str
    symbol: str = "circle"


def dots(
    frame: pl.DataFrame, label: str, series: Sequence[Series], format: Format, title: str, ticks: str = ""
) -> go.Figure:
    """A dot per series, on its 95% interval where the frame has COLUMN_low and COLUMN_high."""
    traces, reach = [], [0.0]
    for place, one in enumerate(series):
        values = frame[one.column].to_list()
        low, high = (frame.get_column(f"{one.column}_{end}", default=frame[one.column]) for end in ("low", "high"))
        y = [row + 0.17 * (place - (len(series) - 1) / 2) for row in range(frame.height)]
        reach += [value for value in (*values, *low, *high) if value is not None]
        traces += [_segments(one, y, [0] * frame.height, values, 1), _segments(one, y, low, high, 7)]
        hovers = [
            f"{wrapped(name)}<br>{plain(one.name)}: <b>{plain(format(value))}</b>"
            + (plain(f" ({format(lower)} to {format(upper)})") if lower is not None and lower != upper else "")
            for name, value, lower, upper in zip(frame[label], values, low, high, strict=True)
        ]
        marker = {"color": one.colour, "size": 9, "symbol": one.symbol}
        points = go.Scatter(x=values, y=y, mode="markers", marker=marker, cliponaxis=False, legendgroup=one.column)
        traces.append(points.update(name=shortened(one.name, 36), hovertext=hovers, hoverinfo="text"))
    figures = [format(value) for value in frame[series[0].column]] if len(series) == 1 else []
    return _rows(traces, frame[label], figures, len(series), axis(title, tickformat=ticks, range=_range(reach)))


def stacked_bars(frame: pl.DataFrame, label: str, series: Sequence[Series], title: str) -> go.Figure:
    traces = [
        go.Bar(
            x=frame[one.column].to_list(),
            y=list(range(frame.height)),
            orientation="h",
            width=0.22,
            name=plain(one.name),
            marker_color=one.colour,
            hovertext=[
                f"{wrapped(name)}<br>{plain(one.name)}: <b>{wording.score(value)}</b>"
                for name, value in frame.select(label, one.column).rows()
            ],
            hoverinfo="text",
        )
        for one in series
    ]
    totals = frame.select(pl.sum_horizontal(one.column for one in series)).to_series()
    x = axis(title, range=_range([0.0, *totals]))
    return _rows(traces, frame[label], [wording.score(total) for total in totals], 1, x).update_layout(barmode="stack")


def _segments(series: Series, rows: list[float], starts: Iterable[Any], ends: Iterable[Any], width: int) -> go.Scatter:
    return go.Scatter(
        x=[x for span in zip(starts, ends, strict=True) for x in (*span, None)],
        y=[y for row in rows for y in (row, row, None)],
        mode="lines",
        line={"color": tinted(series.colour, 0.3), "width": width},
        hoverinfo="skip",
        showlegend=False,
        legendgroup=series.column,
    )


def _range(values: list[float]) -> list[float]:
    pad = (max(values) - min(values) or 1) * 0.04
    return [min(values) - (pad if min(values) < 0 else 0), max(values) + pad]


def _rows(traces: list[Any], labels: pl.Series, figures: list[str], lanes: int, x: dict[str, Any]) -> go.Figure:
    rise = 0.12 + 0.07 * (lanes - 1)
    above = {"xref": "paper", "yanchor": "bottom", "showarrow": False, "borderpad": 0, "bgcolor": "white"}
    above["font"] = {"color": INK, "size": 13}
    annotations = [
        {**above, "x": 0, "xanchor": "left", "y": row - rise, "text": shortened(label, 42 if figures else 48)}
        for row, label in enumerate(labels)
    ] + [
        {**above, "x": 1, "xanchor": "right", "y": row - rise, "text": f"<b>{plain(text)}</b>"}
        for row, text in enumerate(figures)
    ]
    legend = sum(trace.showlegend is not False for trace in traces) > 1
    return figure(
        traces,
        len(labels) * (ROW_HEIGHT + 8 * (lanes - 1)) + 66 + 30 * legend,
        legend=legend,
        annotations=annotations,
        xaxis=x | {"nticks": 6, "zeroline": x["range"][0] < 0},
        yaxis={"visible": False, "range": [len(labels) - 0.6, -0.72], "fixedrange": True},
    )
