"""Applying a pattern that was added to `privacy.patterns` to what the study already holds."""

import polars as pl

from workscope.conversations.frames import text_hashes
from workscope.conversations.identity import user_hash
from workscope.conversations.redaction import Redactor
from workscope.progress import notice
from workscope.study.atomic import write_parquet, write_text
from workscope.study.folder import StudyFolder
from workscope.study.shards import read_messages, read_rows, rows_path, shard_names, write_shard
from workscope.tables.stored import SLICE_PREFIX


def apply_new_patterns(study: StudyFolder) -> None:
    """Text that changes gets a new content hash, and so is labelled again. Safe to repeat after a crash."""
    path = study.store / "applied_patterns"
    # By hash, since a pattern is often the very word that is to be hidden.
    patterns = {user_hash(study.hash_key(), pattern): pattern for pattern in study.settings.privacy.patterns}
    applied = path.read_text(encoding="utf-8").split() if path.exists() else []
    if list(patterns) == applied:
        return
    if new := [pattern for digest, pattern in patterns.items() if digest not in applied]:
        redactor = Redactor(new)
        if changed := sum(_redact_shard(study, shard, redactor) for shard in shard_names(study)):
            notice(f"privacy.patterns has changed: {changed:,} stored conversations were redacted again.")
    write_text(path, "\n".join(patterns))


def _redact_shard(study: StudyFolder, shard: str, redactor: Redactor) -> int:
    def redacted(column: pl.Series) -> pl.Series:
        return pl.Series(column.name, [text and redactor.own_patterns(text) for text in column], pl.String)

    before, old_messages = read_rows(study, shard), read_messages(study, shard)
    messages = old_messages.with_columns(redacted(old_messages["text"]))
    whole = (
        messages.sort("position")
        .group_by("conversation_id")
        .agg("role", "text", message_count=pl.len().cast(pl.Int32))
        .join(before, on=["conversation_id", "message_count"], how="semi")
    )
    hashes = text_hashes(whole.select("role", "text").rows()).with_columns(whole["conversation_id"])
    rows = before.update(hashes, on="conversation_id").with_columns(
        redacted(before[name]) for name in before.columns if name.startswith(SLICE_PREFIX)
    )
    if not messages.equals(old_messages):
        write_shard(study, shard, rows, messages)
    elif not rows.equals(before):
        write_parquet(rows_path(study, shard), rows)
    return int((rows["content_hash"] != before["content_hash"]).sum())
