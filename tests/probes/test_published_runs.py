"""Against the 900 conversations that Laban et al. published."""

import gzip
import json
import re
from collections import Counter

import pytest

from workscope.probes.attempts import answer_by_rule, is_attempt
from workscope.probes.metrics import multi_turn_table
from workscope.probes.scorers import SCORERS
from workscope.probes.store import ProbeRun, trial_frame
from workscope.probes.tasks import Task, read_tasks
from workscope.probes.trials import Ending, Trial


@pytest.fixture(scope="module")
def runs(shared):
    with gzip.open(shared / "probes" / "published_math_runs.jsonl.gz") as lines:
        return [json.loads(line) for line in lines]


def recorded(run):
    return bool(run["is_correct"] if run.get("score") is None else run["score"])


def test_the_metrics_give_the_published_means(runs):
    endings = {
        Trial(run["conv_type"], run["task_id"], repetition=number): Ending("correct" if recorded(run) else "wrong")
        for number, run in enumerate(runs, start=1)
    }
    table = multi_turn_table(trial_frame(ProbeRun("multi-turn", "fifteen models", ""), endings))
    assert table["condition"].to_list() == ["full", "concat", "sharded"]
    assert table["performance"].round(1).to_list() == [90.3, 87.7, 62.0]


def test_extraction_and_scoring_agree_with_the_record(shared, runs):
    listed = (shared / "README.md").read_text().partition("ends a `task_id`:")[2]
    answers, outcomes, classes = dict(re.findall(r"(\d+): (\d+)", listed)[:10]), Counter(), Counter()
    for run in runs:
        task, asked, right = Task("", "", answers[re.search(r"\d+$", run["task_id"])[0]], "math"), "", False
        for entry in run["trace"]:
            if entry["role"] == "user":
                asked += f"\n{entry['content']}"
            elif entry["role"] == "assistant":
                reply = entry["content"]
                answer = answer_by_rule(task, asked, reply)
                right |= answer is not None and SCORERS["math"].is_right(answer, task.expected)
            elif entry["role"] == "log" and entry["content"]["type"] == "system-verification":
                classes[is_attempt(reply) == (entry["content"]["response"]["response_type"] == "answer_attempt")] += 1
        outcomes[right, recorded(run)] += 1
    print(f"(ours, recorded): {dict(outcomes)}; same class of reply: {dict(classes)}")
    assert outcomes.total() == 900
    assert outcomes[True, True] + outcomes[False, False] >= 810
    assert classes[True] / classes.total() > 0.8


def test_a_public_task_file_is_read_with_its_repeated_ids_and_empty_shards(shared, capsys):
    path = shared / "probes" / "sharded_gsm8k.json"
    tasks = read_tasks(path)
    assert {task.question for task in tasks} == {task["question"].strip() for task in json.loads(path.read_bytes())}
    assert len({task.task_id for task in tasks}) == len(tasks)
    assert all(all(task.shards) for task in tasks)
    assert "repeat an earlier one" in capsys.readouterr().err
