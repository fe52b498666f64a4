"""Reading a headcount table, and keeping it with each row's occupation."""

import re
from pathlib import Path

import polars as pl

from workscope.conversations.redaction import Redactor
from workscope.conversations.tabular import ROW, read_table
from workscope.errors import UserError
from workscope.progress import notice
from workscope.study.atomic import read_parquet, write_parquet
from workscope.study.folder import StudyFolder
from workscope.tables.columns import conform
from workscope.tables.workforce import JobTitles
from workscope.workforce.titles import TitleMatch, match_titles
from workscope_reference.edition import load_edition

EVERYONE = "All staff"
NO_DEPARTMENT = "No department"
COLUMNS = {
    "department": ["dept", "team", "division", "business unit", "unit", "function"],
    "job_title": ["title", "job", "role", "position", "occupation"],
    "soc_code": ["soc", "occ code", "occupation code", "onet soc code"],
    "headcount": ["employees", "heads", "count", "staff", "people", "fte", "ftes", "employment"],
}
_SOC = re.compile(r"(\d\d)[-\u2010-\u2015 ]?(\d{4})(?:\.\d\d?)?")


def store_headcount(study: StudyFolder, path: Path) -> str:
    """Returns a sentence on how well the jobs were matched."""
    occupations = load_edition("bundled").occupations  # Every edition scores the same occupations.
    table = read_headcount(path, occupations, Redactor(study.settings.privacy.patterns))
    write_parquet(study.store / "headcount.parquet", table)
    guessed, unmatched = (
        table.filter(pl.col("matched_by").is_in(ways)).height for ways in (["spelling", "meaning"], ["unmatched"])
    )
    return (
        f"{path}: {table['headcount'].sum():,.0f} people in {table.height:,} jobs, of which {guessed:,} matched by "
        f"likeness and {unmatched:,} not at all. To correct them: `workscope export job_titles -o jobs.xlsx`, edit "
        "soc_code, and pass that file to --headcount."
    )


def stored_headcount(study: StudyFolder) -> pl.DataFrame:
    path = study.store / "headcount.parquet"
    return read_parquet(path) if path.exists() else JobTitles.create_empty()


def read_headcount(path: Path, occupations: pl.DataFrame, redactor: Redactor) -> pl.DataFrame:
    """A row per job or, with no column of numbers, per person. A SOC code beats a title."""
    table = read_table(path, COLUMNS)
    if table.is_empty() or not {"job_title", "soc_code"} & set(table.columns):
        found = ", ".join(name for name in table.columns if name != ROW)
        raise UserError(f"{path} needs rows with a job_title or a soc_code column. Its columns are: {found}.")
    if "headcount" not in table.columns:
        _check_roster(path, table)
    absent = {"department": EVERYONE, "job_title": None, "soc_code": None, "headcount": "1"}
    table = table.with_columns(
        pl.lit(value, pl.String).alias(name) for name, value in absent.items() if name not in table.columns
    )
    table = _without_subtotals(path, table)
    table = table.with_columns(redactor.column(table[name]).alias(name) for name in ("department", "job_title"))
    codes = set(occupations["soc_code"])
    given = [_soc_code(path, row, value, codes) for row, value in table.select(ROW, "soc_code").rows()]
    titles = sorted({title for title, code in zip(table["job_title"], given, strict=True) if title and not code})
    by_title = match_titles(titles, occupations)
    matches = [
        TitleMatch(code, "code") if code else by_title.get(title, TitleMatch(None, "unmatched"))
        for title, code in zip(table["job_title"], given, strict=True)
    ]
    jobs = (
        pl.DataFrame(
            matches, schema={"soc_code": pl.String, "matched_by": pl.String, "similarity": pl.Float64}, orient="row"
        )
        .with_columns(
            table["department"].fill_null(NO_DEPARTMENT),
            table["job_title"].fill_null(table["soc_code"]),
            headcount=pl.Series(_numbers(path, table)),
        )
        .group_by(pl.exclude("headcount"), maintain_order=True)
        .sum()
        .join(occupations.select("soc_code", occupation="title"), on="soc_code", how="left", maintain_order="left")
    )
    return conform(jobs, JobTitles)


def _without_subtotals(path: Path, table: pl.DataFrame) -> pl.DataFrame:
    """A job named `Subtotal`, or no job under `Sales Total`. `Total Rewards` is a real department."""
    label = pl.coalesce("job_title", "department").fill_null("")
    is_sum = label.str.contains(r"(?i)\b(sub-?)?totals?:?$") | (
        pl.col("job_title").is_null() & label.str.contains(r"(?i)^(sub-?)?total\b")
    )
    is_sum &= pl.col("soc_code").is_null()
    if rows := table.filter(is_sum)[ROW].to_list():
        notice(f"{path}: {len(rows):,} rows are subtotals and were left out; the first is row {rows[0]}.")
    return table.filter(~is_sum)


def _check_roster(path: Path, table: pl.DataFrame) -> None:
    for column in table.drop(ROW, *COLUMNS, strict=False):
        is_id = re.search(r"(^|_)(id|no|nr|number|code|grade|level|salary|age|year)$", column.name)
        if not is_id and column.drop_nulls().str.contains(r"^[\d.,\s]+$").all() and column.null_count() < len(column):
            raise UserError(
                f"{path} has no headcount column, but {column.name} holds numbers. Rename it to headcount, or "
                "remove it if each row is one person."
            )
    notice(f"{path} has no headcount column, so each row counts as one person.")


def _soc_code(path: Path, row: int, value: str | None, codes: set[str]) -> str | None:
    """None for a code that is not scored. BLS reports a few detailed occupations under their broad one."""
    if value is None:
        return None
    if not (parts := _SOC.fullmatch(value)):
        raise UserError(
            f"{path}, row {row}: {value!r} is not a SOC code such as 15-1252. If a spreadsheet turned it into a "
            "date, format the column as text and type it again."
        )
    code = "-".join(parts.groups())
    return next((candidate for candidate in (code, f"{code[:-1]}0") if candidate in codes), None)


def _numbers(path: Path, table: pl.DataFrame) -> list[float]:
    values = table["headcount"].fill_null("").str.replace_all(r"[\s'’]", "")
    decimal_comma = values.str.contains(r"(,(\d{1,2}|\d{4,})|^0,\d+|\.\d{3},\d+)$").any()
    decimal_point = values.str.contains(r"(\.(\d{1,2}|\d{4,})|^0\.\d+|,\d{3}\.\d+)$").any()
    group, point = (r"\.", ",") if decimal_comma else (",", r"\.")
    numbers = []
    for row, value in zip(table[ROW], values, strict=True):
        ambiguous = not (decimal_comma or decimal_point) and "." in value
        if ambiguous or not re.fullmatch(rf"(\d+|\d{{1,3}}({group}\d{{3}})+)({point}\d+)?", value):
            raise UserError(
                f"{path}, row {row}: the headcount {value!r} is not a plain number. Write it as 1234 or 12.5."
            )
        numbers.append(float(re.sub(group, "", value).replace(",", ".")))
    return numbers
