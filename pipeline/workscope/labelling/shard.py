"""Labelling one shard and storing what comes back."""

from collections.abc import Callable, Iterable

import polars as pl
from pydantic import BaseModel

from workscope.errors import StoppedEarly
from workscope.labelling.labeller import Label, Labeller, Message, Transcript
from workscope.study.folder import StudyFolder
from workscope.study.label_sets import LabelSet, read_labels, write_labels
from workscope.study.shards import read_messages
from workscope.tables.columns import polars_schema
from workscope.tables.stored import Labels


class LabellingOutcome(BaseModel):
    answered: int = 0
    stopped: str | None = None


def read_transcripts(study: StudyFolder, shard: str, work: pl.DataFrame) -> list[Transcript]:
    """The transcripts of those rows of `work` (as from `plan_labelling`) whose text this shard holds."""
    messages = (
        read_messages(study, shard)
        .join(work, on="conversation_id", how="semi")
        .sort("position")
        .group_by("conversation_id")
        .agg("role", "text")
    )
    return [
        Transcript(
            row["conversation_id"],
            list(map(Message, row["role"], row["text"])),
            row["content_hash"],
            row.get("app"),
            row.get("attempt", 1),
        )
        for row in work.join(messages, on="conversation_id", maintain_order="left").iter_rows(named=True)
    ]


def label_shard(
    study: StudyFolder,
    label_set: LabelSet,
    labeller: Labeller,
    shard: str,
    work: pl.DataFrame,
    advance: Callable[[int], None],
) -> LabellingOutcome:
    """Label a shard's part of the plan. Whatever ends the work, the labels so far are stored."""
    labels: list[Label] = []
    stopped = None
    try:
        for label in labeller.label(read_transcripts(study, shard, work)):
            labels.append(label)
            advance(1)
    except StoppedEarly as stop:
        stopped = str(stop)
    finally:
        if labels:
            new = label_frame(labels, work)
            kept = read_labels(study, label_set, shard).join(new, on="conversation_id", how="anti")
            write_labels(study, label_set, shard, pl.concat([kept, new]).sort("conversation_id"))
    return LabellingOutcome(answered=len(labels), stopped=stopped)


def combined(outcomes: Iterable[LabellingOutcome]) -> LabellingOutcome:
    total = LabellingOutcome()
    for outcome in outcomes:
        total = LabellingOutcome(answered=total.answered + outcome.answered, stopped=outcome.stopped or total.stopped)
    return total


def label_frame(labels: list[Label], work: pl.DataFrame) -> pl.DataFrame:
    schema = {name: kind for name, kind in polars_schema(Labels).items() if name not in ("content_hash", "attempts")}
    rows = [{**vars(label), "matches": [match._asdict() for match in label.matches]} for label in labels]
    planned = work.select("conversation_id", "content_hash", attempts=pl.col("attempt").cast(pl.Int32))
    return pl.DataFrame(rows, schema=schema).join(planned, on="conversation_id").select(Labels.column_names())
