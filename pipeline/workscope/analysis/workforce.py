"""Applicability and adoption by department."""

import numpy as np
import polars as pl

from workscope.scoring.counts import Mask
from workscope.scoring.estimate import Estimate, Evidence
from workscope.scoring.intervals import wilson_interval
from workscope.scoring.metrics import ratio
from workscope.scoring.tables import as_series, bootstrapped
from workscope.tables.columns import conform
from workscope.tables.workforce import Workforce
from workscope.workforce.headcount import EVERYONE
from workscope_reference.edition import INSTALL_COMMAND

_KEY = pl.col("department").str.to_lowercase().str.replace_all(r"\s+", " ").str.strip_chars().alias("key")


def workforce_table(
    jobs: pl.DataFrame, evidence: Evidence, estimate: Estimate, keep: Mask | None = None
) -> pl.DataFrame:
    """`jobs` is the `job_titles` table, and `estimate` that of the conversations that `keep` marks."""
    if jobs.is_empty():
        return Workforce.create_empty()
    conversations = evidence.conversations if keep is None else evidence.conversations.filter(keep)
    if set(jobs["department"]) == {EVERYONE}:
        conversations = conversations.with_columns(department=pl.lit(EVERYONE))
    table = _with_adoption(_with_use(_applicability(jobs.with_columns(_KEY), estimate), conversations))
    notes = {
        "No conversation names this department. Check its spelling, or add departments with --people.": "conversations",
        "The conversations do not say who the users are.": "active_users",
        "None of its jobs is matched to an occupation, or no conversation is labelled.": "score",
        f"Lagging use is judged against the published scores. Run `{INSTALL_COMMAND}` to get them.": "published_score",
    }
    note = pl.coalesce(pl.when(pl.col(column).is_null()).then(pl.lit(text)) for text, column in notes.items())
    table = table.with_columns(note=note).select(Workforce.column_names())
    return conform(table, Workforce).sort("score", "department", descending=[True, False], nulls_last=True)


def _applicability(jobs: pl.DataFrame, estimate: Estimate) -> pl.DataFrame:
    occupations = estimate.edition.occupations.select("soc_code").with_row_index("occupation_index")
    departments = jobs.group_by("key", maintain_order=True).agg(pl.first("department"), pl.sum("headcount"))
    cells = jobs.join(occupations, on="soc_code").join(
        departments.select("key").with_row_index("department_index"), on="key"
    )
    heads = np.zeros((occupations.height, departments.height))
    np.add.at(
        heads,
        (cells["occupation_index"].to_numpy(), cells["department_index"].to_numpy()),
        cells["headcount"].to_numpy(),
    )
    mean = ratio(heads, heads.sum(axis=0))
    published = occupations.join(estimate.edition.indices, on="soc_code", how="left", maintain_order="left")[
        "microsoft"
    ]
    columns = bootstrapped("score", estimate.scores @ mean, estimate.replicate_scores @ mean) | {
        "matched_share": ratio(heads.sum(axis=0), departments["headcount"].to_numpy()),
        "published_score": published.to_numpy() @ mean,
    }
    return departments.with_columns(as_series(columns))


def _with_use(departments: pl.DataFrame, conversations: pl.DataFrame) -> pl.DataFrame:
    """Use counts every conversation, labelled or not: a pilot or a cap per user changes nobody's adoption."""
    if "department" not in conversations.columns:
        conversations = conversations.with_columns(department=pl.lit(None, pl.String))
    user = pl.col("user_number").drop_nulls()
    use = (
        conversations.filter(~pl.col("feedback_only"))
        .group_by(_KEY)
        .agg(conversations=pl.len(), active_users=pl.when(user.len() > 0).then(user.n_unique()), attributed=user.len())
    )
    return departments.join(use, on="key", how="left", maintain_order="left").with_columns(
        users_per_head=pl.when(pl.col("headcount") > 0).then(pl.col("active_users") / pl.col("headcount")),
        conversations_per_user=pl.col("attributed") / pl.col("active_users"),
    )


def _with_adoption(table: pl.DataFrame) -> pl.DataFrame:
    """A department lags when its users a head fall short of the expected rate by more than chance (Wilson, 95%)."""
    due = pl.when(pl.col("users_per_head").is_not_null()).then(pl.col("headcount") * pl.col("published_score"))
    expected = (due / due.sum() * pl.col("active_users").filter(due.is_not_null()).sum()).fill_nan(None)
    table = table.with_columns(expected_users=expected.clip(upper_bound="headcount"))
    low, high = wilson_interval(np.minimum(table["users_per_head"].to_numpy(), 1), table["headcount"].to_numpy())
    rate = pl.col("expected_users") / pl.col("headcount")
    adoption = (
        pl.when(rate > pl.col("high"))
        .then(pl.lit("lags"))
        .when(rate < pl.col("low"))
        .then(pl.lit("leads"))
        .when(rate.is_not_null())
        .then(pl.lit("in line"))
    )
    return table.with_columns(as_series({"low": low, "high": high})).with_columns(adoption=adoption)
