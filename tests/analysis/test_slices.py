import numpy as np
import polars as pl
import pytest

from support.evidence import conversation, evidence_of
from support.simulation import published_truth, simulate
from workscope.analysis import slices
from workscope.analysis.disclosure import Disclosure
from workscope.scoring.estimate import Evidence
from workscope.study.settings import Settings

QUICK = Settings(format_version=1, scoring={"replicates": 100})


def parts(evidence, first, minimum=5):
    disclosure = Disclosure(evidence, minimum)
    return [
        slices.Part(evidence.estimate(keep), disclosure.cells(keep), disclosure.users(keep)) for keep in (first, ~first)
    ]


def simulated(edition, size, seed):
    drawn = simulate(published_truth(edition), size, seed)
    return Evidence(drawn.conversations, drawn.matches, edition, QUICK)


@pytest.fixture(scope="module")
def two_kinds():
    """At work 80 of 100 code and 90 succeed; in study 20 of 100 code and 50 succeed. Two more are personal."""
    rows = [
        conversation({"code" if n < coding else "write": 3}, use=use, completion="full" if n >= failing else "none")
        for use, coding, failing, size in (("work", 80, 10, 100), ("study", 20, 50, 100), ("personal", 2, 0, 2))
        for n in range(size)
    ]
    return evidence_of(rows, replicates=400)


def test_rates_and_shares_per_value_leave_out_the_small(two_kinds):
    values, disclosure = ["personal", "study", "work"], Disclosure(two_kinds, 5)
    group = slices.group_numbers(two_kinds.conversations, pl.col("use"), values)
    rates = slices.rates_by(disclosure, two_kinds.overall.draws, group, values)
    assert rates.select("value", "conversations", "completion", "feedback").rows() == [
        ("study", 100, 0.5, None),
        ("work", 100, 0.9, None),
    ]
    assert rates["completion_high"][0] == pytest.approx(0.598, abs=0.02)
    assert slices.shares_by(disclosure, group, values, ["code"])["share"].to_list() == [None, 0.2, 0.8]


def test_a_real_difference_is_found_with_its_interval(two_kinds):
    work, study = (two_kinds.where(pl.col("use") == use) for use in ("work", "study"))
    rates = slices.rate_differences(Disclosure(two_kinds, 5), two_kinds.overall.draws, work, study)
    completion = rates.row(0, named=True)
    assert (completion["difference"], completion["beyond_chance"]) == (pytest.approx(0.4), True)
    assert completion["difference_low"] == pytest.approx(0.4 - 1.984 * (0.7 * 0.3 * 0.02) ** 0.5, abs=0.005)
    assert "feedback" not in rates["measure"]

    first, second = parts(two_kinds, work)
    code = slices.share_differences(first, second).filter(iwa_id="code").row(0, named=True)
    assert (code["difference"], code["beyond_chance"]) == (pytest.approx(0.8 - 22 / 102), True)


def test_a_difference_is_blank_where_either_share_is_hidden(two_kinds):
    first, second = parts(two_kinds, two_kinds.where(pl.col("use") == "work"), minimum=21)
    write = slices.share_differences(first, second).filter(iwa_id="write").drop("side", "iwa_id").row(0, named=True)
    assert {key for key, value in write.items() if value is not None} == {"second"}


def test_scores_at_equal_size_find_a_real_difference():
    rows = [conversation({"lift" if n % 2 else "write": 3}, user_number=n) for n in range(40)]
    rows += [conversation({"write": 3}, user_number=n, use="study") for n in range(40, 440)]
    evidence = evidence_of(rows, replicates=20)
    scores = slices.equal_size_scores(*parts(evidence, evidence.where(pl.col("use") == "work")))
    assert scores.select("title", "conversations", "difference").row(0) == ("Transport", 20, pytest.approx(0.5))
    assert scores.filter("beyond_chance")["title"].sort().to_list() == ["Computing", "Transport"]


def test_random_halves_differ_no_more_than_chance(official_edition):
    evidence, alarms, missed = simulated(official_edition, 4000, 0), 0, []
    users = evidence.conversations["user_number"].to_numpy()
    for seed in range(12):
        half = (np.random.default_rng(seed).random(users.max() + 1) < 0.5)[users]
        a, b = parts(evidence, half)
        rates = slices.rate_differences(Disclosure(evidence, 5), a.estimate.draws, half, ~half)
        for table in (slices.share_differences(a, b), rates, slices.equal_size_scores(a, b)):
            alarms += table["beyond_chance"].any()
            missed += (table["difference_low"] * table["difference_high"] > 0).drop_nulls().to_list()
    assert alarms <= 4  # Of 36 tables, each allowed one chance in 20.
    assert 0.005 < np.mean(missed) < 0.07


def test_a_small_slice_scores_lower_only_until_the_sizes_are_equal(official_edition):
    evidence = simulated(official_edition, 10_000, 1)
    small, large = parts(evidence, evidence.where(pl.col("user_number") < 20))
    plain_gap = small.estimate.scores.mean() - large.estimate.scores.mean()
    scores = slices.equal_size_scores(small, large)
    assert plain_gap < -0.03
    assert abs(scores["difference"].mean()) < abs(plain_gap) / 2
    assert not scores["beyond_chance"].any()
