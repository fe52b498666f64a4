"""The blind sample as a spreadsheet to fill in, which `workscope validate` reads back."""

from pathlib import Path

import polars as pl

from workscope.errors import UserError
from workscope.study.atomic import replacing
from workscope.study.folder import StudyFolder
from workscope.study.shards import read_messages
from workscope.study.table_files import XLSX_CELL_CHARACTERS, write_table_file
from workscope.tables.vocabulary import COMPLETIONS, SCOPES, USES
from workscope.validation.label_files import NO_MATCH, SHEET_SIDES

SLOTS = 5
ROOM = XLSX_CELL_CHARACTERS // 2 - 100  # A spreadsheet counts an emoji as two.
MATCH_COLUMNS = [
    name
    for side, stem in SHEET_SIDES.items()
    for slot in range(1, SLOTS + 1)
    for name in (f"{stem}_{slot}", f"{side}_scope_{slot}")
]


def check_sheet_path(path: Path) -> None:
    if path.suffix.lower() not in (".xlsx", ".csv"):
        raise UserError(f"Cannot tell the format of {path}. End its name with .xlsx or .csv.")
    if path.exists():
        raise UserError(f"{path} exists, and may hold someone's labels. Choose another name.")


def write_sheet(study: StudyFolder, sample: pl.DataFrame, activities: pl.DataFrame, path: Path) -> None:
    transcript = pl.col("transcript")
    cut = pl.format(
        "{}\n\n[The middle does not fit in a cell.]\n\n{}",
        transcript.str.head(ROOM // 2),
        transcript.str.tail(ROOM // 2),
    )
    messages = [
        read_messages(study, str(shard)).join(part, on="conversation_id", how="semi")
        for (shard,), part in sample.group_by("shard")
    ]
    if not messages:
        raise UserError("No labelled conversation can be sampled. Label some with `workscope run` first.")
    transcripts = (
        pl.concat(messages)
        .sort("position")
        .group_by("conversation_id")
        .agg(transcript=pl.format("{}: {}", pl.col("role").str.to_uppercase(), "text").str.join("\n\n"))
    )
    table = sample.join(transcripts, on="conversation_id", maintain_order="left").select(
        "conversation_id",
        pl.when(transcript.str.len_chars() > ROOM).then(cut).otherwise(transcript).alias("transcript"),
        *(pl.lit(None, pl.String).alias(name) for name in ("annotator", *MATCH_COLUMNS, "completion", "use")),
        kind=pl.lit("human"),
        content_hash="content_hash",
    )
    if path.suffix.lower() == ".csv":
        write_table_file(table.lazy(), path)
    else:
        _write_workbook(table, activities.select("name", "title", "description", "iwa_id").sort("name"), path)


def _write_workbook(table: pl.DataFrame, activities: pl.DataFrame, path: Path) -> None:
    from xlsxwriter import Workbook

    activities = pl.concat([pl.DataFrame({"name": [NO_MATCH]}), activities], how="diagonal")
    lists: dict[str, object] = {"completion": list(COMPLETIONS), "use": list(USES)}
    for name in MATCH_COLUMNS:
        scopes = [f"{scope} {word}" for scope, word in enumerate(SCOPES)]
        lists[name] = scopes if "scope" in name else f"=Activities!$A$2:$A${activities.height + 1}"
    widths = {"transcript": 80, "title": 70, "description": 90, "name": 40}
    with replacing(path) as temporary, Workbook(str(temporary)) as workbook:
        bold, wrapped = workbook.add_format({"bold": True}), workbook.add_format({"text_wrap": True, "valign": "top"})
        for title, frame in (("Labels", table), ("Activities", activities)):
            sheet = workbook.add_worksheet(title)
            sheet.freeze_panes(1, 2 if frame is table else 0)
            for place, column in enumerate(frame):
                sheet.set_column(place, place, widths.get(column.name, 15), wrapped)
                sheet.write_string(0, place, column.name, bold)
                for row, text in enumerate(column, start=1):
                    if text is not None:
                        sheet.write_string(row, place, text)  # Never a formula, whatever it starts with.
                if column.name in lists:
                    sheet.data_validation(
                        1, place, frame.height, place, {"validate": "list", "source": lists[column.name]}
                    )
