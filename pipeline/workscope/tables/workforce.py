"""The tables that a headcount file gives."""

import dataframely as dy

from workscope.tables.columns import choice, fraction


class JobTitles(dy.Schema):
    """One row per department and job of the headcount file, with its occupation. Edit `soc_code` and pass it back."""

    department = dy.String()
    job_title = dy.String(nullable=True)
    headcount = dy.Float64(min=0)
    soc_code = dy.String(nullable=True)
    occupation = dy.String(nullable=True)
    matched_by = choice(("code", "name", "spelling", "meaning", "unmatched"))
    similarity = dy.Float64(nullable=True, description="From 0 to 1, for a match by spelling or meaning.")


class Workforce(dy.Schema):
    """One row per department: how far AI applies to its jobs, and how far it is used."""

    department = dy.String(primary_key=True)
    headcount = dy.Float64(min=0)
    matched_share = fraction()
    score = fraction()
    score_low = fraction()
    score_high = fraction()
    published_score = fraction()
    conversations = dy.Int64(nullable=True, min=0)
    active_users = dy.Int64(nullable=True, min=0)
    users_per_head = dy.Float64(nullable=True, min=0)
    conversations_per_user = dy.Float64(nullable=True, min=0)
    expected_users = dy.Float64(
        nullable=True, description="All active users, shared out by headcount x published score."
    )
    adoption = choice(("lags", "in line", "leads"), nullable=True)
    note = dy.String(nullable=True, description="Why a figure is blank.")
