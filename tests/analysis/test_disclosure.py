import numpy as np
import polars as pl

from support.evidence import conversation, evidence_of
from support.simulation import published_truth, simulate
from workscope.analysis.contributions import contributions
from workscope.analysis.disclosure import Disclosure, hide_activities, hide_contributions, hide_departments
from workscope.scoring.tables import activity_table


def writers_and_one_coder():
    """Three users write, and two of them give thumbs. A fourth codes, ten times over."""
    writers = [conversation({"write": 3}, user_number=n, feedback="up" if n < 2 else None) for n in range(3)]
    evidence = evidence_of([*writers, *[conversation({"code": 3}, user_number=9)] * 10], replicates=20)
    return evidence, Disclosure(evidence, 3).cells(np.ones(13, bool))


def test_users_are_counted_once_and_unknown_ones_by_conversation():
    uncounted = [conversation(user_number=2, status="failed"), conversation(user_number=3, feedback_only=True)]
    disclosure = Disclosure(evidence_of([*[conversation(user_number=1)] * 4, *[conversation()] * 2, *uncounted]), 3)
    assert disclosure.users() == 3
    assert disclosure.allows(np.arange(8) >= 3)
    assert not disclosure.allows(np.arange(8) >= 4)


def test_a_value_is_named_only_with_enough_users():
    rows = [*(conversation(user_number=n) for n in range(3)), *[conversation(user_number=7, use="study")] * 9]
    assert Disclosure(evidence_of(rows), 3).shown_values(pl.col("use")) == ["work"]


def test_a_busy_user_s_activity_is_hidden_and_the_others_keep_their_share():
    evidence, cells = writers_and_one_coder()
    shown = hide_activities(activity_table(evidence.overall), cells)
    assert shown.select("side", "iwa_id", "share", "completion").rows() == [("user", "write", 3 / 13, 1.0)]
    assert shown.select("feedback", "feedback_low", "feedback_high", "thumbs").row(0) == (None,) * 4


def test_a_hidden_contribution_looks_like_an_absent_one():
    evidence, cells = writers_and_one_coder()
    shown = hide_contributions(contributions(evidence.overall), cells)
    figures = shown.select("soc_code", "iwa_id", "covered_user", "contribution_user", "contribution").rows()
    assert figures[:4] == [
        ("15-0001", "write", True, 0.125, 0.125),
        ("15-0001", "code", None, None, None),
        ("15-0002", "code", None, None, None),
        ("15-0002", "lift", None, None, None),
    ]


def test_a_department_with_few_users_keeps_only_what_its_jobs_say():
    table = pl.DataFrame(
        {"department": ["Big", "Shy", "Tiny"], "headcount": [50, 50, 4], "active_users": [5, 4, 4]}
    ).with_columns(
        score=0.3,
        conversations=99,
        users_per_head=0.1,
        conversations_per_user=9.0,
        expected_users=6.0,
        adoption=pl.lit("lags"),
        note=pl.lit(None, pl.String),
    )
    big, shy = hide_departments(table, 5).to_dicts()
    assert big == table.row(0, named=True)
    assert {key for key, value in shy.items() if value is not None} == {"department", "headcount", "score", "note"}


def test_cells_agree_with_a_plain_count_of_users(official_edition):
    evidence = simulate(published_truth(official_edition), 20_000, 0)
    work = evidence.conversations.filter(use="work").join(evidence.matches, on="conversation_id")
    users = work.group_by("side", "iwa_id").agg(pl.col("user_number").n_unique())
    cells = Disclosure(evidence, 5).cells(evidence.where(pl.col("use") == "work"))
    expected = users.filter(pl.col("user_number") >= 5).select("side", "iwa_id")
    assert set(cells.filter("shown").select("side", "iwa_id").rows()) == set(expected.rows())
