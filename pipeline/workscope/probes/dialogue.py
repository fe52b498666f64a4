"""Holding many conversations at once. Each is a generator that yields a request and is sent its answer."""

import hashlib
import json
from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import dataclass, replace
from importlib.resources import files
from typing import Any, TypeVar

from workscope.llm.client import Client
from workscope.llm.request import Answer, Request

Result = TypeVar("Result")
Dialogue = Generator[Request, Answer, Result]

ACCOUNT = "probes"
HELPER_TRIES = 2
# Few enough that a run which stops early has finished conversations to show, and enough to fill the client.
AT_ONCE = 256


class CallFailed(Exception):
    """No reply to judge, through no fault of the model under test. The argument names the kind."""


def prompt(name: str) -> str:
    return (files("workscope.probes") / "prompts" / f"{name}.txt").read_text(encoding="utf-8").strip()


def seeded(*parts: object) -> int:
    """A number that depends on these values alone: a seed, or a request's sample."""
    return int(hashlib.sha256(repr(parts).encode()).hexdigest()[:12], 16)


def bulleted(lines: Sequence[str]) -> str:
    return "\n".join(f"- {line}" for line in lines)


@dataclass(frozen=True)
class Sampling:
    """How the model under test is asked."""

    temperature: float = 1.0
    max_tokens: int = 1000
    seed: int = 0

    def __str__(self) -> str:
        return f"temperature {self.temperature:g}, {self.max_tokens:,} tokens, seed {self.seed}"

    def ask(self, system: str, messages: Sequence[Mapping[str, str]], *sample: object) -> Dialogue[Answer]:
        answer = yield Request(
            [{"role": "system", "content": system}, *messages],
            ACCOUNT,
            sample=seeded(self.seed, *sample),
            temperature=self.temperature,
            max_tokens=self.max_tokens,
        )
        # A refusal is the model's own reply, and so is the part of one that came before the limit.
        if answer.problem not in (None, "refusal") and not (answer.problem == "cut_off" and answer.text.strip()):
            raise CallFailed(answer.problem)
        return answer


@dataclass(frozen=True)
class Helper:
    """A model that serves the probe, and answers in JSON."""

    model: str | None
    sample: int = 1
    temperature: float = 0.0

    def ask(self, name: str, given: Mapping[str, Any], fields: Mapping[str, Any]) -> Dialogue[dict[str, Any]]:
        schema = {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}
        messages = [
            {"role": "system", "content": prompt(name)},
            {"role": "user", "content": json.dumps(given, ensure_ascii=False)},
        ]
        for attempt in range(HELPER_TRIES):
            answer = yield Request(
                messages,
                ACCOUNT,
                sample=self.sample + attempt,
                schema=schema,
                model=self.model,
                temperature=self.temperature,
                usable=lambda text: _parsed(text, fields) is not None,
            )
            if answer.problem not in (None, "cut_off"):
                raise CallFailed(f"{name}: {answer.problem}")
            if parsed := _parsed(answer.text, fields):
                return parsed
        raise CallFailed(f"{name}: malformed")


def _parsed(text: str, fields: Mapping[str, Any]) -> dict[str, Any] | None:
    try:
        value = json.loads(text)
        json.dumps(value, ensure_ascii=False).encode()
    except (ValueError, RecursionError):
        return None
    fits = isinstance(value, dict) and all(_fits(value.get(name), field) for name, field in fields.items())
    return value if fits else None


def _fits(value: Any, field: Mapping[str, Any]) -> bool:
    if field["type"] == "array":
        return isinstance(value, list) and all(_fits(item, field["items"]) for item in value)
    return isinstance(value, bool if field["type"] == "boolean" else str) and value in field.get("enum", [value])


def hold(
    client: Client,
    dialogues: Sequence[Dialogue[Result]],
    advance: Callable[[int], None],
    failed_before: Callable[[int], bool] = lambda _: False,
) -> dict[int, Result | CallFailed]:
    """The ends of the dialogues, by position. `client.raise_if_unanswered` then says why any are missing."""
    ends: dict[int, Result | CallFailed] = {}

    def step(position: int, answer: Answer | None) -> list[Request]:
        try:
            request = next(dialogues[position]) if answer is None else dialogues[position].send(answer)
            return [replace(request, tag=position, failed_before=failed_before(position))]
        except StopIteration as end:
            ends[position] = end.value
        except CallFailed as failure:
            ends[position] = failure
        advance(1)
        return []

    for start in range(0, len(dialogues), AT_ONCE):
        positions = range(start, min(start + AT_ONCE, len(dialogues)))
        requests = [request for position in positions for request in step(position, None)]
        while requests:
            requests = [then for request, answer in client.answers(requests) for then in step(request.tag, answer)]
    return ends
