"""Joining the population with its labels into the `conversations` and `matches` tables."""

import polars as pl

from workscope.tables.published import Conversations, Matches
from workscope.tables.stored import SLICE_PREFIX


def conversation_table(population: pl.DataFrame, labels: pl.DataFrame) -> pl.DataFrame:
    excluded = pl.col("exclusion").is_not_null()
    status = pl.when(excluded).then(pl.lit("excluded")).otherwise(pl.col("status").fill_null("pending"))
    # Numbered by each user's first conversation, so that results do not depend on the hash key.
    first_of_user = pl.when(pl.col("user_hash").is_not_null()).then(pl.col("conversation_id").min().over("user_hash"))
    slices = sorted(name for name in population.columns if name.startswith(SLICE_PREFIX))
    return (
        population.join(labels.drop("matches", "reason"), on="conversation_id", how="left", maintain_order="left")
        .with_columns(
            pl.when(~excluded).then(pl.col(name)).alias(name)
            for name in ("completion", "use", "shortened", "labelled_by")
        )
        .with_columns(
            status=status, status_reason=pl.coalesce("exclusion", "problem"), user_number=first_of_user.rank("dense")
        )
        .select(
            *Conversations.column_names(), *(pl.col(name).alias(name.removeprefix(SLICE_PREFIX)) for name in slices)
        )
    )


def match_table(conversations: pl.DataFrame, labels: pl.DataFrame) -> pl.DataFrame:
    return (
        conversations.filter(pl.col("status") == "labelled")
        .select("conversation_id")
        .join(labels.select("conversation_id", "matches"), on="conversation_id", maintain_order="left")
        .filter(pl.col("matches").list.len() > 0)
        .explode("matches")
        .unnest("matches")
        .select(Matches.column_names())
    )
