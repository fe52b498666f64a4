"""Writing a table for other programs, so that no cell of users' text runs as a formula."""

from pathlib import Path

import polars as pl
import polars.selectors as cs

from workscope.errors import UserError
from workscope.study.atomic import replacing

XLSX_ROWS, XLSX_CELL_CHARACTERS = 1_048_575, 32_767
ISO_UTC = "%Y-%m-%dT%H:%M:%S%.fZ"


def defused(table: pl.LazyFrame) -> pl.LazyFrame:
    """For CSV: an apostrophe before text that a spreadsheet would evaluate (OWASP, "CSV Injection")."""
    text = cs.string().as_expr()
    risky = text.str.contains(r"^(\s*[=+\-@＝＋－＠]|[\t\r])") & ~text.str.contains(r"^[+-]?[0-9]+(\.[0-9]+)?$")
    return table.with_columns(
        pl.when(risky).then(text.str.replace("^", "'")).otherwise(text).name.keep(),
        cs.datetime(time_zone="UTC").dt.to_string(ISO_UTC),
    )


def csv_text(table: pl.DataFrame, *, header: bool = True) -> str:
    return defused(table.lazy()).collect().write_csv(include_header=header)


def write_table_file(table: pl.LazyFrame, path: Path) -> None:
    """CSV, Parquet or xlsx, by the file's ending."""
    ending = path.suffix.lower()
    if ending not in (".csv", ".parquet", ".xlsx"):
        raise UserError(f"Cannot tell the format of {path}. End its name with .csv, .parquet or .xlsx.")
    with replacing(path) as temporary:
        if ending == ".xlsx":
            _write_xlsx(table.collect(), temporary)
            return
        with temporary.open("wb") as file:
            if ending == ".csv":
                defused(table).sink_csv(file)
            else:
                table.sink_parquet(file)


def _write_xlsx(table: pl.DataFrame, path: Path) -> None:
    from xlsxwriter import Workbook

    too_long = any(column.str.len_chars().gt(XLSX_CELL_CHARACTERS).any() for column in table.select(cs.string()))
    if table.height > XLSX_ROWS or too_long:
        raise UserError(
            f"A sheet holds {XLSX_ROWS:,} rows and {XLSX_CELL_CHARACTERS:,} characters a cell, and this table would "
            "be cut short. Export it as .csv or .parquet."
        )
    options = {"remove_timezone": True, "nan_inf_to_errors": True, "default_date_format": "yyyy-mm-dd hh:mm:ss"}
    with Workbook(str(path), options) as workbook:
        sheet = workbook.add_worksheet()
        # Without this, text such as "{=A1}" is written as a formula whatever the workbook's options say.
        sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell))
        sheet.write_row(0, 0, table.columns, workbook.add_format({"bold": True}))
        for number, row in enumerate(table.iter_rows(), start=1):
            sheet.write_row(number, 0, row)
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, table.height, table.width - 1)
        sheet.autofit(400)
