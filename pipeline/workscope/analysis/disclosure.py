"""Hiding what rests on too few users. It comes after scoring, and never changes a score.

A cell with nobody in it is hidden like one with too few, or a blank would say that somebody is there.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from workscope.scoring.counts import Integers, Mask
from workscope.scoring.estimate import Evidence
from workscope.scoring.metrics import activity_grid
from workscope.tables.vocabulary import SIDES

SAMPLE_STEP = 50


@dataclass(frozen=True)
class Disclosure:
    """Counts the users behind parts of a study. A conversation with no known user counts as one."""

    evidence: Evidence
    minimum: int

    @cached_property
    def person(self) -> Integers:
        unknown = -1 - pl.int_range(pl.len())
        return np.asarray(
            self.evidence.conversations.select(pl.coalesce("user_number", unknown).cast(pl.Int64)).to_series()
        )

    def users(self, keep: Mask | None = None) -> int:
        """Of the conversations that enter the shares."""
        counted = self.evidence.observations.counted
        return self.users_among(counted if keep is None else counted & keep)

    def users_among(self, among: Mask) -> int:
        return pl.Series(self.person[among]).n_unique()

    def allows(self, keep: Mask) -> bool:
        return self.users(keep) >= self.minimum

    def users_by(self, group: Integers, groups: int, among: Mask) -> Integers:
        """The users in each group, where `group` numbers every conversation from 0."""
        return _distinct(group[among], groups, self.person[among])

    def shown_values(self, column: pl.Expr) -> list[str]:
        """The values of a slice that may be named, in order."""
        frame = self.evidence.conversations.select(value=column).with_columns(person=self.person)
        users = frame.filter(self.evidence.observations.counted).group_by("value").agg(pl.col("person").n_unique())
        return users.filter(pl.col("person") >= self.minimum)["value"].drop_nulls().sort().to_list()

    def cells(self, keep: Mask) -> pl.DataFrame:
        """Per side and activity within `keep`: may its share, its completion and its thumbs be shown?"""
        observed = self.evidence.observations
        bases = {"shown": observed.counted, "completion_shown": observed.judged, "thumbs_shown": observed.thumbed}
        cells, columns = len(SIDES) * observed.activities, []
        for name, base in bases.items():
            unsettled, enough = (base & keep)[observed.match_row], np.zeros(cells, np.bool_)
            # A sample of the matches settles the common activities, which leaves few to count in full.
            for step in (SAMPLE_STEP, 1):
                chosen = np.flatnonzero(unsettled)[::step]
                person = self.person[observed.match_row[chosen]]
                enough |= _distinct(observed.match_cell[chosen], cells, person) >= self.minimum
                unsettled &= ~enough[observed.match_cell]
            columns.append(pl.Series(name, enough))
        return activity_grid(self.evidence.iwa_ids).with_columns(columns)


def hide_activities(activities: pl.DataFrame, cells: pl.DataFrame) -> pl.DataFrame:
    """Drop the rows of small cells, since even their order would tell; blank a rate that few users gave."""
    return (
        activities.join(cells, on=["side", "iwa_id"], maintain_order="left")
        .filter("shown")
        .with_columns(
            pl.when("completion_shown").then(pl.col("^completion(_low|_high)?$")).name.keep(),
            pl.when("thumbs_shown").then(pl.col("^(feedback.*|thumbs)$")).name.keep(),
        )
        .select(activities.columns)
    )


def hide_contributions(contributions: pl.DataFrame, cells: pl.DataFrame) -> pl.DataFrame:
    """Blank each side of a small cell. `contribution` and the order then follow only what is shown."""
    for side in SIDES:
        shown = cells.filter("shown", "completion_shown", side=side)["iwa_id"].to_list()
        parts = pl.col(f"covered_{side}", f"contribution_{side}")
        contributions = contributions.with_columns(pl.when(pl.col("iwa_id").is_in(shown)).then(parts).name.keep())
    parts = pl.col("contribution_user", "contribution_ai")
    total = pl.when(pl.any_horizontal(parts.is_not_null())).then(pl.sum_horizontal(parts))
    return contributions.with_columns(contribution=total).sort(
        "soc_code", "contribution", "work_share", "iwa_id", descending=[False, True, True, False], nulls_last=True
    )


def hide_departments(workforce: pl.DataFrame, minimum: int) -> pl.DataFrame:
    """Drop a department with few heads. One with few users keeps its scores, which come from its jobs alone."""
    enough = pl.coalesce("active_users", "conversations", 0) >= minimum
    use = pl.col(
        "conversations", "active_users", "users_per_head", "conversations_per_user", "expected_users", "adoption"
    )
    few = f"Use is not shown: it has fewer than {minimum} users, or the conversations spell its name differently."
    return workforce.filter(pl.col("headcount") >= minimum).with_columns(
        pl.when(enough).then(use).name.keep(),
        note=pl.when(enough).then("note").otherwise(pl.lit(few)),
    )


def _distinct(group: Integers, groups: int, person: Integers) -> Integers:
    pairs = np.sort(person * groups + group)
    return np.bincount(pairs[np.diff(pairs, prepend=pairs[:1] - 1) != 0] % groups, minlength=groups)
