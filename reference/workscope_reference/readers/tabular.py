"""Finding a table in a publisher's text file or workbook, and refusing one that is not as expected."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import fastexcel
import polars as pl

from workscope_reference.errors import ReferenceDataError

SOC_CODE = r"^\d\d-\d{4}$"
HEADER_SEARCH_ROWS = 20
FEWEST_OCCUPATIONS = 700  # Every national table has over 750, so a shorter one was filtered or cut off.


@dataclass(frozen=True)
class Reading:
    """What one file holds. `release` is what the file says of its own date, where it does."""

    tables: Mapping[str, pl.DataFrame]
    release: str = ""


def require(condition: object, fault: str) -> None:
    if not condition:
        raise ReferenceDataError(fault)


def read_text_table(content: bytes, separator: str = ",") -> pl.DataFrame:
    """Every column as text. Tab-separated files are O*NET's, which never quotes."""
    quote = '"' if separator == "," else None
    frame = pl.read_csv(content, separator=separator, quote_char=quote, infer_schema=False, encoding="utf8-lossy")
    return frame.filter(pl.any_horizontal(pl.all().str.strip_chars() != ""))


def named_columns(frame: pl.DataFrame, **columns: str) -> pl.DataFrame:
    missing = [header for header in columns.values() if header not in frame.columns]
    require(not missing, f"it lacks the publisher's column {', '.join(map(repr, missing[:3]))}")
    return frame.select(**{name: pl.col(header).str.strip_chars() for name, header in columns.items()})


def with_numbers(frame: pl.DataFrame, *columns: str, within: tuple[float, float] = (0, 1)) -> pl.DataFrame:
    """Cast the columns. A blank stays blank; any other value must be a number in the range."""
    for column in columns:
        numbers = frame[column].cast(pl.Float64, strict=False)
        wrong = frame[column].filter(~numbers.is_between(*within).fill_null(False)).drop_nulls()
        if not wrong.is_empty():
            raise ReferenceDataError(f"its {column} {wrong[0]!r} is not a number from {within[0]:,} to {within[1]:,}")
        frame = frame.with_columns(numbers)
    return frame


def one_row_per_occupation(frame: pl.DataFrame, key: str = "soc_code") -> pl.DataFrame:
    require(frame[key].str.head(7).str.contains(SOC_CODE).fill_null(False).all(), "it has malformed occupation codes")
    require(frame[key].is_unique().all(), "it lists an occupation more than once, so it is not the national table")
    require(frame.height >= FEWEST_OCCUPATIONS, f"it has only {frame.height} occupations, so it is incomplete")
    return frame


def sheets(workbook: bytes) -> Iterator[pl.DataFrame]:
    """Each sheet's cells as text, with no header."""
    require(workbook.startswith(b"PK"), "it is not an Excel workbook")
    reader = fastexcel.read_excel(workbook)
    for name in reader.sheet_names:
        cells = reader.load_sheet(name, header_row=None, dtypes="string").to_polars()
        if cells.width:
            yield cells.select(pl.all().str.strip_chars().replace("", None))


def find_table(workbook: bytes, **headers: str) -> tuple[pl.DataFrame, str]:
    """The first table whose header row matches every pattern, and the text above and in that row.

    BLS moves tables between sheets and rewords their headers from year to year.
    """
    for cells in sheets(workbook):
        for position, row in enumerate(cells.head(HEADER_SEARCH_ROWS).iter_rows()):
            found = {
                name: pl.nth(index)
                for name, pattern in headers.items()
                for index, cell in enumerate(row)
                if cell and re.fullmatch(pattern, cell, re.IGNORECASE)
            }
            if len(found) == len(headers):
                heading = " ".join(cell for above in cells.head(position + 1).rows() for cell in above if cell)
                return cells.slice(position + 1).select(**found), heading
    raise ReferenceDataError(f"no sheet has the publisher's columns for {', '.join(headers)}")


def first_match(pattern: str, text: str) -> str:
    found = re.search(pattern, text)
    return found[1] if found else ""
