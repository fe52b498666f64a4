"""The workbooks of the Bureau of Labor Statistics."""

import io
import zipfile

import fastexcel
import polars as pl

from workscope_reference.edition import EDUCATION_LEVELS
from workscope_reference.readers.tabular import (
    SOC_CODE,
    Reading,
    find_table,
    first_match,
    one_row_per_occupation,
    require,
    sheets,
    with_numbers,
)

_WITHHELD_OR_TOP_CODED = ["*", "**", "#"]
_FIRST_YEAR_OF_2018_CODES = 2021
_IS_OCCUPATION = pl.col("soc_code").str.contains(SOC_CODE)


def read_oews(content: bytes) -> Reading:
    """`wages` by detailed occupation, and the one-row `total`, from the national zip or the workbook in it."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        inner = [name for name in archive.namelist() if name.endswith("_dl.xlsx") and "/._" not in name]
        workbook = archive.read(inner[0]) if inner else content
    rows, _ = find_table(
        workbook,
        soc_code="OCC_CODE",
        title="OCC_TITLE",
        level="O_GROUP",
        employment="TOT_EMP",
        mean_wage="A_MEAN",
        hourly_wage="H_MEAN",
    )
    year = first_match(r"national_M(\d{4})", " ".join(fastexcel.read_excel(workbook).sheet_names))
    require(year, "it has no sheet named like national_M2023_dl, so it is not the national table")
    require(
        int(year) >= _FIRST_YEAR_OF_2018_CODES,
        f"it is of May {year}, and releases before {_FIRST_YEAR_OF_2018_CODES} use older occupation codes",
    )
    numbers = ("employment", "mean_wage", "hourly_wage")
    rows = rows.with_columns(pl.col(*numbers).replace(_WITHHELD_OR_TOP_CODED, None))
    rows = with_numbers(rows, *numbers, within=(0, 10**9))
    total = rows.filter(level="total").drop_nulls("employment")
    require(total.height == 1, "it does not have exactly one row for all occupations")
    wages = one_row_per_occupation(rows.filter(level="detailed").drop("level"))
    return Reading({"wages": wages, "total": total}, f"May {year}")


def read_education(content: bytes) -> Reading:
    """`education`: what each occupation typically needs for entry."""
    rows, heading = find_table(content, soc_code=r".*Matrix code", education=r"Typical education needed for entry.*")
    rows = rows.filter(_IS_OCCUPATION, pl.col("education").str.contains(r"\w"))
    rows = rows.with_columns(pl.col("education").str.replace("’", "'"))
    unknown = set(rows["education"]) - set(EDUCATION_LEVELS)
    require(not unknown, f"it has unknown levels of education: {', '.join(sorted(unknown)[:3])}")
    return Reading({"education": one_row_per_occupation(rows)}, first_match(r"(\d{4}[–-]\d{2,4})", heading))


def read_crosswalk(content: bytes) -> Reading:
    """`crosswalk`: the code under which BLS reports each O*NET occupation."""
    rows, heading = find_table(content, onet_code=r"O\*NET-SOC code", soc_code="NEM code")
    rows = one_row_per_occupation(rows.filter(_IS_OCCUPATION), "onet_code")
    return Reading({"crosswalk": rows}, first_match(r"As of \d+/\d+/(\d{4})", heading))


def read_structure(content: bytes) -> Reading:
    """`soc_titles`: the title of every group and occupation."""
    cells = next(sheets(content))
    # A row has its code in one of four columns, by its level, and its title in a fifth that has no header.
    require(cells.width >= 5 and "Major Group" in cells[:, 0], "it lacks the publisher's column 'Major Group'")
    rows = cells.select(soc_code=pl.coalesce(pl.nth(0, 1, 2, 3)), title=pl.nth(4)).filter(_IS_OCCUPATION).drop_nulls()
    require("15-1200" in rows["soc_code"], "it is not the structure of 2018")
    return Reading({"soc_titles": one_row_per_occupation(rows)})
