"""Storing conversations batch by batch, so that none is lost and none is there twice."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import cache, lru_cache, partial

import polars as pl

from workscope.conversations import limits
from workscope.conversations.files.sources import Source
from workscope.conversations.formats.detection import read_source
from workscope.conversations.frames import NO_FILE, Entry, detail_frame, message_frames
from workscope.conversations.identity import MARK_BYTES, Fingerprinter, user_hash
from workscope.conversations.ledger import Tally
from workscope.conversations.matching import absorb, earlier_self, widen
from workscope.conversations.records import Conversation, Rejection
from workscope.conversations.redaction import Redactor
from workscope.conversations.shelf import Shelf
from workscope.conversations.tombstones import FORGOTTEN, Tombstones, checked_hash_key
from workscope.study.folder import StudyFolder
from workscope.study.settings.intake import Reading
from workscope.tables.stored import SLICE_PREFIX

BATCH_CONVERSATIONS = 5000
BATCH_CHARACTERS = 6_000_000
TOO_MANY_SLICES = f"The study has reached the limit of {limits.SLICES} slices, so further fields were left out."


class Hasher:
    def __init__(self, study: StudyFolder) -> None:
        key = checked_hash_key(study)
        self._fingerprinter = Fingerprinter(key)
        self._user_hash = lru_cache(maxsize=50_000)(partial(user_hash, key))

    def entry(self, conversation: Conversation, feedback_only: bool = False, tally: Tally = NO_FILE) -> Entry:
        email = self._user_hash(conversation.email) if conversation.email else None
        user = self._user_hash(conversation.user) if conversation.user else email
        identity, marks = self._fingerprinter.of(conversation)
        return Entry(conversation, identity, marks, user, email, feedback_only, tally)

    def entries(self, source: Source, settings: Reading) -> Iterator[Entry]:
        return (self.entry(item) for item in read_source(source, settings)[1] if isinstance(item, Conversation))

    def is_forgotten(self, entry: Entry, tombstones: Tombstones) -> bool:
        of, users = entry.conversation, (entry.user_hash, entry.email_hash)
        if of.windowed and tombstones.overlap(self._fingerprinter.of_id(of.source_id or ""), entry.marks):
            return True
        return tombstones.cover(entry.identity, entry.marks, users, in_parts=of.order is not None)


class Store:
    """Takes conversations with `add`. They are all on disk, and their tallies final, after `finish`."""

    def __init__(self, study: StudyFolder) -> None:
        self._study = study
        self._hasher = Hasher(study)
        self._redactor = Redactor(study.settings.privacy.patterns)
        self._tombstones = Tombstones.load(study)
        self._any_forgotten = bool(self._tombstones.users or self._tombstones.conversations)
        self._shelf = Shelf(study)
        self._slices = {column.removeprefix(SLICE_PREFIX) for column in self._shelf.slice_columns}
        self._now = datetime.now(UTC)
        self._batch: list[Entry] = []
        self._characters = 0
        self._forgotten_parts: set[int] = set()

    def add(self, conversation: Conversation, tally: Tally, feedback_only: bool) -> None:
        entry = self._hasher.entry(conversation, feedback_only, tally)
        if self._any_forgotten and self._hasher.is_forgotten(entry, self._tombstones):
            _reject_forgotten(entry)
            if conversation.order is not None and entry.identity not in self._tombstones.conversations:
                # Replies do not name their user, so the other parts are known by this one.
                self._tombstones.add_conversation(entry.identity, entry.marks)
                self._forgotten_parts.add(entry.identity)
            return
        if not self._slices.issuperset(conversation.slices):
            self._admit_slices(conversation, tally)
        self._batch.append(entry)
        self._characters += sum(map(len, conversation.texts))
        if len(self._batch) >= BATCH_CONVERSATIONS or self._characters >= BATCH_CHARACTERS:
            self._store_batch()

    def finish(self) -> None:
        self._store_batch()
        if self._forgotten_parts:
            self._tombstones.save(self._study)
            identities = pl.Series(list(self._forgotten_parts), dtype=pl.UInt64)
            for shard in self._shelf.identities.shards(identities):
                rows = self._shelf.rows(shard).filter(~pl.col("identity").is_in(identities.implode()))
                self._shelf.replace(shard, rows, self._shelf.messages(shard).join(rows, "conversation_id", "semi"))
        self._shelf.close()

    def _admit_slices(self, conversation: Conversation, tally: Tally) -> None:
        for name in list(conversation.slices):
            if len(self._slices) < limits.SLICES or name in (*self._slices, "app"):
                self._slices.add(name)
            else:
                del conversation.slices[name]
                if TOO_MANY_SLICES not in tally.warnings:
                    tally.warnings.append(TOO_MANY_SLICES)

    def _store_batch(self) -> None:
        batch, self._batch, self._characters = self._batch, [], 0
        for entry in batch:
            if entry.identity in self._forgotten_parts:
                _reject_forgotten(entry)
        batch = [entry for entry in batch if entry.identity not in self._forgotten_parts]
        stored = self._stored_relatives(batch)
        families: dict[int, list[Entry]] = defaultdict(list)
        for entry in stored:
            families[entry.identity].append(entry)
        by_id = {entry.conversation_id: entry for entry in stored}
        messages_of = cache(self._shelf.messages)

        def stored_messages(entry: Entry) -> dict[int, tuple[str, str]]:
            messages = messages_of(entry.shard).filter(conversation_id=entry.conversation_id)
            return {place: (role, text) for place, role, text in messages.select("position", "role", "text").rows()}

        new = []
        parts: dict[tuple[int, int], bool] = {}
        for arrival in batch:
            tally, relatives = arrival.tally, families[arrival.identity]
            tally.taken += len(arrival.conversation.positions)
            held = earlier_self(arrival, relatives) if relatives else None
            if held is None and arrival.conversation.windowed:
                namesake = by_id.setdefault(arrival.conversation.source_id, arrival)
                if namesake is not arrival and widen(arrival, namesake, stored_messages):
                    held = namesake
            if held is None:
                relatives.append(arrival)
                new.append(arrival)
                tally.added += 1
                continue
            grown = absorb(held, arrival, stored_messages)
            if arrival.conversation.order is not None:  # A conversation counts once, however many its parts.
                key = (id(tally), held.identity)
                if held.new_this_run or parts.get(key) or (key in parts and not grown):
                    continue
                tally.known -= key in parts
                parts[key] = grown
            tally.grown += grown
            tally.known += not grown

        changed: dict[str, list[Entry]] = defaultdict(list)
        for entry in stored:
            if entry.new_details and entry.shard:
                changed[entry.shard].append(entry)
        for shard, entries in changed.items():
            self._update(shard, entries)
        if new:
            self._append(new)

    def _stored_relatives(self, batch: list[Entry]) -> list[Entry]:
        identities = pl.Series([entry.identity for entry in batch], dtype=pl.UInt64)
        ids = pl.Series([each.conversation.source_id for each in batch if each.conversation.windowed], dtype=pl.String)
        related = pl.col("identity").is_in(identities.implode()) | pl.col("conversation_id").is_in(ids.implode())
        entries = []
        for shard in sorted({*self._shelf.identities.shards(identities), *self._shelf.ids.shards(ids.hash())}):
            rows = self._shelf.rows(shard).filter(related)
            slices = {name: name.removeprefix(SLICE_PREFIX) for name in rows.columns if name.startswith(SLICE_PREFIX)}
            rows = rows.with_columns(pl.col("timestamp").dt.epoch("us"), pl.col("imported_at") == self._now)
            for row in rows.iter_rows(named=True):
                conversation = Conversation(
                    timestamp=row["timestamp"],
                    feedback=row["feedback"],
                    slices={name: row[column] for column, name in slices.items() if row[column] is not None},
                    windowed=len(row["marks"] or "") == MARK_BYTES * row["message_count"],  # Not in parts.
                )
                hashes = (row[name] for name in ("identity", "marks", "user_hash", "email_hash", "feedback_only"))
                entry = Entry(conversation, *hashes)
                entry.shard, entry.conversation_id = shard, row["conversation_id"]
                entry.new_this_run = row["imported_at"]
                entries.append(entry)
        return entries

    def _update(self, shard: str, entries: list[Entry]) -> None:
        rows, messages = self._shelf.rows(shard), None
        details = detail_frame(entries, self._redactor).drop("source_id", "usable_id")
        rows = pl.concat([rows, details.clear()], how="diagonal").update(
            details.with_columns(_ids(entries)), on="conversation_id"
        )
        if grown := [entry for entry in entries if entry.new_text]:
            summary, text = message_frames(grown, self._redactor)
            ids = _ids(grown)
            rows = rows.update(summary.with_columns(ids), on="conversation_id")
            kept = self._shelf.messages(shard).filter(~pl.col("conversation_id").is_in(ids.implode()))
            messages = pl.concat([kept, _named(text, ids)])
        self._shelf.replace(shard, rows, messages)

    def _append(self, entries: list[Entry]) -> None:
        summary, messages = message_frames(entries, self._redactor)
        rows = detail_frame(entries, self._redactor).hstack(summary)
        wished = pl.when("usable_id").then("source_id").otherwise(pl.col("content_hash").str.head(16))
        ids = self._unique(rows.select(conversation_id=wished).to_series())
        rows = rows.drop("usable_id").with_columns(ids, imported_at=self._now)
        self._shelf.append(rows, _named(messages, ids))

    def _unique(self, ids: pl.Series) -> pl.Series:
        """An id that is taken gets the conversation's number in the study as a suffix."""
        index = self._shelf.ids
        numbers = pl.int_range(len(index) + 1, len(index) + 1 + len(ids), eager=True)
        while (taken := ~ids.is_first_distinct() | pl.Series(index.holds(ids.hash()))).any():
            ids = (ids + "~" + numbers.cast(pl.String)).zip_with(taken, ids)
        return ids


def _reject_forgotten(entry: Entry) -> None:
    for position in entry.conversation.positions:
        entry.tally.reject(Rejection(position, FORGOTTEN, unread=False))


def _ids(entries: list[Entry]) -> pl.Series:
    return pl.Series("conversation_id", [entry.conversation_id for entry in entries], pl.String)


def _named(messages: pl.DataFrame, ids: pl.Series) -> pl.DataFrame:
    return messages.select(ids.gather(messages["entry"]), "position", "role", "text")
