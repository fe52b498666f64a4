"""The core tables of a study's results. None holds message text."""

import dataframely as dy

from workscope.tables.columns import choice, fraction
from workscope.tables.vocabulary import COMPLETIONS, FEEDBACKS, SIDES, STATUSES, USES


class Conversations(dy.Schema):
    """One row per conversation. Every further column is a slice."""

    conversation_id = dy.String(primary_key=True)
    source_id = dy.String(nullable=True)
    user_turns = dy.Int32(min=0)
    timestamp = dy.Datetime(time_zone="UTC", nullable=True)
    feedback = choice(FEEDBACKS, nullable=True)
    status = choice(STATUSES)
    completion = choice(COMPLETIONS, nullable=True)
    use = choice(USES, nullable=True)
    status_reason = dy.String(nullable=True, description="Why it is excluded, refused, failed or unreadable.")
    user_number = dy.Int64(nullable=True, description="Tells users apart within one set of results.")
    feedback_only = dy.Bool()
    shortened = dy.Bool(nullable=True)
    labelled_by = dy.String(nullable=True)


class Matches(dy.Schema):
    """One row per labelled conversation, side and activity."""

    conversation_id = dy.String(primary_key=True)
    side = choice(SIDES, primary_key=True)
    iwa_id = dy.String(primary_key=True)
    scope = dy.Int8(min=0, max=5)


class Activities(dy.Schema):
    """One row per side and activity. `_low` and `_high` bound a 95% interval."""

    side = choice(SIDES, primary_key=True)
    iwa_id = dy.String(primary_key=True)
    title = dy.String()
    conversations = dy.Int64(nullable=True, min=0)
    share = fraction()
    completion = fraction()
    scope = fraction()
    feedback = fraction()
    share_low = fraction()
    share_high = fraction()
    completion_low = fraction()
    completion_high = fraction()
    scope_low = fraction()
    scope_high = fraction()
    feedback_low = fraction()
    feedback_high = fraction()
    thumbs = dy.Int64(nullable=True, min=0)
    covered = dy.Bool()
    covered_probability = fraction()
    gwa_id = dy.String()
    gwa_title = dy.String()
    edition = dy.String()


class Occupations(dy.Schema):
    """One row per SOC occupation, best rank first. `_low` and `_high` bound a 95% interval."""

    soc_code = dy.String(primary_key=True)
    title = dy.String()
    score = fraction()
    score_low = fraction()
    score_high = fraction()
    rank = dy.Int32(nullable=True, min=1)
    rank_low = dy.Int32(nullable=True, min=1)
    rank_high = dy.Int32(nullable=True, min=1)
    score_user = fraction()
    score_ai = fraction()
    coverage_user = fraction()
    coverage_ai = fraction()
    employment = dy.Int64(nullable=True)
    mean_wage = dy.Float64(nullable=True)
    education = dy.String(nullable=True)
    score_user_low = fraction()
    score_user_high = fraction()
    score_ai_low = fraction()
    score_ai_high = fraction()
    completion_user = fraction()
    completion_ai = fraction()
    scope_user = fraction()
    scope_ai = fraction()
    feedback_user = fraction()
    feedback_ai = fraction()
    minor_code = dy.String()
    major_code = dy.String()
    major_title = dy.String()
    edition = dy.String()


class Groups(dy.Schema):
    """One row per SOC major or minor group, weighted by employment."""

    level = choice(("major", "minor"), primary_key=True)
    code = dy.String(primary_key=True)
    title = dy.String(nullable=True)
    occupations = dy.Int64(min=1)
    employment = dy.Int64()
    score = fraction()
    score_low = fraction()
    score_high = fraction()
    score_user = fraction()
    score_ai = fraction()
    coverage_user = fraction()
    coverage_ai = fraction()
    edition = dy.String()


def slice_names(columns: list[str]) -> list[str]:
    """The slices among the columns of a published `conversations` table."""
    return [name for name in columns if name not in Conversations.column_names()]
