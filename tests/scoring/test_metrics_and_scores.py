import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import rankdata

from support.evidence import conversation, evidence_of
from workscope.scoring.occupations import ranks
from workscope.scoring.tables import activity_table, group_table, occupation_table

# User side: three conversations have a match. Code has 1/2 + 1, write 1/2 and lift 1, out of 3.
STUDY = [
    conversation({"code": 4, "write": 2}, {"code": 3}, feedback="up"),
    conversation({"code": 3}, {"code": 2, "write": 5}, completion="partial", feedback="down"),
    conversation({"lift": 3}, {"write": 3}),
    conversation({}, {"write": 3}, completion="unobservable"),
    conversation({"lift": 5}, {"lift": 5}, status="needs_review", feedback="up"),
    conversation({"code": 0}, {}, completion="none", feedback="up", feedback_only=True),
]


def by(table, *keys):
    return {tuple(row[key] for key in keys) if keys[1:] else row[keys[0]]: row for row in table.to_dicts()}


def test_activity_metrics_follow_the_definitions():
    rows = by(activity_table(evidence_of(STUDY).overall), "side", "iwa_id")
    found = {
        key: [row[name] for name in ("conversations", "share", "completion", "scope", "feedback")]
        for key, row in rows.items()
    }
    assert found == {
        ("user", "code"): pytest.approx([2, 1 / 2, 1 / 2, 1, 2 / 3]),
        ("user", "write"): pytest.approx([1, 1 / 6, 1, 0, 1]),
        ("user", "lift"): pytest.approx([1, 1 / 3, 1, 1, None]),
        ("ai", "code"): pytest.approx([2, 3 / 8, 1 / 2, 1 / 2, 1 / 2]),
        ("ai", "write"): pytest.approx([3, 5 / 8, 1 / 2, 1, 0]),
        ("ai", "lift"): [0, 0, None, None, None],
    }


def test_scores_weigh_the_ai_side_by_nonphysical_tasks_over_all_tasks():
    # Values: user code 1/2, write 0, lift 1; AI code 1/4, write 1/2.
    rows = by(occupation_table(evidence_of(STUDY).overall), "title")
    found = {title: [row[name] for name in ("score_user", "score_ai", "score", "rank")] for title, row in rows.items()}
    assert found == {
        "Movers": pytest.approx([1, 0, 1 / 2, 1]),
        "Technicians": pytest.approx([3 / 4, 1 / 16, 13 / 32, 2]),
        "Programmers": pytest.approx([3 / 8, 5 / 16, 11 / 32, 3]),
        "Writers": pytest.approx([0, 1 / 2, 1 / 4, 4]),
    }
    first = by(occupation_table(evidence_of(STUDY, release="first").overall), "title")
    assert first["Technicians"]["score_ai"] == pytest.approx(1 / 8)


def test_an_occupation_averages_rates_over_the_activities_that_have_data():
    rows = by(occupation_table(evidence_of(STUDY).overall), "title")
    assert (rows["Technicians"]["completion_ai"], rows["Technicians"]["coverage_ai"]) == (0.5, 0.5)
    assert rows["Movers"]["completion_ai"] is None


def test_a_share_equal_to_the_threshold_is_not_covered():
    study = [conversation({"code": 3, "write": 3, "lift": 3})] * 3 + [conversation({"write": 3})] * 7
    for threshold, covered in ((0.1, {"write"}), (0.099, {"code", "write", "lift"})):
        assert (
            set(activity_table(evidence_of(study, threshold=threshold).overall).filter("covered")["iwa_id"]) == covered
        )


def test_groups_are_weighted_by_employment():
    computing = by(group_table(evidence_of(STUDY).overall), "level", "code")["major", "15-0000"]
    assert (computing["employment"], computing["score"]) == (400, pytest.approx((3 * 11 / 32 + 13 / 32) / 4))


def test_a_slice_with_no_data_is_blank_and_never_zero():
    evidence = evidence_of(STUDY)
    empty = evidence.estimate(evidence.where(pl.col("use") == "study"))
    assert occupation_table(empty).select("score", "score_low", "rank", "coverage_user").drop_nulls().is_empty()
    assert occupation_table(empty)["score"].null_count() == 4
    assert activity_table(empty)["share"].null_count() == 6


def test_a_filter_gives_what_a_study_of_those_rows_would():
    evidence = evidence_of(STUDY)
    filtered = evidence.estimate(evidence.where(pl.col("completion") == "full"))
    alone = evidence_of([row for row in STUDY if row["completion"] == "full"]).overall
    np.testing.assert_allclose(filtered.scores, alone.scores)


@given(st.lists(st.lists(st.integers(0, 4), min_size=6, max_size=6), min_size=1, max_size=3))
def test_ranks_agree_with_scipy(rows):
    scores = np.array(rows) / 4
    np.testing.assert_array_equal(ranks(scores), rankdata(-scores, method="min", axis=-1))
