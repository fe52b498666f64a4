"""Conversations on disk: numbered shards in order of arrival, the text apart from the text-free rows."""

from pathlib import Path

import polars as pl

from workscope.study.atomic import read_parquet, write_parquet
from workscope.study.folder import StudyFolder
from workscope.tables.stored import ConversationRows, Messages


def rows_path(study: StudyFolder, shard: str) -> Path:
    return study.store / "rows" / f"{shard}.parquet"


def text_path(study: StudyFolder, shard: str) -> Path:
    return study.store / "text" / f"{shard}.parquet"


def shard_names(study: StudyFolder) -> list[str]:
    return sorted(path.stem for path in (study.store / "rows").glob("[0-9]*.parquet"))


def next_shard_name(study: StudyFolder) -> str:
    return f"{max(map(int, shard_names(study)), default=0) + 1:06d}"


def write_shard(study: StudyFolder, shard: str, rows: pl.DataFrame, messages: pl.DataFrame) -> None:
    """A shard exists once its rows do, so they are written last."""
    write_parquet(text_path(study, shard), messages)
    write_parquet(rows_path(study, shard), rows)


def remove_conversations(study: StudyFolder, rows: pl.DataFrame) -> None:
    """`rows` are as from `read_all_rows`."""
    for shard in rows["shard"].unique():
        kept = read_rows(study, shard).join(rows, on="conversation_id", how="anti", maintain_order="left")
        messages = read_messages(study, shard).join(kept, on="conversation_id", how="semi", maintain_order="left")
        write_shard(study, shard, kept, messages)


def read_rows(study: StudyFolder, shard: str) -> pl.DataFrame:
    return read_parquet(rows_path(study, shard))


def read_all_rows(study: StudyFolder) -> pl.DataFrame:
    """Every conversation's row, in order of arrival, with its `shard`."""
    empty = ConversationRows.create_empty().with_columns(shard=pl.lit(None, pl.String))
    frames = (read_rows(study, shard).with_columns(shard=pl.lit(shard)) for shard in shard_names(study))
    return pl.concat([empty, *frames], how="diagonal")


def read_messages(study: StudyFolder, shard: str, columns: list[str] | None = None) -> pl.DataFrame:
    """A shard's messages. Conversations whose text was dropped have none."""
    path = text_path(study, shard)
    return read_parquet(path, columns) if path.exists() else Messages.create_empty().select(columns or pl.all())
