"""Ratings: a row per conversation and rater with `user`, `ai`, `completion` and `use`, null where not answered."""

import polars as pl

from workscope.scoring.estimate import Evidence
from workscope.tables.validation import CORRECTION, LABELLER, GivenLabels
from workscope.tables.vocabulary import SIDES

LABELLED_BY_LABELLER = (pl.col("status") == "labelled") & pl.col("labelled_by").ne_missing(CORRECTION)


def labeller_ratings(conversations: pl.DataFrame, matches: pl.DataFrame) -> pl.DataFrame:
    """From `conversation_id, completion, use` and the matches of those conversations."""
    ratings = conversations.with_columns(annotator=pl.lit(LABELLER))
    matches = matches.join(conversations, on="conversation_id", how="semi")
    for side in SIDES:
        listed = matches.filter(side=side).group_by("conversation_id").agg(pl.struct("iwa_id", "scope").alias(side))
        ratings = ratings.join(listed, on="conversation_id", how="left", maintain_order="left")
        ratings = ratings.with_columns(pl.col(side).fill_null([]))
    return ratings


def comparable(evidence: Evidence, answers: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The annotators' ratings, with `bucket` and `user_turns`, and the labeller's, where both have answered."""
    shared = (
        evidence.conversations.with_columns(bucket=evidence.observations.bucket)
        .filter(LABELLED_BY_LABELLER)
        .join(answers, on="conversation_id", how="semi")
    )
    given = answers.join(shared.select("conversation_id", "bucket", "user_turns"), on="conversation_id")
    return given, labeller_ratings(shared.select("conversation_id", "completion", "use"), evidence.matches)


def match_rows(ratings: pl.DataFrame, side: str, *keys: str) -> pl.DataFrame:
    """One row per match in the column `side`: the `keys`, `iwa_id` and `scope`."""
    return ratings.filter(pl.col(side).list.len() > 0).select(*keys, side).explode(side).unnest(side)


def as_label_file(answers: pl.DataFrame) -> pl.DataFrame:
    who = ["conversation_id", "annotator", "kind"]
    parts = [answers.filter(pl.any_horizontal(pl.col("completion", "use").is_not_null())).drop(SIDES)]
    for side in SIDES:
        unmatched = answers.filter(pl.col(side).list.len() == 0).select(who)
        parts += [part.with_columns(side=pl.lit(side)) for part in (match_rows(answers, side, *who), unmatched)]
    table = pl.concat([GivenLabels.create_empty(), *parts], how="diagonal").select(GivenLabels.column_names())
    return table.sort("annotator", "conversation_id", "side", "iwa_id")
