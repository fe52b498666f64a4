import numpy as np
import pytest
from polars.testing import assert_frame_equal
from statsmodels.stats.proportion import proportion_confint

from support.evidence import conversation, evidence_of
from support.simulation import interval_coverage
from workscope.scoring.intervals import wilson_interval
from workscope.scoring.tables import activity_table, occupation_table


def share_interval(study, iwa_id="code"):
    return (
        activity_table(evidence_of(study).overall)
        .filter(side="user", iwa_id=iwa_id)
        .select("share_low", "share_high")
        .row(0)
    )


@pytest.mark.parametrize(("hits", "size"), [(0, 20), (3, 50), (20, 20)])
def test_wilson_agrees_with_statsmodels(hits, size):
    ours = wilson_interval(np.array(hits / size), np.array(float(size)))
    assert ours == pytest.approx(proportion_confint(hits, size, method="wilson"))


def test_a_common_share_gets_the_binomial_interval():
    study = [conversation({"code": 3})] * 200 + [conversation({"write": 3})] * 200
    assert share_interval(study) == pytest.approx((0.5 - 1.96 * 0.025, 0.5 + 1.96 * 0.025), abs=0.008)


def test_users_who_repeat_themselves_count_as_one_draw_each():
    study = [
        conversation({"code" if user % 2 else "write": 3}, user_number=user) for user in range(25) for _ in range(16)
    ]
    low, high = share_interval(study)
    assert high - low == pytest.approx(2 * 1.96 * 0.1, abs=0.05)


def test_the_conversations_of_a_lone_user_are_resampled():
    low, high = share_interval([conversation({name: 3}, user_number=1) for name in ("code", "write") * 200])
    assert high - low == pytest.approx(2 * 1.96 * 0.025, abs=0.015)


def test_an_unseen_activity_and_a_perfect_rate_keep_some_doubt():
    study = [conversation({"code": 3})] * 5 + [conversation({"write": 3})] * 95
    low, high = share_interval(study, "lift")
    assert (low, high) == (0, pytest.approx(0.037, abs=0.005))
    code = activity_table(evidence_of(study).overall).filter(side="user", iwa_id="code").row(0, named=True)
    assert (code["completion_low"], code["completion_high"]) == pytest.approx((0.566, 1), abs=0.001)


def test_an_activity_seen_once_is_covered_in_about_two_replicates_of_three():
    study = [conversation({"code": 3})] + [conversation({"write": 3})] * 99
    code = activity_table(evidence_of(study).overall).filter(side="user", iwa_id="code")
    assert code["covered_probability"].item() == pytest.approx(1 - 0.99**100, abs=0.05)


def test_one_conversation_has_no_interval():
    assert occupation_table(evidence_of([conversation({"code": 3})]).overall)["score_low"].null_count() == 4


def test_intervals_do_not_depend_on_the_order_of_arrival():
    study = [
        conversation({name: number % 6}, conversation_id=f"id{number}")
        for number, name in enumerate(["code", "write", "lift"] * 9)
    ]
    assert_frame_equal(*(occupation_table(evidence_of(rows).overall) for rows in (study, study[::-1])))


def test_intervals_cover_the_truth_in_samples_of_the_published_metrics(official_edition):
    coverage = interval_coverage(official_edition, conversations=10_000, trials=12)
    assert coverage["shares"] >= 0.9
    assert coverage["scores"] >= 0.9
