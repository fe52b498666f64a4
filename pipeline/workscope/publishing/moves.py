"""What moved between two publications by more than its interval."""

import polars as pl

from workscope.study.manifest import Move
from workscope.study.results import Results

MOST_PER_KIND = 5


def moves_between(before: Results | None, after: Results) -> list[Move]:
    if before is None:
        return []
    old, new = before.table("activities"), after.table("activities")
    moves = []
    for side, kind in (("user", "user-goal share"), ("ai", "AI-action share")):
        moves += beyond_interval(kind, old.filter(side=side), new.filter(side=side), "iwa_id", "share")
    # Ranks, not scores: a score's level rises with the sample's size alone.
    return moves + beyond_interval("rank", before.table("occupations"), after.table("occupations"), "soc_code", "rank")


def beyond_interval(kind: str, before: pl.DataFrame, after: pl.DataFrame, key: str, figure: str) -> list[Move]:
    """The largest changes that take a figure out of its earlier interval."""
    earlier = before.select(key, before=figure, low=f"{figure}_low", high=f"{figure}_high")
    moved = (
        after.select(key, "title", after=figure)
        .join(earlier, on=key)
        .filter(~pl.col("after").is_between("low", "high"))
        .sort(-(pl.col("after") - pl.col("before")).abs(), key)
        .head(MOST_PER_KIND)
    )
    return [Move(kind=kind, **row) for row in moved.select("title", "before", "after").iter_rows(named=True)]
