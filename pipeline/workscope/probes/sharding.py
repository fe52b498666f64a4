"""Cutting instructions into shards, and keeping those that lose nothing by it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import mean
from typing import Any

from workscope.llm.client import Client
from workscope.probes.dialogue import CallFailed, Dialogue, Helper, hold
from workscope.probes.multi_turn import SHUFFLED, MultiTurnSetup, multi_turn_dialogues
from workscope.probes.tasks import Task
from workscope.probes.trials import Ending, Trial, play
from workscope.progress import progress

FEWEST_SHARDS = 3
SHARE_OF_FULL = 0.8
CHECKS = ("full", "concat", SHUFFLED)
_TEXTS = {"type": "array", "items": {"type": "string"}}


def shard_tasks(
    client: Client, tasks: Sequence[Task], runs: int, setup: MultiTurnSetup
) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
    """The records of the tasks kept, and of those set aside, each of which says why."""
    with progress("Cutting", len(tasks)) as advance:
        ends = hold(client, [_cut(task) for task in tasks], advance)
    client.raise_if_unanswered()
    cut = [task for task in ends.values() if isinstance(task, Task) and len(task.shards) >= FEWEST_SHARDS]
    endings = play(client, multi_turn_dialogues(cut, CHECKS, runs, setup))
    client.raise_if_unanswered()
    kept, set_aside = [], []
    for position, task in enumerate(tasks):
        end = ends[position]
        if isinstance(end, CallFailed):
            set_aside.append({**task.record(), "set_aside": f"a call failed ({end})"})
        elif len(end.shards) < FEWEST_SHARDS:
            set_aside.append({**end.record(), "set_aside": f"fewer than {FEWEST_SHARDS} shards"})
        else:
            scores = {check: _performance(endings, check, task, runs) for check in CHECKS}
            record = {**end.record(), "shards_written_by": client.endpoint.settings.model, "performance": scores}
            if reason := _objection(scores):
                set_aside.append({**record, "set_aside": reason})
            else:
                kept.append(record)
    return kept, set_aside


def _cut(task: Task) -> Dialogue[Task]:
    editor = Helper(None)
    found = yield from editor.ask("segment", {"instruction": task.question}, {"segments": _TEXTS})
    segments = _filled(found["segments"])
    if len(segments) < FEWEST_SHARDS:
        return replace(task, shards=segments)
    given = {"instruction": task.question, "segments": segments}
    reworded = yield from editor.ask("reword", given, {"intent": {"type": "string"}, "details": _TEXTS})
    return replace(task, shards=_filled([reworded["intent"], *reworded["details"]]))


def _filled(texts: Sequence[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(text.strip() for text in texts if text.strip()))


def _performance(endings: Mapping[Trial, Ending], condition: str, task: Task, runs: int) -> float | None:
    outcomes = [endings[Trial(condition, task.task_id, repetition=sample)].outcome for sample in range(1, runs + 1)]
    scores = [100.0 * (outcome == "correct") for outcome in outcomes if outcome != "error"]
    return mean(scores) if scores else None


def _objection(scores: Mapping[str, float | None]) -> str | None:
    known = {check: score for check, score in scores.items() if score is not None}
    if len(known) < len(scores):
        return "the endpoint failed on every run of a check"
    if known["full"] == 0:
        return "the model never solves the whole instruction, so the shards cannot be checked"
    if short := [check for check in CHECKS if known[check] < SHARE_OF_FULL * known["full"] - 1e-9]:
        return f"{' and '.join(short)} below {SHARE_OF_FULL:.0%} of full"
    return None
