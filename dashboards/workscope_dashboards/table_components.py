"""A table as Dash components. Its order and page live in the URL."""

from typing import Any

import polars as pl
from dash import html
from dash.development.base_component import Component

from workscope_dashboards.blocks import Column, Row, Table
from workscope_dashboards.filters import address
from workscope_dashboards.visit import Visit
from workscope_dashboards.wording import BLANK


def table(block: Table, visit: Visit | None) -> Component:
    """Without a visit, the first rows and no links."""
    query = visit.query if visit else {}
    order, frame = query.get(f"sort.{block.name}", ""), block.frame
    if (key := order.removeprefix("-")) in [column.key for column in block.columns]:
        frame = frame.sort(key, descending=order != key, nulls_last=True, maintain_order=True)
    asked = query.get(f"page.{block.name}", "")
    last = max((frame.height - 1) // block.rows + 1, 1)
    page = min(max(int(asked[:9]), 1), last) if asked.isdecimal() else 1
    rows = frame.slice((page - 1) * block.rows, block.rows)

    kinds = [_kind(column, frame) for column in block.columns]
    head = html.Tr(
        [
            html.Th(_heading(block, column, order, visit), className=kind, scope="col")
            for column, kind in zip(block.columns, kinds, strict=True)
        ]
    )
    body = [
        html.Tr(
            [
                html.Td(_cell(column, row, linked=visit is not None), className=kind)
                for column, kind in zip(block.columns, kinds, strict=True)
            ]
        )
        for row in rows.iter_rows(named=True)
    ]
    save = None
    if visit:
        download = address(f"/download{visit.path.rstrip('/')}/{block.name}.csv", visit.query)
        save = html.A("CSV", href=download, download="", className="save", title="Download every row and column")
    parts = [
        html.Figcaption([html.Span(block.title, className="title"), save]),
        html.Div(html.Table([html.Thead(head), html.Tbody(body)]), className="scroll"),
        _pager(block, page, last, visit) if last > 1 else None,
        html.P(block.note, className="note") if block.note else None,
    ]
    return html.Figure(parts, className=f"card table table-{block.name}")


def _kind(column: Column, frame: pl.DataFrame) -> str:
    return ("number" if frame.schema[column.key].is_numeric() else "words") + ("" if column.essential else " extra")


def _heading(block: Table, column: Column, order: str, visit: Visit | None) -> Any:
    if visit is None or block.frame.height < 4:
        return column.label
    arrow = {column.key: " ↑", f"-{column.key}": " ↓"}.get(order, "")
    largest_first = block.frame.schema[column.key].is_numeric() and column.key != "rank"
    first, second = (f"-{column.key}", column.key) if largest_first else (column.key, f"-{column.key}")
    changes = {f"sort.{block.name}": second if order == first else first, f"page.{block.name}": "1"}
    return html.A(column.label + arrow, href=visit.changed(changes))


def _cell(column: Column, row: Row, *, linked: bool) -> Any:
    value = row[column.key]
    if value is None:
        return BLANK
    text = column.format(value)
    main = html.A(text, href=column.link(row)) if column.link and linked else text
    low, high = row.get(f"{column.key}_low"), row.get(f"{column.key}_high")
    if low is not None and high is not None:
        return [main, html.Small(f"{column.format(low)} to {column.format(high)}")]
    if column.beneath and row[column.beneath] not in (None, value):
        return [main, html.Small(row[column.beneath])]
    return main


def _pager(block: Table, page: int, last: int, visit: Visit | None) -> Component:
    first, total = (page - 1) * block.rows + 1, block.frame.height
    parts: list[Component] = [html.Span(f"{first:,} to {min(page * block.rows, total):,} of {total:,}")]
    for label, target in (("← Previous", page - 1), ("Next →", page + 1)):
        if visit and 1 <= target <= last:
            parts.append(html.A(label, href=visit.changed({f"page.{block.name}": str(target)})))
    return html.Div(parts, className="pager")
