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

FEWEST_TO_JUDGE = 5


class LabellingOutcome(BaseModel):
    answered: int = 0
    failed: int = 0
    """At their first attempt."""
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
    first_attempts = set(work.filter(attempt=1)["conversation_id"])
    failed = sum(label.status == "failed" and label.conversation_id in first_attempts for label in labels)
    return LabellingOutcome(answered=len(labels), failed=failed, stopped=stopped)


def combined(outcomes: Iterable[LabellingOutcome]) -> LabellingOutcome:
    total = LabellingOutcome()
    for outcome in outcomes:
        total.answered += outcome.answered
        total.failed += outcome.failed
        total.stopped = outcome.stopped or total.stopped
    if total.failed == total.answered >= FEWEST_TO_JUDGE:  # Too few calls for the client to have stopped the run.
        total.stopped = total.stopped or (
            f"all {total.failed:,} conversations of this run failed. Check the model and the endpoint; then run again."
        )
    return total


def label_frame(labels: list[Label], work: pl.DataFrame) -> pl.DataFrame:
    schema = {name: kind for name, kind in polars_schema(Labels).items() if name not in ("content_hash", "attempts")}
    rows = [{**vars(label), "matches": [match._asdict() for match in label.matches]} for label in labels]
    planned = work.select("conversation_id", "content_hash", attempts=pl.col("attempt").cast(pl.Int32))
    return pl.DataFrame(rows, schema=schema).join(planned, on="conversation_id").select(Labels.column_names())
