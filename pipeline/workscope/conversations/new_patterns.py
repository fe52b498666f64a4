"""Applying a pattern that was added to `privacy.patterns` to what the study already holds."""

from pathlib import Path

import polars as pl
import polars.selectors as cs

from workscope.conversations.identity import user_hash
from workscope.conversations.redaction import Redactor
from workscope.llm.forgetting import forget_answers_that_say
from workscope.progress import notice
from workscope.study.atomic import read_parquet, write_parquet, write_text
from workscope.study.folder import StudyFolder
from workscope.study.label_sets import labels_path, stored_label_sets
from workscope.study.shards import rows_path, shard_names, text_path
from workscope.tables.stored import SLICE_PREFIX


def apply_new_patterns(study: StudyFolder) -> None:
    """Content hashes stay, and with them the labels. Safe to repeat after a crash."""
    path = study.store / "applied_patterns"
    # By hash, since a pattern is often the very word that is to be hidden.
    patterns = {user_hash(study.hash_key(), pattern): pattern for pattern in study.settings.privacy.patterns}
    applied = path.read_text(encoding="utf-8").split() if path.exists() else []
    if list(patterns) == applied:
        return
    if new := [pattern for digest, pattern in patterns.items() if digest not in applied]:
        redactor = Redactor(new)
        for shard in (shards := shard_names(study)):
            _redact_shard(study, shard, redactor)
        forget_answers_that_say(study, lambda text: redactor.own_patterns(text) != text)
        if shards:
            notice("privacy.patterns has changed, so what the study holds was redacted again.")
    write_text(path, "\n".join(patterns))


def _redact_shard(study: StudyFolder, shard: str, redactor: Redactor) -> None:
    _redact_file(text_path(study, shard), cs.by_name("text"), redactor)
    _redact_file(rows_path(study, shard), cs.starts_with(SLICE_PREFIX), redactor)
    for label_set in stored_label_sets(study):
        _redact_file(labels_path(study, label_set, shard), cs.by_name("reason"), redactor)


def _redact_file(path: Path, columns: cs.Selector, redactor: Redactor) -> None:
    if path.exists():
        before = read_parquet(path)
        after = before.with_columns(
            pl.Series(column.name, [text and redactor.own_patterns(text) for text in column], pl.String)
            for column in before.select(columns)
        )
        if not after.equals(before):
            write_parquet(path, after)
