"""The two queues of conversations that annotators work through, and reading one of their transcripts."""

import math

import polars as pl

from workscope.errors import UserError
from workscope.scoring.estimate import Evidence
from workscope.scoring.intervals import Z
from workscope.study.folder import StudyFolder
from workscope.study.label_sets import current_labels
from workscope.study.results import Results
from workscope.study.shards import read_all_rows, read_messages, rows_path, shard_names, text_path
from workscope.tables.stored import Labels, Messages
from workscope.tables.validation import CORRECTION
from workscope.validation.sampling import FEWEST_TO_CORRECT, extended_frame
from workscope.validation.standing import FEWEST_TO_VALIDATE
from workscope.validation.store import changing, read_part, write_part

ASSUMED_DISAGREEMENT = 0.2


def open_queues(study: StudyFolder, results: Results) -> dict[str, pl.DataFrame]:
    """Draw or extend the sample. Each queue has `conversation_id, content_hash, shard`; `review` has the labels too."""
    label_set = results.manifest.label_set
    if label_set is None:
        raise UserError("This study scores the paper's published metrics, so it has no conversations to label.")
    evidence = Evidence.of(results, study.settings)
    texts = [read_messages(study, shard, ["conversation_id"]).unique() for shard in shard_names(study)]
    readable = pl.concat([Messages.create_empty().select("conversation_id"), *texts])
    rows = read_all_rows(study).select("conversation_id", "content_hash", "shard")
    rows = rows.join(readable, on="conversation_id", how="semi", maintain_order="left")
    if rows.is_empty():
        raise UserError("The study holds no conversation's text, so there is nothing to show to annotators.")
    with changing(study):
        size, seed = study.settings.validation.sample_size, study.settings.seed
        frame = extended_frame(read_part(study, "frame"), evidence, rows["conversation_id"], size, seed)
        write_part(study, "frame", frame)
    sample = frame.drop_nulls("position").join(rows, on="conversation_id").sort("position")

    in_doubt = evidence.conversations.filter(
        (pl.col("status") == "needs_review") | (pl.col("labelled_by") == CORRECTION)
    )
    review = rows.join(in_doubt, on="conversation_id", how="semi", maintain_order="left")
    labels = current_labels(study, label_set, review).select(Labels.column_names()).drop("content_hash")
    return {"sample": sample, "review": review.join(labels, on="conversation_id", maintain_order="left")}


def read_transcript(study: StudyFolder, entry: dict[str, object]) -> pl.DataFrame:
    """Of a queue's row, read anew each time: empty once it is forgotten, has grown or has lost its text."""
    shard, wanted = str(entry["shard"]), pl.col("conversation_id") == entry["conversation_id"]
    if not (text_path(study, shard).exists() and is_current(study, entry)):
        return Messages.create_empty()
    messages = pl.scan_parquet(text_path(study, shard), glob=False, hive_partitioning=False)
    return messages.filter(wanted).sort("position").collect()


def is_current(study: StudyFolder, entry: dict[str, object]) -> bool:
    rows = pl.scan_parquet(rows_path(study, str(entry["shard"])), glob=False, hive_partitioning=False)
    same = rows.filter(conversation_id=entry["conversation_id"], content_hash=entry["content_hash"])
    return bool(same.select(pl.len()).collect().item())


def labels_needed(sample: pl.DataFrame) -> str:
    """What each number of labels buys. The margin allows for unequal probabilities (Kish, 1965)."""
    if sample.is_empty():
        return "No labelled conversation can be sampled."
    weights = 1 / sample["probability"].to_numpy()
    margin = Z * math.sqrt(ASSUMED_DISAGREEMENT * (weights * (weights - 1)).sum()) / weights.sum()
    needs = (
        f'Lifting "provisional" takes {FEWEST_TO_VALIDATE} labelled conversations, and correcting the labeller\'s bias '
        f"takes {FEWEST_TO_CORRECT}."
    )
    if margin < 1e-9:
        return f"The sample is all {sample.height:,} labelled conversations. {needs}"
    return (
        f"{needs} All {sample.height:,} of the sample would measure its bias on completion to about "
        f"±{margin * 100:.0f} points, if it errs on one conversation in five."
    )
