"""Dropping message text that the study's settings no longer allow it to keep."""

from datetime import datetime, timedelta

import polars as pl

from workscope.llm.spending import answers_held
from workscope.study.atomic import write_parquet
from workscope.study.folder import StudyFolder
from workscope.study.label_sets import LabelSet, current_labels
from workscope.study.shards import read_all_rows, read_messages, text_path


def drop_expired_text(study: StudyFolder, label_set: LabelSet, now: datetime) -> int:
    """Returns how many conversations lost their text. A shard with nothing to drop is not rewritten."""
    privacy = study.settings.privacy
    if privacy.keep_text_days is None and not privacy.drop_text_once_labelled:
        return 0
    dropped = 0
    paid_for = {owner for owner, _ in answers_held(study, label_set.id)}
    for (shard,), rows in read_all_rows(study).group_by("shard"):
        labels, expired = current_labels(study, label_set, rows), set()
        if privacy.keep_text_days is not None:
            old = rows.filter(pl.col("imported_at") <= now - timedelta(days=privacy.keep_text_days))
            # An answer is found by its text, so a batch that is still out would otherwise be paid for and lost.
            unlabelled = old.join(labels, on="conversation_id", how="anti").select("conversation_id", "content_hash")
            expired = set(old["conversation_id"]) - {name for name, owner in unlabelled.rows() if owner in paid_for}
        if privacy.drop_text_once_labelled:
            expired |= set(labels.filter(status="labelled")["conversation_id"])
        held = set(read_messages(study, str(shard), ["conversation_id"])["conversation_id"]).intersection(expired)
        if held:
            kept = read_messages(study, str(shard)).filter(~pl.col("conversation_id").is_in(held))
            write_parquet(text_path(study, str(shard)), kept)
            dropped += len(held)
    return dropped
