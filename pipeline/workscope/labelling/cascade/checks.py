"""The record of held-out answers, and how much of the work it lets the local model take."""

import uuid
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl

from workscope.labelling.labeller import Match
from workscope.study.atomic import read_parquet, write_parquet
from workscope.tables.cascade import CascadeChecks

CELLS = 2 * 332
FEWEST_CHECKS = 30
RECENT_CHECKS = 1000


def match_names(matches: Sequence[Match]) -> list[str]:
    return [f"{match.side} {match.iwa_id}" for match in matches]


def store_checks(label_set_folder: Path, checks: pl.DataFrame) -> None:
    """A file of its own, so that workers on several machines never write the same one."""
    write_parquet(label_set_folder / "checks" / f"{uuid.uuid4().hex}.parquet", checks)


def read_checks(label_set_folder: Path) -> pl.DataFrame:
    """Oldest first, and only the last for a conversation that was checked twice."""
    frames = map(read_parquet, (label_set_folder / "checks").glob("[0-9a-f]*.parquet"))
    checks = pl.concat([CascadeChecks.create_empty(), *frames]).sort("checked_at", "conversation_id")
    return checks.unique("conversation_id", keep="last", maintain_order=True)


def least_confidence(checks: pl.DataFrame, target: float) -> float:
    """The lowest confidence above which recent checks reach the target kappa; infinite if there is none.

    A check that had one chance in ten of being made stands for ten conversations.
    """
    weight = 1 / pl.col("chance")
    totals = (
        checks.tail(RECENT_CHECKS)
        .sort("confidence", descending=True)
        .select(
            "confidence",
            cells=(weight * CELLS).cum_sum(),
            local=(weight * pl.col("local").list.len()).cum_sum(),
            teacher=(weight * pl.col("teacher").list.len()).cum_sum(),
            both=(weight * pl.col("local").list.set_intersection("teacher").list.len()).cum_sum(),
        )
    )
    by_chance = pl.col("local") * pl.col("teacher") / pl.col("cells")
    kappa = ((pl.col("both") - by_chance) / ((pl.col("local") + pl.col("teacher")) / 2 - by_chance)).fill_nan(0)
    reached = totals.slice(FEWEST_CHECKS - 1).filter(kappa >= target)
    return float(reached["confidence"][-1]) if reached.height else np.inf
