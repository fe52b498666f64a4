"""The Dash app: one callback turns the URL into a page, and one route turns it into a CSV file."""

from typing import Any
from urllib.parse import parse_qsl, unquote

import polars as pl
from dash import ALL, ClientsideFunction, Dash, Input, Output, State, dcc, html, no_update
from flask import Response, request

from workscope.study.folder import StudyFolder
from workscope.study.table_files import csv_text
from workscope_dashboards import frame
from workscope_dashboards.blocks import NothingToShow
from workscope_dashboards.components import Renderer, prose
from workscope_dashboards.pages import find_page
from workscope_dashboards.snapshot import LiveStudy
from workscope_dashboards.visit import Visit

POLL_SECONDS = 5
INDEX = """<!DOCTYPE html>
<html lang="en">
<head>{%metas%}<title>{%title%}</title><link rel="icon" href="/assets/icon.svg">{%css%}</head>
<body>{%app_entry%}{%config%}{%scripts%}{%renderer%}</body>
</html>"""


def create_app(study: StudyFolder) -> Dash:
    """Serve `.server` through `serving`, with `.csp_hashes()`."""
    live = LiveStudy(study)
    app = Dash(__name__, title="Workscope", update_title="", index_string=INDEX, use_pages=False, enable_mcp=False)
    app.layout = lambda: _shell(live.version())

    def visit(path: str, query: dict[str, str]) -> Visit:
        snapshot = live.snapshot()
        return Visit(live.study, snapshot, find_page(path), path, query)

    @app.callback(
        [Output(part, "children") for part in ("masthead", "lead", "sections", "credits")],
        Output("finder", "hidden"),
        Input("url", "pathname"),
        Input("url", "search"),
        Input("version", "data"),
        running=[(Output("page", "className"), "busy", "")],
    )
    def show(path: str | None, search: str | None, _version: str) -> tuple[Any, ...]:
        return _page(visit(unquote(path or "").rstrip("/") or "/", dict(parse_qsl((search or "").lstrip("?")))))

    @app.callback(
        Output("version", "data"), Input("poll", "n_intervals"), State("version", "data"), prevent_initial_call=True
    )
    def notice_new_results(_ticks: int, shown: str) -> Any:
        version = live.version()
        return no_update if version == shown else version

    def in_browser(name: str, *arguments: Any) -> None:
        app.clientside_callback(ClientsideFunction("workscope", name), *arguments)  # type: ignore[no-untyped-call]

    in_browser("menu", Input({"menu": ALL, "shown": ALL}, "value"))
    in_browser("slider", Input({"slider": ALL, "shown": ALL, "values": ALL}, "value"))
    in_browser("search", Output("search", "value"), Input("search", "value"), Input("url", "search"))

    def download(location: str) -> Response:
        path, _, name = f"/{location}".rpartition("/")
        return _download(visit(path or "/", dict(parse_qsl(request.query_string.decode(errors="replace")))), name)

    app.server.add_url_rule("/download/<path:location>.csv", view_func=download)
    return app


def _shell(version: str) -> html.Div:
    search = dcc.Input(id="search", type="search", debounce=0.3, placeholder="A title or a code, such as 15-1252")
    finder = html.Label([html.Span("Find an occupation", className="label"), search], id="finder", hidden=True)
    lead = html.Div(html.P("Loading the study…", className="text"), id="lead")
    return html.Div(
        [
            dcc.Location(id="url", refresh=False),
            dcc.Store(id="version", data=version),
            dcc.Interval(id="poll", interval=POLL_SECONDS * 1000),
            html.Header(id="masthead"),
            html.Main([lead, finder, html.Div(id="sections")], id="page"),
            html.Footer(id="credits"),
        ]
    )


def _page(visit: Visit) -> tuple[Any, ...]:
    snapshot = visit.snapshot if visit.page.shows_results else None
    view, question, sections = None, visit.page.question, []
    try:
        view = visit.view if snapshot else None
        content = visit.page.build(visit)
    except NothingToShow as nothing:
        answer = [html.P(prose(str(nothing)), className="empty whole")]
    else:
        question = content.question or question
        answer = [html.P(content.answer, className="answer"), html.P(prose(content.detail), className="detail")]
        sections = [Renderer(visit, frame.source_line(visit, view)).section(section) for section in content.sections]
    lead = [frame.filter_bar(visit, view), html.H1(question), *answer, snapshot and frame.caveats(snapshot, view)]
    searchable = visit.path == "/occupations" and bool(sections)
    return frame.masthead(visit), lead, sections, frame.credits(snapshot) if snapshot else [], not searchable


def _download(visit: Visit, name: str) -> Response:
    """The page is built again, so a file can hold nothing that the page would hide."""
    try:
        tables = {table.name: table.frame for table in visit.page.build(visit).tables()}
    except NothingToShow as nothing:
        return Response(str(nothing), 404, mimetype="text/plain")
    if name not in tables:
        return Response("This page has no such table.", 404, mimetype="text/plain")
    table = tables[name]
    if visit.snapshot and visit.page.shows_results:
        manifest = visit.snapshot.manifest
        table = table.with_columns(edition=pl.lit(manifest.edition))
        name = f"synthetic-{name}" if manifest.synthetic else name
    headers = {"Content-Disposition": f'attachment; filename="{name}.csv"'}
    # The byte order mark makes Excel read the file as UTF-8.
    return Response("\ufeff" + csv_text(table), mimetype="text/csv", headers=headers)
