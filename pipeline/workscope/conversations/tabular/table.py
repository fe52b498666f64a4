"""Finding a table's header, and the rows of data beneath it."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import polars as pl

from workscope.conversations import limits
from workscope.conversations.files.sources import Source, unpacked
from workscope.conversations.names import snake_case, squeezed
from workscope.conversations.records import BadFile, Rejection
from workscope.conversations.tabular.grids import Grid, Row, grids, is_total
from workscope.conversations.values import plain
from workscope.errors import UserError

ROW = "#row"
"""The column of `read_table` that holds row numbers. No normalised header can have this name."""
HEADER_SEARCH_ROWS = 30
_LISTING = "Its columns are: "


@dataclass(frozen=True)
class Table:
    kind: str
    sheet: str | None
    headers: list[str]
    """As the file spells them; a blank or repeated one gets a name of its own."""
    rows: Callable[[], Iterator[Row]]
    """Rows as wide as the header, without blank ones. A totals row or a misshapen row comes as a `Rejection`."""
    known: int
    """How many of the headers are names that were looked for."""


def find_tables(source: Source, names: Collection[str]) -> list[Table]:
    """A table for each sheet, under the row (and with the delimiter) that holds most of `names`. Best first."""
    wanted = set(map(squeezed, names)) - {""}
    best: dict[str | None, tuple[tuple[int, int], Grid, int, list[str]]] = {}
    for grid in grids(source):
        for number, cells in islice((row for row in grid.rows() if not _is_blank(row[1])), HEADER_SEARCH_ROWS):
            if isinstance(cells, Rejection) or len(cells) > limits.COLUMNS:
                continue
            headers = [plain(cell) or "" for cell in cells]
            short = [header for header in headers if 0 < len(header) <= 100]
            merit = (len(wanted.intersection(map(squeezed, short))), len(short))
            if grid.sheet not in best or _beats(merit, best[grid.sheet][0]):
                best[grid.sheet] = (merit, grid, number, headers)
    if not best:
        raise BadFile("has no table with a header row. docs/inputs.md lists the formats that can be read")
    tables = [_table(grid, number, headers, merit[0]) for merit, grid, number, headers in best.values()]
    return sorted(tables, key=lambda table: -table.known)


def read_table(
    path: Path, columns: Mapping[str, Sequence[str]] | Collection[str], *, required: Collection[str] = ()
) -> pl.DataFrame:
    """A CSV, TSV, xlsx or Parquet table as trimmed strings, null where blank, with each row's number in `ROW`.

    `columns` are the headers to look for: they find the header row below any title, the delimiter and the sheet.
    Give names, or a mapping from each name to its other spellings, as in `{"soc_code": ["soc", "occ_code"]}`.
    Case, spaces and punctuation do not matter. A column that is found has the name you gave it; the file's other
    columns follow in snake_case. Blank rows and totals rows are left out.

    Raises `UserError` for a file that is missing, empty or has a broken row, and when one of `required` is absent.
    """
    spellings = {name: [name, *(columns[name] if isinstance(columns, Mapping) else ())] for name in columns}
    if not path.is_file():
        raise UserError(f"{path} is a folder, not a table." if path.is_dir() else f"There is no file {path}.")
    try:
        for source, error in unpacked(Source.on_disk(path)):
            if error:
                raise error
            table = find_tables(source, [other for others in spellings.values() for other in others])[0]
            return _frame(source, table, spellings, required)
        raise BadFile("is empty")
    except BadFile as error:
        raise UserError(f"{path} {error}.") from None


def listed(headers: Sequence[str]) -> str:
    """Headers, to end a message. A file without a header has text in their place, and that must not be quoted."""
    if any(len(header) > 40 or len(header.split()) > 4 or header.endswith(("?", "!")) for header in headers):
        return "Its first row does not look like a header"
    return _LISTING + ", ".join(headers[:40])


def unlisted(message: str) -> str:
    """A message as it may be stored: short text can pass for a header."""
    return message.partition(f" {_LISTING}")[0]


def _frame(
    source: Source, table: Table, spellings: Mapping[str, Sequence[str]], required: Collection[str]
) -> pl.DataFrame:
    names = [snake_case(header) for header in table.headers]
    places = {squeezed(header): place for place, header in enumerate(table.headers)}
    for name, others in spellings.items():
        if (found := next((squeezed(other) for other in others if squeezed(other) in places), None)) is not None:
            names[places.pop(found)] = name
    if missing := [name for name in required if name not in names]:
        raise BadFile(f"has no column {' or '.join(missing)}. {listed(table.headers)}. Rename the one that is meant")
    rows = []
    for number, cells in table.rows():
        if not isinstance(cells, Rejection):
            rows.append([*map(plain, cells), number])
        elif cells.unread:
            raise BadFile(f"cannot be read at row {number}: {cells.reason}. Correct that row")
    if source.damaged:
        raise BadFile("is damaged or cut off. Export it again")
    return pl.DataFrame(rows, schema={**dict.fromkeys(names, pl.String), ROW: pl.Int64}, orient="row")


def _beats(merit: tuple[int, int], best: tuple[int, int]) -> bool:
    """A title is one or two cells, and a row of data can hold a word such as `user`: so width counts first."""
    (known, width), (best_known, best_width) = merit, best
    if best_width <= 2 and best_known <= 1 and width > best_width and known >= best_known:
        return True
    return known > best_known and (known >= best_known + 2 + (best_width > 2) or best_width <= 2 or known >= width / 2)


def _is_blank(cells: object) -> bool:
    return not isinstance(cells, Rejection) and not any(
        cell.strip() if isinstance(cell, str) else cell is not None
        for cell in cells  # type: ignore[attr-defined]
    )


def _table(grid: Grid, header_number: int, spelt: list[str], known: int) -> Table:
    headers: dict[str, str] = {}
    for place, header in enumerate(spelt, 1):
        name = header if squeezed(header) and squeezed(header) not in headers else f"column {place}"
        while squeezed(name) in headers:
            name += "0"
        headers[squeezed(name)] = name
    width = len(headers)

    def rows() -> Iterator[Row]:
        for number, cells in grid.rows():
            if number <= header_number or _is_blank(cells):
                continue
            if isinstance(cells, Rejection):
                yield number, cells
            elif cells[0] == spelt[0] and [plain(cell) or "" for cell in cells] == spelt:
                yield number, Rejection(number, "it repeats the header", unread=False)
            elif is_total(cells):
                yield number, Rejection(number, "it is a totals row", unread=False)
            elif not _is_blank(cells[width:]):
                yield number, Rejection(number, f"it has {len(cells)} cells, and the header has {width}")
            else:
                yield number, cells[:width] + [None] * (width - len(cells))

    return Table(grid.kind, grid.sheet, list(headers.values()), rows, known)
