"""Reducing labelled conversations to sums per bucket of users, side and activity.

Every metric is a ratio of these sums, so a filter is one pass over arrays and a bootstrap replicate is a weighted
sum of buckets.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import polars as pl
from numpy.typing import NDArray

from workscope.tables.vocabulary import MODERATE, SIDES

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Mask = NDArray[np.bool_]

MAX_BUCKETS = 512


class Sum(IntEnum):
    """The first axis of a tally."""

    WEIGHT = 0  # 1/k from a conversation with k matches on that side
    MATCHES = 1
    JUDGED = 2  # completion could be observed
    FULL = 3
    IN_SCOPE = 4
    THUMBS = 5
    THUMBS_UP = 6


@dataclass(frozen=True)
class Observations:
    """A study's labels as arrays. The first group follows the rows of `conversations`, the second the matches."""

    activities: int
    buckets: int
    bucket: Integers
    counted: Mask  # labelled, and not feedback-only
    judged: Mask
    full: Mask
    thumbed: Mask
    thumbed_up: Mask

    match_row: Integers
    match_cell: Integers  # side * activities + activity
    match_weight: Floats
    match_scope: NDArray[np.int8]


@dataclass(frozen=True)
class Tally:
    sums: Floats  # Sum x bucket x side x activity
    conversations: Floats  # counted conversations per bucket, matched or not


def observe(conversations: pl.DataFrame, matches: pl.DataFrame, iwa_ids: Sequence[str], seed: int = 0) -> Observations:
    """Turn the published `conversations` and `matches` tables into arrays, once for any number of filters."""
    labelled = pl.col("status") == "labelled"
    counted = labelled & ~pl.col("feedback_only")
    flags = conversations.select(
        counted=counted,
        judged=counted & (pl.col("completion") != "unobservable"),
        full=counted & (pl.col("completion") == "full"),
        thumbed=labelled & pl.col("feedback").is_not_null(),
        thumbed_up=labelled & (pl.col("feedback") == "up"),
    ).fill_null(False)
    located = matches.join(
        conversations.select("conversation_id", row=pl.int_range(pl.len())),
        on="conversation_id",
        maintain_order="left",
    ).select(
        "row",
        "scope",
        side=pl.col("side").cast(pl.Enum(SIDES)).to_physical().cast(pl.Int64),
        activity=pl.col("iwa_id").cast(pl.Enum(iwa_ids)).to_physical().cast(pl.Int64),
    )
    row, side = located["row"].to_numpy(), located["side"].to_numpy()
    row_and_side = row * len(SIDES) + side
    bucket = _buckets(conversations, seed)
    return Observations(
        activities=len(iwa_ids),
        buckets=int(bucket.max(initial=0)) + 1,
        bucket=bucket,
        **{column.name: column.to_numpy() for column in flags},
        match_row=row,
        match_cell=side * len(iwa_ids) + located["activity"].to_numpy(),
        match_weight=1 / np.bincount(row_and_side)[row_and_side],
        match_scope=located["scope"].cast(pl.Int8).to_numpy(),
    )


def tally(observed: Observations, keep: Mask | None = None, scope_cut: int = MODERATE) -> Tally:
    """Sum the conversations that `keep` marks, or all of them."""
    chosen = slice(None) if keep is None else np.flatnonzero(keep[observed.match_row])
    row = observed.match_row[chosen]
    shape = (observed.buckets, len(SIDES), observed.activities)
    place = observed.bucket[row] * (shape[1] * shape[2]) + observed.match_cell[chosen]
    counted = observed.counted[row]
    values = {
        Sum.WEIGHT: counted * observed.match_weight[chosen],
        Sum.MATCHES: counted,
        Sum.JUDGED: observed.judged[row],
        Sum.FULL: observed.full[row],
        Sum.IN_SCOPE: counted & (observed.match_scope[chosen] >= scope_cut),
        Sum.THUMBS: observed.thumbed[row],
        Sum.THUMBS_UP: observed.thumbed_up[row],
    }
    sums = [np.bincount(place, values[name], minlength=int(np.prod(shape))).reshape(shape) for name in Sum]
    kept = observed.counted if keep is None else observed.counted & keep
    per_bucket = np.bincount(observed.bucket, kept, minlength=observed.buckets)
    return Tally(np.stack(sums).astype(np.float64), per_bucket.astype(np.float64))


def _buckets(conversations: pl.DataFrame, seed: int) -> Integers:
    """Deal the users of labelled conversations into buckets at random, whatever the order of the rows."""
    # A lone user is no sample of users: then the conversations are what varies.
    labelled = pl.col("status") == "labelled"
    clustered = conversations.select(pl.col("user_number").filter(labelled).n_unique()).item() > 1
    place = pl.col("conversation_id").rank("ordinal").cast(pl.Int64)
    by_user = pl.when(pl.col("user_number").is_not_null() & clustered).then(-1 - pl.col("user_number"))
    cluster = conversations.select(pl.when(labelled).then(by_user.otherwise(place)).rank("dense").fill_null(1) - 1)
    index = cluster.to_series().to_numpy()
    dealt = np.random.default_rng(seed).permutation(int(index.max(initial=0)) + 1) % MAX_BUCKETS
    return np.asarray(dealt[index], np.int64)
