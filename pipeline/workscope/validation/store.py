"""Annotators' answers, corrections and the sampling frame on disk: `store/human/`, which holds no text."""

from collections.abc import Iterable
from pathlib import Path
from typing import Literal

import dataframely as dy
import polars as pl
from filelock import FileLock

from workscope.study.atomic import TEMPORARY_SUFFIX, read_parquet, write_parquet
from workscope.study.folder import StudyFolder
from workscope.tables.columns import conform, polars_schema
from workscope.tables.stored import Labels
from workscope.tables.validation import CORRECTION, Answers, SamplingFrame
from workscope.tables.vocabulary import SIDES

Part = Literal["answers", "corrections", "frame"]
SCHEMAS: dict[Part, type[dy.Schema]] = {"answers": Answers, "corrections": Answers, "frame": SamplingFrame}
VERSION = ["conversation_id", "content_hash"]


def human_folder(study: StudyFolder) -> Path:
    return study.store / "human"


def changing(study: StudyFolder) -> FileLock:
    """Held from reading a part to writing it. Not the study's lock, which a run may hold for hours."""
    return FileLock(study.root / ".lock-human")


def read_part(study: StudyFolder, part: Part) -> pl.DataFrame:
    path = human_folder(study) / f"{part}.parquet"
    return read_parquet(path) if path.exists() else SCHEMAS[part].create_empty()


def write_part(study: StudyFolder, part: Part, frame: pl.DataFrame) -> None:
    write_parquet(human_folder(study) / f"{part}.parquet", conform(frame, SCHEMAS[part]))


def finished(answers: pl.DataFrame, rows: pl.DataFrame) -> pl.DataFrame:
    """Without drafts, and without answers about a conversation that has since grown or gone."""
    return answers.filter(state="done").join(rows.select(VERSION), on=VERSION, how="semi", maintain_order="left")


def with_corrections(study: StudyFolder, labels: pl.DataFrame) -> pl.DataFrame:
    """A label set's `labels`, with the latest correction of each conversation in place of the labeller's answer."""
    corrections = read_part(study, "corrections")
    if corrections.is_empty():
        return labels
    rows = [
        {
            **row,
            "status": "labelled",
            "matches": [{"side": side, **match} for side in SIDES for match in row[side]],
            "shortened": False,
            "labelled_by": CORRECTION,
            "attempts": 1,
        }
        for row in finished(corrections, labels).unique("conversation_id", keep="last").iter_rows(named=True)
    ]
    corrected = pl.DataFrame(rows, schema=polars_schema(Labels))
    return pl.concat([labels.join(corrected, on="conversation_id", how="anti"), corrected])


def forget_human_labels(study: StudyFolder, conversation_ids: Iterable[str]) -> None:
    """Remove every trace of these conversations from the answers, the corrections and the sample."""
    forgotten = pl.col("conversation_id").is_in(list(conversation_ids))
    with changing(study):
        for left_by_a_crash in human_folder(study).glob(f".*{TEMPORARY_SUFFIX}"):
            left_by_a_crash.unlink()
        for part in SCHEMAS:
            frame = read_part(study, part)
            if frame.filter(forgotten).height:
                write_part(study, part, frame.filter(~forgotten))
