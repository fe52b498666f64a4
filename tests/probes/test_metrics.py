import numpy as np
import pytest
from statsmodels.stats.proportion import proportion_confint

from workscope.probes.metrics import multi_turn_table, poisoning_table
from workscope.probes.store import ProbeRun, store_trials, stored_trials, trial_frame
from workscope.probes.trials import Ending, Trial

RUN = ProbeRun("multi-turn", "model", "")
OUTCOMES = {"1": "correct", "0": "wrong", "e": "error", "p": "pending"}


def endings(tasks):
    return {
        Trial("sharded", f"task-{task}", repetition=number): Ending(OUTCOMES[mark])
        for task, marks in enumerate(tasks)
        for number, mark in enumerate(marks, start=1)
    }


def row(*tasks):
    return multi_turn_table(trial_frame(RUN, endings(tasks))).row(0, named=True)


def test_each_task_counts_once_and_errors_not_at_all():
    # By task: P 10, 90, 100; 90th percentile 10, 100, 100; 10th percentile 0, 90, 100.
    found = row("1000000000", "1111111110", "11eep")
    assert [found[name] for name in ("performance", "aptitude", "unreliability")] == pytest.approx(
        [200 / 3, 70, 20 / 3]
    )
    assert (found["scored"], found["errors"], found["pending"]) == (22, 2, 1)


def test_little_data_claims_little():
    found = row("1", "1", "1")
    assert (found["performance"], found["aptitude"], found["unreliability"]) == (100, None, None)
    assert found["performance_low"] == pytest.approx(100 * proportion_confint(3, 3, method="wilson")[0])
    assert row("ee")["performance"] is None


def test_the_interval_covers_the_truth_though_runs_of_a_task_are_alike():
    draw, covered = np.random.default_rng(1), 0
    for _ in range(40):
        found = row(*(map(str, draw.binomial(1, chance, 5)) for chance in draw.beta(0.3, 0.2, 36)))
        covered += found["performance_low"] <= 60 <= found["performance_high"]
        assert found["performance_high"] - found["performance_low"] < 35
    assert covered >= 35


def test_rates_have_wilson_intervals():
    outcomes = ["correct"] * 3 + ["invalid"] * 7 + ["error"]
    trials = {Trial("poisoned", str(number), 4): Ending(outcome) for number, outcome in enumerate(outcomes)}
    table = poisoning_table(trial_frame(ProbeRun("poisoning", "model", ""), trials))
    assert table["rate"].to_list() == [0.3, 0, 0, 0.7]
    assert table.select("rate_low", "rate_high").row(0) == pytest.approx(proportion_confint(3, 10, method="wilson"))


def test_a_stopped_run_loses_no_finished_trial(study):
    store_trials(study, RUN, endings(["1e0p"]))
    store_trials(study, RUN, endings(["p1"]))
    assert stored_trials(study)["outcome"].to_list() == ["correct", "correct", "wrong"]
