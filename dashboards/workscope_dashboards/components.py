"""Blocks as Dash components. Text only ever becomes a text node, so no markup in it can run."""

import re
from dataclasses import dataclass, replace
from typing import Any

import plotly.graph_objects as go
from dash import dcc, html
from dash.development.base_component import Component

from workscope_dashboards import blocks, wording
from workscope_dashboards.figures.style import CONFIG, plain, wrapped
from workscope_dashboards.table_components import table
from workscope_dashboards.visit import Visit

REPORT_ROWS = 12


def prose(text: str) -> list[Any]:
    return [html.Code(part) if place % 2 else part for place, part in enumerate(wording.commands_apart(text))]


def menu(choice: blocks.Choice) -> Component:
    dropdown = dcc.Dropdown(
        id={"menu": choice.key, "shown": choice.value or ""},
        options=[{"value": value, "label": label} for value, label in choice.options.items()],
        value=choice.value,
        placeholder=choice.blank,
        clearable=choice.blank is not None,
        searchable=len(choice.options) > 15,
    )
    parts = [html.Span(choice.label, className="label"), dropdown]
    return html.Div(parts, className="choice", role="group", **attributes({"aria-label": choice.label}))


def attributes(named: dict[str, str]) -> dict[str, Any]:
    """For `aria-` and `data-` attributes, which Dash's signatures do not list."""
    return named


@dataclass(frozen=True)
class Renderer:
    visit: Visit
    source: str = ""
    """The line under a downloaded image, which travels without its page."""
    live: bool = True
    """False in the report, which has no server to answer a link or a menu."""

    def section(self, section: blocks.Section) -> Component:
        heading = [(html.H2 if self.live else html.H3)(section.title)] if section.title else []
        return html.Section([*heading, *map(self.block, section.blocks)])

    def block(self, block: blocks.Block) -> Component | None:
        match block:
            case blocks.Text():
                return html.P(prose(block.text), className="text")
            case blocks.Empty():
                return html.P(prose(block.why), className="empty")
            case blocks.Bullets():
                return html.Ul([html.Li(prose(item)) for item in block.items], className="text")
            case blocks.Stats():
                return html.Dl([_stat(item) for item in block.items], className="stats")
            case blocks.Beside():
                return html.Div([self.block(inner) for inner in block.blocks], className="beside")
            case blocks.Chart():
                return self._chart(block)
            case blocks.Table():
                if self.live:
                    return table(block, self.visit)
                return table(replace(block, rows=min(block.rows, REPORT_ROWS)), None)
            case _ if not self.live:
                return None
            case blocks.Link():
                return html.P(html.A(f"{block.label} →", href=block.address), className="more")
            case blocks.Listing():
                return html.Details([html.Summary(block.title), html.Pre(block.text)], className="listing")
            case blocks.Choices():
                return html.Div([menu(choice) for choice in block.items], className="choices")
            case blocks.Slider():
                return _slider(block)

    def _chart(self, chart: blocks.Chart) -> Component:
        name = re.sub(r"\W+", "-", chart.title.lower()).strip("-")
        figure: go.Figure = chart.figure
        figure.layout.meta = {"file": name, "title": plain(chart.title), "source": wrapped(self.source, 140)}
        graph = dcc.Graph(figure=figure, config=CONFIG, style={"height": f"{figure.layout.height}px"})  # type: ignore[arg-type]
        save = html.Button("PNG", className="save", title="Download as an image") if self.live else None
        parts = [
            html.Figcaption([html.Span(chart.title, className="title"), save]),
            graph,
            html.P(chart.note, className="note") if chart.note else None,
        ]
        return html.Figure(parts, className="card chart")


def _stat(stat: blocks.Stat) -> Component:
    return html.Div([html.Dt(stat.label), html.Dd(stat.value), html.Dd(stat.note, className="note")])


def _slider(slider: blocks.Slider) -> Component:
    values = list(slider.steps)
    control = dcc.Slider(
        id={"slider": slider.key, "shown": slider.value, "values": " ".join(values)},
        min=0,
        max=len(values) - 1,
        step=1,
        value=values.index(slider.value),
        marks=dict(enumerate(slider.steps.values())),
        allow_direct_input=False,
    )
    return html.Div([html.Span(slider.label, className="label"), control], className="slider")
