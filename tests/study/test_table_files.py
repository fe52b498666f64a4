import csv
import io
import zipfile
from datetime import UTC, datetime

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from workscope.errors import UserError
from workscope.study.table_files import csv_text, write_table_file

TEXTS = ["=1+1", "+cmd", "-2+3", "@SUM(A1)", " =1", "{=A1}", "https://example.com", "-5", "007", "plain"]
TABLE = pl.DataFrame({"text": TEXTS}).with_columns(number=-1.5, time=datetime(2025, 3, 4, 5, 6, tzinfo=UTC))


def test_csv_marks_as_text_whatever_a_spreadsheet_would_run():
    rows = list(csv.reader(io.StringIO(csv_text(TABLE))))[1:]
    assert [row[0] for row in rows] == [f"'{text}" for text in TEXTS[:5]] + TEXTS[5:]
    assert rows[0][1:] == ["-1.5", "2025-03-04T05:06:00Z"]


def test_xlsx_holds_the_same_text_with_no_formula_or_link(tmp_path):
    write_table_file(TABLE.lazy(), tmp_path / "table.xlsx")
    assert [text.strip() for text in pl.read_excel(tmp_path / "table.xlsx")["text"]] == [text.strip() for text in TEXTS]
    sheet = zipfile.ZipFile(tmp_path / "table.xlsx").read("xl/worksheets/sheet1.xml")
    assert b"<f" not in sheet
    assert b"hyperlink" not in sheet


def test_parquet_is_exact(tmp_path):
    write_table_file(TABLE.lazy(), tmp_path / "table.PARQUET")
    assert_frame_equal(pl.read_parquet(tmp_path / "table.PARQUET"), TABLE)


@pytest.mark.parametrize(
    ("name", "message"), [("table.xlsx", "would be cut short"), ("table.txt", r"End its name with \.csv")]
)
def test_what_cannot_be_written_whole_is_not_written(tmp_path, name, message):
    with pytest.raises(UserError, match=message):
        write_table_file(pl.LazyFrame({"text": ["x" * 40_000]}), tmp_path / name)
    assert not list(tmp_path.iterdir())
