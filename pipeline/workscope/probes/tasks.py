"""Tasks in the schema of Laban et al.: `task_id`, `question`, `answer`, `shards` and `task`."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from pathlib import Path
from typing import Any

from workscope.errors import UserError
from workscope.probes.dialogue import seeded
from workscope.probes.scorers import SCORERS, as_number
from workscope.progress import notice

DEFAULT_TASKS = Path(__file__).with_name("default_tasks.json")
# The paper's other kinds need a test runner, a database or a graded judge.
_UNSCORABLE = ("code", "database", "actions", "data2text", "summary", "translation")


@dataclass(frozen=True)
class Task:
    task_id: str
    question: str
    expected: str
    scorer: str
    shards: tuple[str, ...] = ()
    """The first states the intent."""

    def record(self) -> dict[str, Any]:
        shards = [{"shard_id": number, "shard": shard} for number, shard in enumerate(self.shards, start=1)]
        return {
            "task_id": self.task_id,
            "task": self.scorer,
            "question": self.question,
            "answer": self.expected,
            "shards": shards,
        }


class _BadField(Exception):
    """The field, and what is wrong with it."""


def read_tasks(path: Path, *, sharded: bool = True) -> list[Task]:
    """A JSON array or JSON Lines. Without `sharded`, shards are neither needed nor read."""
    tasks = []
    for position, record in enumerate(_records(path), start=1):
        if not isinstance(record, dict):
            raise UserError(f"{path}: task number {position} is not an object with `question`, `answer` and `shards`.")
        try:
            tasks.append(_task(record, position, sharded))
        except _BadField as fault:
            name = f"{record['task_id']!r} (number {position})" if record.get("task_id") else f"number {position}"
            raise UserError(f"{path}: in task {name}, `{fault.args[0]}` {fault.args[1]}.") from None
    if not tasks:
        raise UserError(f"{path} holds no tasks. Each needs `question`, `answer` and `shards`.")
    return _distinct(tasks, path)


def draw_tasks(tasks: Sequence[Task], limit: int | None, seed: int) -> list[Task]:
    """In a seeded random order, so that a larger limit keeps the tasks of a smaller one."""
    return sorted(tasks, key=lambda task: seeded(seed, task.task_id))[:limit]


def _records(path: Path) -> list[Any]:
    content = path.read_bytes()
    try:
        text = content.decode(json.detect_encoding(content))
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise UserError(f"{path} is not text in UTF-8 (line {line}). Save it as JSON in UTF-8.") from None
    decoder, values, position = json.JSONDecoder(parse_float=lambda number: f"{Decimal(number):f}"[:99]), [], 0
    try:
        while start := re.compile(r"\S").search(text, position):
            value, position = decoder.raw_decode(text, start.start())
            values += value if isinstance(value, list) else [value]
    except json.JSONDecodeError as error:
        ids = re.findall(r'"task_id"\s*:\s*"([^"\n]+)"', text[: error.pos])
        near = f", near task {ids[-1]!r}" if ids else ""
        raise UserError(
            f"{path} is not valid JSON at line {error.lineno}, column {error.colno}{near}: {error.msg}. "
            "Tasks are a JSON array, or one object a line."
        ) from None
    except (ValueError, RecursionError):
        raise UserError(f"{path} is nested too deeply or holds an endless number. Check that it holds tasks.") from None
    return values


def _task(record: dict[str, Any], position: int, sharded: bool) -> Task:
    task_id = f"task-{position}" if record.get("task_id") is None else _text(record["task_id"], "task_id")
    kind = "" if record.get("task") is None else _text(record["task"], "task").lower()
    if kind in _UNSCORABLE:
        raise _BadField("task", f"is {kind!r}, which has no scorer here. Use tasks with a numeric or an exact answer")
    question = _text(record.get("question"), "question")
    expected = _text(_text(record.get("answer"), "answer").rpartition("####")[2], "answer")
    is_number = as_number(expected) is not None
    if kind == "math" and not is_number:
        raise _BadField("answer", 'is not a number such as 1250.5, alone or after ####. For text, set "task": "exact"')
    scorer = kind if kind in SCORERS else "math" if is_number else "exact"
    return Task(task_id, question, expected, scorer, _shards(record.get("shards")) if sharded else ())


def _shards(shards: Any) -> tuple[str, ...]:
    if shards is None:
        raise _BadField("shards", "is missing. Add it, or let `workscope probe shard` cut the question")
    by_id = {}
    for position, shard in enumerate(shards if isinstance(shards, list) else []):
        entry = shard if isinstance(shard, dict) else {"shard": shard}
        number = str(entry.get("shard_id", position + 1)).strip().removesuffix(".0")
        if not re.fullmatch(r"[0-9]{1,9}", number) or int(number) in by_id:
            raise _BadField(f"shards[{position}].shard_id", "must be a whole number that no other shard of it has")
        if entry.get("shard") != "":  # Published sets pad short tasks with empty shards.
            by_id[int(number)] = _text(entry.get("shard"), f"shards[{position}].shard")
    if len(by_id) < 2:
        raise _BadField("shards", 'must list at least two, each as {"shard_id": 1, "shard": "..."}')
    return tuple(text for _, text in sorted(by_id.items()))


def _text(value: Any, field: str) -> str:
    if type(value) not in (str, int):
        raise _BadField(field, "is missing. Add it" if value is None else "must be text or a number")
    if not (text := str(value).strip()):
        raise _BadField(field, "is empty. Fill it in")
    return text.encode(errors="replace").decode()


def _distinct(tasks: list[Task], path: Path) -> list[Task]:
    unique = list(dict.fromkeys(tasks))
    seen: Counter[str] = Counter()
    renamed = []
    for task in unique:
        name = task.task_id
        while name in seen:
            seen[task.task_id] += 1
            name = f"{task.task_id}#{seen[task.task_id]}"
        seen[name] += 1
        renamed.append(replace(task, task_id=name))
    if repeats := len(tasks) - len(unique):
        notice(f"{path.name}: tasks that repeat an earlier one exactly are left out ({repeats:,}).")
    if clashes := sum(task != original for task, original in zip(renamed, unique, strict=True)):
        notice(f"{path.name}: tasks with the task_id of a different one get a suffix such as #2 ({clashes:,}).")
    return renamed
