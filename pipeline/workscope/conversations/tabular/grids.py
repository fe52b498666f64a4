"""The rows of delimited text and of workbooks, before anyone knows which is the header."""

import csv
import io
import os
import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

import polars as pl

from workscope.conversations import limits
from workscope.conversations.files.encoding import head, open_utf8
from workscope.conversations.files.sources import ZIP_DAMAGE, Source
from workscope.conversations.records import CUT_OFF, BadFile, Rejection

Row = tuple[int, Any]
"""A row's number as a spreadsheet shows it, and its cells or a `Rejection`."""

DELIMITERS = ",;\t|"
PARQUET_BATCH_ROWS = 2000
FOREIGN = {
    b"\xd0\xcf\x11\xe0": "is an old or password-protected Office file. Save it as plain xlsx or CSV",
    b"\xfd7zXZ": "is an xz archive. Unpack it first",
    b"7z\xbc\xaf": "is a 7z archive. Unpack it first",
    b"\x28\xb5\x2f\xfd": "is a zstd archive. Unpack it first",
    b"BZh9": "is a bzip2 archive. Unpack it first",
    b"Rar!": "is a rar archive. Unpack it first",
}


class Grid(NamedTuple):
    kind: str
    sheet: str | None
    """Grids of one sheet are rival readings of it, one for each delimiter."""
    rows: Callable[[], Iterator[Row]]


def grids(source: Source) -> list[Grid]:
    start = source.start()
    if start.startswith(b"PAR1"):
        return [Grid("Parquet", None, partial(_parquet_rows, source))]
    if start.startswith(b"PK\x03\x04"):
        return _sheets(source)
    for magic, advice in FOREIGN.items():
        if start.startswith(magic):
            raise BadFile(advice)
    text = head(source)
    if not text.strip():
        raise BadFile("is empty. Check the export that made it")
    if text[257:262] == "ustar":
        raise BadFile("is a tar archive. Unpack it first")
    if text.count("\0") > 3 + len(text) / 500:
        raise BadFile("is not text, a workbook or Parquet. docs/inputs.md lists the formats that can be read")
    delimiters = [sign for sign in DELIMITERS if sign in text] or [","]
    return [Grid("TSV" if sign == "\t" else "CSV", None, partial(_delimited, source, sign)) for sign in delimiters]


def parquet_records(source: Source) -> Iterator[tuple[int, dict[str, Any]]]:
    content = source.whole()
    try:
        with _rust_silenced():
            frame = pl.scan_parquet(content, glob=False, hive_partitioning=False)
            total = frame.select(pl.len()).collect().item()
        number = 0
        # Slices, not the streaming engine, which reads ahead without bound. A slice decodes its whole row group.
        step = max(PARQUET_BATCH_ROWS, total // 100)
        for start in range(0, total, step):
            with _rust_silenced():
                part = frame.slice(start, step).collect()
            for record in part.iter_rows(named=True):
                number += 1
                yield number, record
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError, ValueError, OverflowError):
        raise BadFile("is a Parquet file that is damaged or cut off. Export it again") from None


@contextmanager
def _rust_silenced() -> Iterator[None]:
    """On damaged bytes the Rust readers print a panic straight to stderr, before they raise."""
    stderr, nowhere = os.dup(2), os.open(os.devnull, os.O_WRONLY)
    try:
        os.dup2(nowhere, 2)
        yield
    finally:
        os.dup2(stderr, 2)
        os.close(stderr)
        os.close(nowhere)


def _parquet_rows(source: Source) -> Iterator[Row]:
    for number, record in parquet_records(source):
        if number == 1:
            yield 0, list(record)
        yield number, list(record.values())


def _delimited(source: Source, delimiter: str) -> Iterator[Row]:
    csv.field_size_limit(limits.RECORD_BYTES)
    with open_utf8(source) as stream:
        text = io.TextIOWrapper(stream, encoding="utf-8", newline="")
        held: list[str] = []
        put_back: list[str] = []
        size = width = number = 0
        ended = False

        def lines() -> Iterator[str]:
            nonlocal size, ended
            while line := put_back.pop() if put_back else text.readline(limits.RECORD_BYTES + 1):
                size += len(line)
                values = len(held) + (line.count(delimiter) if size > limits.MEGABYTE else 0)
                if size > limits.RECORD_BYTES or values > limits.RECORD_VALUES:
                    raise BadFile(f"cannot be read from row {number + 1:,} on: {limits.TOO_LARGE}")
                held.append(line)
                yield line
            ended = True

        parsed = partial(csv.reader, delimiter=delimiter, strict=True, skipinitialspace=delimiter != "\t")
        rows = parsed(lines())
        while True:
            held.clear()
            size = 0
            number += 1
            cells: Any
            try:
                cells = next(rows)
            except StopIteration:
                return
            except csv.Error:
                if _swallowed_rows(held, delimiter, width):
                    put_back += reversed(held[1:])
                    del held[1:]
                    rows, ended = parsed(lines()), False
                if delimiter == "\t" and len(held) == 1 and not ended:  # Tab-separated text often has no quoting.
                    cells = held[0].rstrip("\r\n").split("\t")
                elif ended and len(held) == 1:
                    cells = Rejection(number, CUT_OFF)
                else:
                    fault = f"{CUT_OFF}, or its quote is never closed" if ended else "its quotes do not pair up"
                    cells = Rejection(number, fault + (f" ({len(held):,} lines)" if len(held) > 1 else ""))
            else:
                unfinished = not held[-1].endswith(("\n", "\r"))
                if unfinished and (source.damaged or len(cells) < width) and not is_total(cells):
                    cells = Rejection(number, CUT_OFF)
                elif cells:
                    width = len(cells)
            yield number, cells


def _swallowed_rows(lines: list[str], delimiter: str, width: int) -> bool:
    """A stray quote on the first line has run on over whole rows, as opposed to a cell of several lines."""
    rest = [line for line in lines[1:] if line.strip()]
    if len(rest) * (width - 1) < 2 or not lines[-1].endswith(("\n", "\r")):
        return False
    return all(len(next(csv.reader([line], delimiter=delimiter))) == width for line in rest)


def is_total(cells: list[Any]) -> bool:
    """A label such as `Total`, with nothing but figures beside it."""
    filled = [text for cell in cells if cell is not None and (text := str(cell).strip())]
    return bool(
        filled
        and re.fullmatch(
            r"(?i)(?:grand |sub)?(?:totals?|sum|summe|gesamt|count)\b[\s:=(]*(?:[\d,.]+ ?\w*\)?)?", filled[0]
        )
        and all(re.fullmatch(r"[\d\s.,'%$€£+-]+(?: \w+)?|=.*", text) for text in filled[1:])
    )


def _sheets(source: Source) -> list[Grid]:
    import fastexcel

    content = source.whole()
    try:
        with zipfile.ZipFile(io.BytesIO(content) if isinstance(content, bytes) else content) as archive:
            _check_workbook_size(archive)
        with _rust_silenced():
            book = fastexcel.read_excel(content)
            sheets = [book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string") for name in book.sheet_names]
        frames = {sheet.name: sheet.to_polars() for sheet in sheets if sheet.visible == "visible" and sheet.height}
    except (fastexcel.FastExcelError, pl.exceptions.PanicException, RuntimeError, *ZIP_DAMAGE):
        raise BadFile("is a workbook that is damaged. Open it and save it again") from None
    if not frames:
        raise BadFile("is empty. Check the export that made it")
    return [Grid("xlsx", name, partial(_sheet_rows, frame)) for name, frame in frames.items()]


def _sheet_rows(frame: pl.DataFrame) -> Iterator[Row]:
    return enumerate(map(list, frame.iter_rows()), 1)


def _check_workbook_size(archive: zipfile.ZipFile) -> None:
    """A sheet is loaded as a full rectangle, so one cell in its far corner would take all memory."""
    members = archive.infolist()
    if sum(member.file_size for member in members) > limits.IN_MEMORY_BYTES:
        raise BadFile("is over the limit of 1 GB for an unpacked workbook. Save it as CSV")
    for member in members:
        if not member.filename.startswith("xl/worksheets/"):
            continue
        width = height = 0
        with archive.open(member) as sheet:
            while chunk := sheet.read(limits.MEGABYTE):
                if cells := re.findall(rb' r="([A-Z]{1,3})(\d{1,9})"[^>]*(?<!/)>', chunk):
                    columns = {letters for letters, _ in cells}
                    width = max(width, *(_column_number(letters) for letters in columns))
                    height = max(height, *(int(row) for _, row in cells))
        if width * height > limits.SHEET_CELLS:
            raise BadFile(f"has a sheet that spans more than the limit of {limits.SHEET_CELLS:,} cells. Save it as CSV")


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))
