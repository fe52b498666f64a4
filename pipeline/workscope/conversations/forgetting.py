"""Removing conversations and users from the store, for good."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import polars as pl

from workscope.conversations.files.listing import files_in
from workscope.conversations.files.sources import Source, unpacked
from workscope.conversations.identity import Fingerprinter, user_hash
from workscope.conversations.people import read_people, write_people
from workscope.conversations.records import BadFile
from workscope.conversations.shelf import sweep
from workscope.conversations.storing import Hasher
from workscope.conversations.tombstones import Tombstones, checked_hash_key
from workscope.study.folder import StudyFolder
from workscope.study.shards import read_all_rows, remove_conversations


def conversations_to_forget(
    study: StudyFolder, conversation_ids: Sequence[str], user_ids: Sequence[str]
) -> pl.DataFrame:
    """The rows, as from `read_all_rows`, that `forget_conversations` would remove."""
    rows = read_all_rows(study)
    return _chosen(rows, conversation_ids, _user_hashes(study, rows, user_ids))


def forget_conversations(study: StudyFolder, conversation_ids: Sequence[str], user_ids: Sequence[str]) -> pl.DataFrame:
    """Remove their rows, text and people entries, and return the rows. The caller holds the study's lock."""
    sweep(study)
    rows = read_all_rows(study)
    users = _user_hashes(study, rows, user_ids)
    chosen = _chosen(rows, conversation_ids, users)
    tombstones = Tombstones.load(study)
    tombstones.users |= users
    fingerprinter = Fingerprinter(checked_hash_key(study))
    for identity, marks, source_id in chosen.drop_nulls("marks").select("identity", "marks", "source_id").rows():
        tombstones.add_conversation(identity, marks)
        if source_id:
            tombstones.add_conversation(fingerprinter.of_id(source_id), marks)
    tombstones.save(study)
    remove_conversations(study, chosen)
    if (people := read_people(study)).height:
        write_people(study, people.filter(~pl.col("user_hash").is_in(list(users))))
    return chosen


def inbox_files_holding_forgotten(study: StudyFolder) -> list[Path]:
    """Found by reading them again. What cannot be read cannot be searched."""
    tombstones = Tombstones.load(study)
    if not tombstones.users and not tombstones.conversations:
        return []
    hasher = Hasher(study)

    def holds_forgotten(path: Path) -> bool:
        for source, error in unpacked(Source.on_disk(path)):
            with suppress(BadFile):
                entries = () if error else hasher.entries(source, study.settings.reading)
                if any(hasher.is_forgotten(entry, tombstones) for entry in entries):
                    return True
        return False

    return list(filter(holds_forgotten, files_in(study.inbox)))


def _user_hashes(study: StudyFolder, rows: pl.DataFrame, user_ids: Sequence[str]) -> set[str]:
    """With the same people's other ids and addresses, as far as the conversations and the people table link them."""
    key = checked_hash_key(study)
    hashes = {user_hash(key, raw_id) for raw_id in user_ids}
    people = read_people(study)
    linked = rows.select("user_hash", "email_hash").drop_nulls().unique().rows()
    for _ in range(2):
        hashes |= {one for pair in linked if not hashes.isdisjoint(pair) for one in pair}
        hashes |= set(people.filter(pl.col("user_hash").is_in(list(hashes)).any().over("person"))["user_hash"])
    return hashes


def _chosen(rows: pl.DataFrame, conversation_ids: Sequence[str], users: set[str]) -> pl.DataFrame:
    by_user = pl.any_horizontal(pl.col("user_hash", "email_hash").is_in(list(users)))
    return rows.filter(pl.col("conversation_id").is_in(list(conversation_ids)) | by_user)
