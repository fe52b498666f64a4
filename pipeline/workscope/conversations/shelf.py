"""The study's shards while an import goes on: an index of them, and the newest one, still in memory."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from workscope.conversations.limits import MEGABYTE
from workscope.study.atomic import TEMPORARY_SUFFIX, write_parquet
from workscope.study.folder import StudyFolder
from workscope.study.shards import (
    next_shard_name,
    read_messages,
    read_rows,
    rows_path,
    shard_names,
    text_path,
    write_shard,
)
from workscope.tables.stored import ConversationRows, Messages

SHARD_BYTES = 24 * MEGABYTE
NEXT = ".next"


class Index:
    """From 64-bit keys to shards, at twelve bytes a conversation."""

    def __init__(self) -> None:
        self._keys = np.empty(0, np.uint64)
        self._shards = np.empty(0, np.int32)

    def __len__(self) -> int:
        return len(self._keys)

    def add(self, keys: pl.Series, shard: str) -> None:
        new = np.sort(keys.drop_nulls().to_numpy())
        places = self._keys.searchsorted(new)
        self._keys = np.insert(self._keys, places, new)
        self._shards = np.insert(self._shards, places, int(shard))

    def holds(self, keys: pl.Series) -> NDArray[np.bool_]:
        starts, ends = self._ranges(keys)
        return np.asarray(ends > starts)

    def shards(self, keys: pl.Series) -> list[str]:
        starts, ends = self._ranges(keys.unique())
        found = [self._shards[start:end] for start, end in zip(starts[ends > starts], ends[ends > starts], strict=True)]
        return [f"{number:06d}" for number in np.unique(np.concatenate(found))] if found else []

    def _ranges(self, keys: pl.Series) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        wanted = keys.to_numpy()
        return self._keys.searchsorted(wanted), self._keys.searchsorted(wanted, "right")


class Shelf:
    def __init__(self, study: StudyFolder) -> None:
        self._study = study
        self._open = next_shard_name(study)
        self._rows: pl.DataFrame = ConversationRows.create_empty()
        self._messages: pl.DataFrame = Messages.create_empty()
        self.identities, self.ids = Index(), Index()
        self.slice_columns: set[str] = set()
        for shard in shard_names(study):
            self._index(self.rows(shard), shard)

    def rows(self, shard: str) -> pl.DataFrame:
        return self._rows if shard == self._open else read_rows(self._study, shard)

    def messages(self, shard: str) -> pl.DataFrame:
        return self._messages if shard == self._open else read_messages(self._study, shard)

    def replace(self, shard: str, rows: pl.DataFrame, messages: pl.DataFrame | None) -> None:
        if shard == self._open:
            self._rows, self._messages = rows, self._messages if messages is None else messages
        elif messages is None:
            write_parquet(rows_path(self._study, shard), rows)
        else:
            # Text and rows must change together. Once both wait beside their places, `sweep` can finish the swap.
            write_parquet(text_path(self._study, shard).with_suffix(NEXT), messages)
            write_parquet(rows_path(self._study, shard).with_suffix(NEXT), rows)
            _swap(self._study, shard)

    def append(self, rows: pl.DataFrame, messages: pl.DataFrame) -> None:
        while rows.height:
            room = self._study.settings.reading.shard_size - self._rows.height
            part, rows, text = rows.head(room), rows.slice(room), messages
            if rows.height:
                fits = pl.col("conversation_id").is_in(part["conversation_id"].implode())
                text, messages = messages.filter(fits), messages.filter(~fits)
            self._index(part, self._open)
            self._rows = pl.concat([self._rows, part], how="diagonal")
            self._messages = pl.concat([self._messages, text])
            if part.height == room or self._messages.estimated_size() >= SHARD_BYTES:
                self.close()

    def close(self) -> None:
        """Write the open shard. No later import adds to it."""
        if self._rows.height:
            write_shard(self._study, self._open, self._rows, self._messages)
            self._open = f"{int(self._open) + 1:06d}"
            self._rows, self._messages = ConversationRows.create_empty(), Messages.create_empty()

    def _index(self, rows: pl.DataFrame, shard: str) -> None:
        self.identities.add(rows["identity"], shard)
        self.ids.add(rows["conversation_id"].hash(), shard)
        self.slice_columns.update(name for name in rows.columns if ":" in name)


def _swap(study: StudyFolder, shard: str) -> None:
    for path in (text_path(study, shard), rows_path(study, shard)):
        if path.with_suffix(NEXT).exists():
            path.with_suffix(NEXT).replace(path)


def sweep(study: StudyFolder) -> None:
    """Finish or remove what a killed import left half written."""
    for path in rows_path(study, "").parent.glob(f"*{NEXT}"):
        _swap(study, path.stem)
    shards = set(shard_names(study))
    for folder in (rows_path(study, "").parent, text_path(study, "").parent):
        for path in folder.glob("*"):
            if path.name.endswith((TEMPORARY_SUFFIX, NEXT)) or (path.suffix == ".parquet" and path.stem not in shards):
                path.unlink()
