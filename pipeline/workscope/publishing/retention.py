"""Dropping message text that the study's settings no longer allow it to keep."""

from datetime import datetime, timedelta

import polars as pl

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
    for (shard,), rows in read_all_rows(study).group_by("shard"):
        expired = []
        if privacy.keep_text_days is not None:
            expired += rows.filter(pl.col("imported_at") <= now - timedelta(days=privacy.keep_text_days))[
                "conversation_id"
            ].to_list()
        if privacy.drop_text_once_labelled:
            expired += current_labels(study, label_set, rows).filter(status="labelled")["conversation_id"].to_list()
        held = set(read_messages(study, str(shard), ["conversation_id"])["conversation_id"]).intersection(expired)
        if held:
            kept = read_messages(study, str(shard)).filter(~pl.col("conversation_id").is_in(held))
            write_parquet(text_path(study, str(shard)), kept)
            dropped += len(held)
    return dropped
