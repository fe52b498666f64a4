import numpy as np
import polars as pl
import pytest

from support.evidence import conversation, evidence_of
from support.simulation import published_truth, simulate
from workscope.analysis import completion, indices, sensitivity, sides, wages
from workscope.analysis.contributions import contributions
from workscope_reference.edition import load_edition

# Scores: programmers 7/8, technicians 5/8, writers 1/2, movers 1/2.
STUDY = [
    conversation({"code": 3}, {"code": 3}),
    conversation({"code": 3, "lift": 3}, {"code": 3, "write": 3}, user_turns=4, use="personal"),
    conversation({"lift": 4}, {"write": 3}, user_turns=5),
    conversation(completion="none", user_turns=5),
]


@pytest.fixture(scope="module")
def evidence():
    return evidence_of(STUDY)


def test_work_areas_add_up_shares_beside_the_workforce(evidence):
    # Of 1,000 workers, 400 movers and half of 100 technicians do bodily work.
    body = sides.work_areas(evidence.overall).filter(gwa_id="body")
    assert body.select("share_user", "share_ai", "share_workforce").row(0) == pytest.approx((0.5, 0, 0.45))


def test_the_most_one_sided_activities_come_first(evidence):
    assert sides.activity_sides(evidence.overall).select("iwa_id", "difference").rows() == [
        ("lift", 0.5),
        ("write", -0.5),
        ("code", 0),
    ]


def test_overlap_is_among_conversations_with_a_match(evidence):
    assert sides.overlap(evidence, evidence.overall)["value"].to_list() == pytest.approx([1, 1, 1 / 3, 1 / 3, 4 / 9])


def test_occupations_lean_to_the_side_on_which_they_rank_higher():
    leanings = dict(sides.leanings(evidence_of(STUDY * 50).overall).select("title", "leaning").rows())
    assert (leanings["Movers"], leanings["Writers"]) == ("assistance", "delegation")


def test_an_occupation_that_scores_nothing_on_either_side_does_not_lean():
    # Movers share their 0 with writers for user goals, and with nobody for AI actions.
    leanings = sides.leanings(evidence_of([conversation({"code": 3}, {"code": 3, "write": 3})] * 50).overall)
    assert leanings.filter(title="Movers").select("difference", "leaning").row(0) == (0, "unclear")


def test_contributions_sum_to_the_score(evidence):
    totals = contributions(evidence.overall).group_by("soc_code").agg(pl.sum("contribution")).sort("soc_code")
    assert totals["contribution"].to_list() == pytest.approx([7 / 8, 5 / 8, 1 / 2, 1 / 2])


def test_completion_by_turns_is_blank_with_a_reason_where_there_is_no_data(evidence):
    rows = {row["user_turns"]: row for row in completion.completion_by_turns(evidence, evidence.overall).to_dicts()}
    assert (rows["1"]["completion"], rows["4 to 5"]["completion"]) == pytest.approx((1, 2 / 3))
    assert rows["2"]["completion"] is None
    assert "No conversation" in rows["2"]["note"]


def test_completion_against_thumbs_weighs_activities_by_their_thumbs():
    edition = load_edition("bundled")
    cases = [(4, 4, 3), (10, 5, 6), (8, 2, 1), (5, 1, 3), (20, 15, 18)]  # conversations, full, thumbs up
    study = [
        conversation({iwa_id: 3}, completion="full" if n < full else "none", feedback="up" if n < up else "down")
        for iwa_id, (size, full, up) in zip(edition.activities["iwa_id"], cases, strict=False)
        for n in range(size)
    ]
    size, full, up = np.array(cases).T
    covariance = np.cov(full / size, up / size, aweights=size)
    user, ai = completion.completion_against_feedback(evidence_of(study, edition).overall).to_dicts()
    assert user["r"] == pytest.approx(covariance[0, 1] / np.sqrt(covariance[0, 0] * covariance[1, 1]))
    assert ai["r"] is None
    assert ai["note"]


def test_models_are_least_squares_fits(evidence):
    models = wages.fitted_models(evidence.overall).filter(pl.col("term") != "intercept")
    slopes = {
        (model, weighting): slope for model, weighting, slope in models.select("model", "weighting", "estimate").rows()
    }
    log_wage, scores = np.log([100_000, 50_000, 70_000, 30_000]), [7 / 8, 5 / 8, 1 / 2, 1 / 2]
    assert slopes == pytest.approx(
        {
            ("wage", "none"): np.polyfit(log_wage, scores, 1)[0],
            ("wage", "employment"): np.polyfit(log_wage, scores, 1, w=np.sqrt([3, 1, 2, 4]))[0],
            ("education", "none"): 11 / 16 - 9 / 16,
            ("education", "employment"): 0.725 - 0.525,
        }
    )
    assert (models["estimate_high"] - models["estimate"] > 1.96 * models["robust_error"]).all()


def test_the_bundled_edition_says_how_to_get_education_and_indices():
    edition = load_edition("bundled")
    estimate = evidence_of([conversation({edition.activities["iwa_id"][1]: 3})], edition).overall
    for table in (wages.fitted_models(estimate).filter(model="education"), indices.index_comparison(estimate)):
        assert table["note"].str.contains("workscope reference install").all(ignore_nulls=False)


def test_changes_to_the_method_are_scored_again(evidence):
    means = {
        (row["change"], row["value"]): row["mean_score"]
        for row in sensitivity.sensitivity(evidence, evidence.overall).to_dicts()
    }
    assert means["threshold", "0.0005"] == pytest.approx(2.5 / 4)
    assert means["scope cut", "significant"] == pytest.approx((1 / 4 + 1 / 8) / 4)
    assert means["scope", "left out"] == pytest.approx(2.5 / 4)
    assert means["release", "first"] == pytest.approx((2.5 + 1 / 8) / 4)


def test_the_published_metrics_give_the_known_figures(official_edition):
    truth = published_truth(official_edition)
    compared = {row["index"]: row for row in indices.index_comparison(truth).to_dicts()}
    assert compared["microsoft"]["spearman"] == pytest.approx(1, abs=1e-6)
    assert compared["microsoft"]["baseline_spearman"] == pytest.approx(0.70, abs=0.005)
    assert compared["eloundou"]["r"] == pytest.approx(0.731, abs=0.0005)
    assert indices.index_differences(truth).filter(index="microsoft")["difference"].abs().max() < 0.2
    first = sensitivity.rescored(truth, release="first")
    for threshold, expected in ((0.0001, 0.86), (0.005, 0.84)):
        agreement = sensitivity.ranking_agreement(first, sensitivity.rescored(first, threshold=threshold))
        assert agreement["spearman"] == pytest.approx(expected, abs=0.005)


def test_a_small_study_is_told_to_grow_to_thousands(official_edition):
    table = sensitivity.stability(simulate(published_truth(official_edition), 1000, seed=0).overall)
    assert table["stable"].to_list() == [False] * (table.height - 1) + [True]
    assert 3000 <= table["conversations"][-1] <= 50_000
