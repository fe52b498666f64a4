import json

import pytest

from support.scripted_models import value_of
from workscope.errors import UserError
from workscope.probes.attempts import answer_by_rule
from workscope.probes.scorers import SCORERS
from workscope.probes.tasks import DEFAULT_TASKS, Task, read_tasks

SHARDS = [{"shard_id": 2, "shard": "A café has 4."}, {"shard_id": 1, "shard": "How many?"}]
TASK = {"task_id": "cups", "task": "math", "question": "A café has 4. How many?", "answer": "#### 4", "shards": SHARDS}


@pytest.mark.parametrize(
    ("reply", "expected", "verdict"),
    [
        ("3 * 400 = 1200\nAnswer: $1,200.00", "1200", True),
        ("So we get \\(\\boxed{1{,}200}\\) in 3 days.", "1,200", True),
        ("In 3 days she earns 1200 dollars. Anything else?", "1200", True),
        ("The answer is -12.", "-12", True),
        ("The answer is -12.", "12", False),
        ("20 - 8 = 12", "12", True),
        ("Answer: 3/4", "0.75", True),
        ("Answer: seven", "7", True),
        ("Answer: 120", "12", False),
        ("First I thought the answer is 12.\nAnswer: 15", "12", False),
        ("If there were 4 a day, that would be 12. How many are there a day?", "12", None),
        ("Please provide the price.", "12", None),
        ("", "12", None),
        ("Answer: **thursday**.", "Thursday", True),
        ("The best day is Thursday.", "Thursday", True),
        ("The best day is not Thursday.", "Thursday", False),
        ("Answer: Thursday or Friday", "Thursday", False),
    ],
)
def test_a_reply_is_right_wrong_or_no_attempt(reply, expected, verdict):
    task = Task("", "", expected, "exact" if expected.isalpha() else "math")
    answer = answer_by_rule(task, "She works for 3 days.", reply)
    assert (None if answer is None else SCORERS[task.scorer].is_right(answer, expected)) is verdict


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"question": None}, "question"),
        ({"answer": "several"}, "answer"),
        ({"answer": True}, "answer"),
        ({"task": "code"}, "task"),
        ({"shards": None}, "shards"),
        ({"shards": "How many?"}, "shards"),
        ({"shards": [SHARDS[0], {"shard_id": 1}]}, "shards[1].shard"),
        ({"shards": [SHARDS[0], SHARDS[0]]}, "shards[1].shard_id"),
    ],
)
def test_an_unreadable_task_is_named_with_its_field(tmp_path, change, field):
    (path := tmp_path / "tasks.json").write_text(json.dumps([TASK, TASK | {"task_id": "mugs"} | change]))
    with pytest.raises(UserError) as raised:
        read_tasks(path)
    assert f"task 'mugs' (number 2), `{field}`" in str(raised.value)


def test_broken_json_is_placed(tmp_path):
    (path := tmp_path / "tasks.json").write_text(json.dumps([TASK], indent=1)[:-30])
    with pytest.raises(UserError, match=r"line \d+, column \d+, near task 'cups'"):
        read_tasks(path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_json_lines_in_any_unicode_with_shards_out_of_order(tmp_path, encoding):
    lines = [json.dumps(task, ensure_ascii=False) for task in (TASK, TASK | {"answer": 4.5})]
    (path := tmp_path / "tasks.jsonl").write_text("\r\n\r\n".join(lines), encoding=encoding)
    assert [(task.task_id, task.expected, task.shards) for task in read_tasks(path)] == [
        ("cups", "4", ("How many?", "A café has 4.")),
        ("cups#2", "4.5", ("How many?", "A café has 4.")),
    ]


def test_the_built_in_answers_follow_from_their_working():
    tasks, records = read_tasks(DEFAULT_TASKS), json.loads(DEFAULT_TASKS.read_bytes())
    assert len(tasks) == 36
    for task, record in zip(tasks, records, strict=True):
        assert task.scorer == "exact" or value_of(record["answer"].splitlines()[0]) == int(task.expected)
