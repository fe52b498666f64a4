"""What probes store and publish. `_low` and `_high` bound a 95% interval, and a blank means no data."""

import dataframely as dy

from workscope.tables.columns import choice, fraction

MULTI_TURN_CONDITIONS = ("full", "concat", "sharded", "recap", "snowball")
POISONING_CONDITIONS = ("zero_shot", "correct", "poisoned", "poisoned_told")
POISONING_OUTCOMES = ("correct", "unused_digit", "too_many_digits", "invalid")
STRESSES = ("repeat", "spread", "long_start", "long_middle", "false_success", "instruction")
LABEL_CHANGES = ("activities", "most_activities", "completion", "to_full", "use", "status")
WAS_FULL = "was_full"  # In a trial's detail: its twin was already labelled full, so it is outside `to_full`.
UNSCORED = ("error", "pending")


def _points(description: str | None = None) -> dy.Float64:
    return dy.Float64(nullable=True, min=-100, max=100, description=description)


class _OfARun(dy.Schema):
    probe_run = dy.String(primary_key=True, description="One model under one setup. Repeating a command adds to it.")
    model = dy.String()
    setup = dy.String()


class ProbeTrials(_OfARun):
    """One row per conversation of a probe, without its text."""

    probe = choice(("multi-turn", "poisoning", "labeller"), primary_key=True)
    condition = dy.String(primary_key=True)
    item = dy.String(primary_key=True, description="The task's id, the puzzle's digits or the sample conversation.")
    history = dy.Int32(primary_key=True, min=0, description="N, the earlier puzzles; 0 in the other probes.")
    repetition = dy.Int32(primary_key=True, min=1)
    outcome = choice((*POISONING_OUTCOMES, "wrong", "no_answer", "unchanged", "changed", *UNSCORED))
    detail = dy.String(nullable=True, description="The kind of error, or the parts of the label that changed.")
    user_turns = dy.Int32(min=0)
    cut_off = dy.Bool(description="A reply reached the token limit, and was judged as it stood.")


class StoredTrials(ProbeTrials):
    """The same with the transcript, as kept in store/probes."""

    messages = dy.List(dy.Struct({"role": dy.String(), "content": dy.String()}))


class _Counted(_OfARun):
    scored = dy.Int64(min=0, description="The conversations behind the figures.")
    errors = dy.Int64(min=0, description="Lost to the endpoint or the labeller, and in no figure.")
    pending = dy.Int64(min=0, description="Left by a run that stopped early.")
    cut_off = dy.Int64(min=0, description="Scored, though a reply reached the token limit.")


class MultiTurn(_Counted):
    """One row per probe run and condition: performance, aptitude and unreliability, from 0 to 100."""

    condition = choice(MULTI_TURN_CONDITIONS, primary_key=True)
    tasks = dy.Int64(min=0)
    performance = _points("P: a task's mean score, averaged over tasks.")
    performance_low = _points()
    performance_high = _points()
    aptitude = _points("A task's 90th percentile, averaged over tasks.")
    aptitude_low = _points()
    aptitude_high = _points()
    unreliability = _points("A task's 90th minus its 10th percentile, averaged over tasks.")
    unreliability_low = _points()
    unreliability_high = _points()
    change = _points("P minus FULL's, on the tasks that both have.")
    change_low = _points()
    change_high = _points()


class Poisoning(_Counted):
    """One row per probe run, condition, length of history and outcome: that outcome's rate."""

    condition = choice(POISONING_CONDITIONS, primary_key=True)
    history = dy.Int32(primary_key=True, min=0, description="N, the number of earlier puzzles.")
    outcome = choice(POISONING_OUTCOMES, primary_key=True)
    rate = fraction()
    rate_low = fraction()
    rate_high = fraction()


class LabelChanges(_Counted):
    """One row per probe run, stress and part of the label: how often the stress changed it."""

    condition = choice(STRESSES, primary_key=True)
    change = choice(LABEL_CHANGES, primary_key=True)
    rate = fraction()
    rate_low = fraction()
    rate_high = fraction()


PROBE_TABLES: dict[str, type[dy.Schema]] = {
    "probe_multi_turn": MultiTurn,
    "probe_poisoning": Poisoning,
    "probe_labeller": LabelChanges,
    "probe_trials": ProbeTrials,
}
