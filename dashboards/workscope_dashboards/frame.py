"""What surrounds every page: its navigation, its filters, its caveats and its credits."""

from dash import html
from dash.development.base_component import Component

from workscope.publishing.manifest import DISCLAIMER, small_sample_warning
from workscope_dashboards import wording
from workscope_dashboards.blocks import Choice
from workscope_dashboards.components import menu, prose
from workscope_dashboards.filters import MONTH, USE, address, is_slice
from workscope_dashboards.pages import PAGES
from workscope_dashboards.snapshot import Snapshot, View
from workscope_dashboards.visit import Visit


def masthead(visit: Visit) -> list[Component]:
    links = [
        html.A(
            page.label, href=visit.filters.link(page.path), className="current" if page.path == visit.page.path else ""
        )
        for page in PAGES
    ]
    brand = html.A("Workscope", href=visit.filters.link("/"), className="brand")
    return [html.Div([brand, html.Span(visit.study.settings.title)], className="study"), html.Nav(links)]


def filter_bar(visit: Visit, view: View | None) -> Component | None:
    """`view` is None where the filters leave too few users."""
    if visit.snapshot is None or not visit.page.filtered:
        return None
    chosen, menus = visit.filters.query, []
    for name, dimension in visit.snapshot.dimensions.items():
        options = {value: wording.value_name(name, value) for value in dimension.values}
        if name == MONTH and len(options) > 1:
            menus += [("from", "From", options, "First month"), ("to", "To", options, "Last month")]
        elif name == USE and "work" in options:
            shown = {value: f"{value.capitalize()} only" for value in options if value in ("work", chosen.get(USE))}
            menus.append((name, wording.dimension_name(name), shown, "All"))
        elif is_slice(name):
            menus.append((name, wording.dimension_name(name), options, "All"))
    parts = [
        menu(Choice(key, label, options, chosen[key] if chosen.get(key) in options else None, blank))
        for key, label, options, blank in menus
    ]
    if chosen:
        size = f"{wording.count(view.conversations, 'conversation')} · " if view else ""
        rest = {key: value for key, value in visit.query.items() if key not in chosen}
        parts.append(html.P([size, html.A("Clear filters", href=address(visit.path, rest))], className="size"))
    return html.Div(parts, className="choices filters") if parts else None


def marks(snapshot: Snapshot) -> list[str]:
    manifest, counted = snapshot.manifest, int(snapshot.evidence.observations.counted.sum())
    flags = {
        "Synthetic data": manifest.synthetic,
        "Partial": manifest.partial,
        "Provisional": manifest.provisional,
        "Small sample": bool(small_sample_warning(counted, snapshot.settings.scoring.threshold)),
        "The paper's published metrics": snapshot.from_paper,
    }
    return [name for name, raised in flags.items() if raised]


def caveats(snapshot: Snapshot, view: View | None, *, folded: bool = True) -> Component:
    notes = snapshot.manifest.caveats
    tags = [html.Span(name, className="tag") for name in marks(snapshot)]
    tags.append(html.Span(f"{snapshot.manifest.edition.capitalize()} edition", className="tag quiet"))
    parts: list[Component] = [html.Div(tags, className="tags")]
    if notes:
        summary = html.Summary([*tags, html.Span(wording.count(len(notes), "caveat"), className="open")])
        parts = [html.Details([summary, html.Ul([html.Li(prose(note)) for note in notes])], open=not folded)]
    parts.append(html.P(DISCLAIMER, className="disclaimer"))
    if view and view.caveats:
        parts.append(html.P(" ".join(view.caveats), className="warning"))
    return html.Aside(parts, className="caveats")


def source_line(visit: Visit, view: View | None) -> str:
    """What an image needs in order to be read apart from its page."""
    if view is None:
        return f"Workscope: {visit.study.settings.title}."
    facts = [*wording.filter_names(view.filters), *marks(view.snapshot), f"{view.snapshot.manifest.edition} edition"]
    return f"Workscope: {visit.study.settings.title} ({', '.join(facts)}). Reference data: O*NET, BLS. {DISCLAIMER}"


def credits(snapshot: Snapshot) -> list[Component]:
    manifest = snapshot.manifest
    return [
        html.P(prose(" ".join(manifest.caveats)), className="recap"),
        html.P(
            f"Published {manifest.published_at:%d %B %Y, %H:%M} UTC by Workscope {manifest.workscope_version}. "
            f"Ranges are 95% intervals. Slices and cells with fewer than {snapshot.minimum} users are hidden."
        ),
        html.P(
            "Method: Tomlinson, Jaffe, Wang, Counts and Suri, Working with AI (arXiv 2507.07935). "
            f"Reference data, {manifest.edition} edition: {'; '.join(manifest.reference_sources)}."
        ),
    ]
