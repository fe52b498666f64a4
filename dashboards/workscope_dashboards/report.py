"""The main findings as one HTML file, from the dashboard's own pages."""

import base64
import hashlib
from html import escape
from importlib.resources import files
from typing import Any

from dash import dcc, html
from dash.development.base_component import Component
from plotly.io.json import to_json_plotly
from plotly.offline import get_plotlyjs

from workscope.study.folder import StudyFolder
from workscope.study.results import require_results
from workscope_dashboards import frame
from workscope_dashboards.blocks import NothingToShow
from workscope_dashboards.components import Renderer, prose
from workscope_dashboards.pages import PAGES
from workscope_dashboards.snapshot import Snapshot
from workscope_dashboards.visit import Visit

DRAW = """for (const plot of document.querySelectorAll("[data-figure]")) {
  Plotly.newPlot(plot, JSON.parse(plot.dataset.figure));
}"""


def report_html(study: StudyFolder) -> str:
    snapshot = Snapshot(require_results(study), study.settings.privacy.minimum_users)
    articles = []
    for page in (page for page in PAGES if page.shows_results):
        visit = Visit(study, snapshot, page, page.path)
        try:
            content = page.build(visit)
        except NothingToShow:
            continue
        opening = [
            html.H2(page.question),
            html.P(content.answer, className="answer"),
            html.P(prose(content.detail), className="detail"),
        ]
        sections = [Renderer(visit, live=False).section(section) for section in content.sections if section.in_report]
        articles.append(html.Article([html.Div(opening, className="opening"), *sections]))
    title = study.settings.title
    body = [
        html.Header(
            [html.Span("Workscope", className="brand"), html.H1(title), frame.caveats(snapshot, None, folded=False)]
        ),
        html.Main([*articles, _method(snapshot)]),
        html.Footer(frame.credits(snapshot)),
    ]
    scripts = [get_plotlyjs(), DRAW]
    hashes = " ".join(f"'sha256-{base64.b64encode(hashlib.sha256(s.encode()).digest()).decode()}'" for s in scripts)
    style = (files("workscope_dashboards") / "assets" / "style.css").read_text(encoding="utf-8")
    policy = f"default-src 'none'; script-src {hashes}; style-src 'unsafe-inline'; img-src data: blob:"
    return (
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">'
        f'<title>{escape(title)}</title><style>{style}</style></head>\n<body class="report">{_markup(body)}\n'
        + "".join(f"<script>{script}</script>\n" for script in scripts)
        + "</body></html>\n"
    )


def _method(snapshot: Snapshot) -> Component:
    scoring = snapshot.settings.scoring
    paragraphs = [
        "Each conversation is matched to O*NET's intermediate work activities on two sides: the user goal, which is "
        "what the person wants done, and the AI action, which is what the assistant does. A conversation with several "
        "matches on a side divides its weight equally among them, which gives each activity's share.",
        f"An activity is covered when its share is above {scoring.threshold * 100:g}%. A covered activity's value is "
        "its rate of completion times the share of its matches with wide enough scope. An occupation's score is the "
        "mean of those values, weighted by its tasks and averaged over the two sides.",
        "The activity metrics are the paper's published ones, so no sampling intervals can be given."
        if snapshot.from_paper
        else f"Intervals come from {scoring.replicates:,} bootstrap samples of users, or of conversations where users "
        "are unknown. They cover sampling, not the labeller's errors. A score's level grows with the sample's size, "
        "so set it beside another study's by rank.",
    ]
    text = [html.P(paragraph, className="text") for paragraph in paragraphs]
    return html.Article(html.Div([html.H2("Method"), html.Section(text)], className="opening"))


def _markup(node: Any) -> str:
    """Dash's components as static HTML, with all text escaped."""
    if isinstance(node, list):
        return "".join(map(_markup, node))
    if not isinstance(node, Component):
        return "" if node is None else escape(str(node))
    props = node.to_plotly_json()["props"]  # type: ignore[no-untyped-call]
    if isinstance(node, dcc.Graph):
        figure = to_json_plotly(props["figure"].to_plotly_json() | {"config": props["config"]})
        return f'<div style="height:{props["style"]["height"]}" data-figure="{escape(figure)}"></div>'
    tag, children = type(node).__name__.lower(), props.pop("children", None)
    attributes = "".join(f' {key.removesuffix("Name")}="{escape(str(value))}"' for key, value in props.items() if value)
    return f"<{tag}{attributes}>{_markup(children)}</{tag}>"
