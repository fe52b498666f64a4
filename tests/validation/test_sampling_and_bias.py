import polars as pl
import pytest

from support.annotated import answers_of
from support.biased_labeller import corrected_coverage
from support.evidence import conversation, evidence_of
from workscope.tables.validation import SamplingFrame
from workscope.validation.bias import bias_corrected
from workscope.validation.sampling import extended_frame

NO_FRAME = SamplingFrame.create_empty()


def study_of(size, *more):
    """One conversation in 50 is about lifting, which is near a threshold of 0.02. The labeller calls them all full."""
    rows = [conversation(user={"write" if number % 50 else "lift": 3}) for number in range(size)]
    return evidence_of([*rows, *more], threshold=0.02, replicates=200)


def drawn_from(evidence, size, frame=NO_FRAME, seed=0):
    return extended_frame(frame, evidence, evidence.conversations["conversation_id"], size, seed)


def in_order(frame):
    return frame.drop_nulls("position").sort("position")["conversation_id"].to_list()


def completion_row(evidence, frame, ids, kind="human"):
    """People find that exactly the conversations about lifting failed."""
    answers = [
        {"conversation_id": id, "kind": kind, "completion": "full" if int(id[1:]) % 50 else "none"} for id in ids
    ]
    return bias_corrected(evidence, answers_of(*answers), frame).row(0, named=True)


@pytest.fixture(scope="module")
def evidence():
    return study_of(5000)


def test_a_third_of_the_sample_is_near_the_threshold_and_probabilities_are_recorded(evidence):
    sample = drawn_from(evidence, 150).drop_nulls("position")
    assert sorted(sample.group_by("stratum", "probability").len().rows()) == [
        ("near_threshold", pytest.approx(50 / 100), 50),
        ("other", pytest.approx(100 / 4900), 100),
    ]
    assert sorted(sample["position"]) == list(range(1, 151))
    assert 9 <= sample.filter(pl.col("position") <= 30, stratum="near_threshold").height <= 11


def test_the_sample_is_seeded_and_enlarging_it_keeps_what_was_drawn(evidence):
    frame = drawn_from(evidence, 150)
    assert in_order(drawn_from(evidence, 150, frame)) == in_order(frame) == in_order(drawn_from(evidence, 150))
    assert in_order(drawn_from(evidence, 150, seed=1)) != in_order(frame)
    assert set(in_order(frame)) < set(in_order(drawn_from(evidence, 200, frame)))


def test_only_conversations_that_the_labeller_put_into_the_shares_are_drawn():
    others = [
        conversation(status="needs_review"),
        conversation(labelled_by="correction"),
        conversation(feedback_only=True),
    ]
    assert sorted(in_order(drawn_from(study_of(3, *others), 300))) == ["c00000", "c00001", "c00002"]


def test_the_correction_undoes_the_oversampling_even_when_the_sample_is_half_done(evidence):
    frame = drawn_from(evidence, 240)
    row = completion_row(evidence, frame, in_order(frame)[:120])
    assert (row["raw"], row["corrected"], row["n"]) == pytest.approx((1, 0.98, 120))
    assert row["corrected_low"] < 0.96  # No error was seen among 80 of 4,900, which does not show that there is none.


def test_labels_of_everything_give_the_peoples_own_figures():
    evidence = evidence_of([conversation(user={"code": 4}) for _ in range(8)])
    given = [{"user": {"code": 2, "write": 3}, "completion": "none"}] * 2 + [{"user": {}, "completion": "unobservable"}]
    given += [{"user": {"code": 5}, "completion": "full"}] * 5
    answers = answers_of(*({"conversation_id": f"c{number:05d}", **row} for number, row in enumerate(given)))
    table = bias_corrected(evidence, answers, NO_FRAME)
    assert table["raw"].to_list() == [1, 1, 1, None]
    assert table["corrected"].to_list()[:3] == pytest.approx([5 / 7, 7 / 9, 6 / 7])
    assert "No person has labelled this" in table["note"][3]


def test_it_declines_with_the_reason(evidence):
    frame = drawn_from(evidence, 300)
    ids, first = in_order(frame), evidence.conversations["conversation_id"].head(400)
    for reason, row in (
        ("too small: people have labelled 99", completion_row(evidence, frame, ids[:99])),
        ("not known to be a random sample", completion_row(evidence, NO_FRAME, first)),
        ("not known to be a random sample", completion_row(evidence, frame, first)),
        ("not known to be a random sample", completion_row(evidence, frame, [id for id in ids if id[-1] > "4"])),
        ("No person has labelled this", completion_row(evidence, frame, ids, kind="model")),
        ("drawn from 5,000 of the study's 6,000", completion_row(study_of(6000), frame, ids)),
    ):
        assert reason in row["note"]
        assert (row["raw"], row["corrected"], row["corrected_low"]) == (1, None, None)


def test_a_sample_extended_to_a_grown_study_corrects_again(evidence):
    grown = study_of(10_000)
    frame = drawn_from(grown, 300, drawn_from(evidence, 300))
    assert 120 < sum(id >= "c05000" for id in in_order(frame)) < 180
    assert completion_row(grown, frame, in_order(frame))["corrected"] == pytest.approx(0.98)


def test_with_a_biased_labeller_corrected_intervals_hold_the_truth_and_raw_ones_do_not(official_edition):
    table = corrected_coverage(official_edition, conversations=10_000, sample=300, trials=10)
    assert table["measure"].to_list() == ["completion", "scope", "share"]
    assert (table["corrected"] * table["intervals"]).sum() / table["intervals"].sum() >= 0.9
    assert table["corrected"].min() >= 0.8
    assert table["raw"].max() < 0.3
    assert table["width"].max() < 0.12


def test_scope_is_not_corrected_by_people_who_gave_no_activity(evidence):
    frame = drawn_from(evidence, 300)
    answers = answers_of(*({"conversation_id": id, "kind": "human", "user": {}} for id in in_order(frame)))
    row = bias_corrected(evidence, answers, frame).filter(measure="scope", side="user").row(0, named=True)
    assert (row["corrected"], row["note"]) == (None, "The people's labels hold no case of this.")
