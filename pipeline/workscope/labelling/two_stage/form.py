"""The schemas of the three kinds of call, and reading their answers."""

from functools import cache
from typing import Any

from workscope.labelling.asking import (
    OUTCOME_FIELDS,
    SIDE_FIELDS,
    Unusable,
    one_of,
    read_object,
    read_outcome,
    strict_object,
)
from workscope.tables.vocabulary import SCOPES, Side

SENTENCES = 5
SUMMARY = strict_object({name: {"type": "array", "items": {"type": "string"}} for name in SIDE_FIELDS.values()})
COMPLETION = strict_object({"reason": {"type": "string"}, **OUTCOME_FIELDS})


@cache
def verdicts_schema(count: int) -> dict[str, Any]:
    """A required field for each activity, so that none can be skipped."""
    fields = {str(number): {"$ref": "#/$defs/verdict"} for number in range(1, count + 1)}
    return {**strict_object(fields), "$defs": {"verdict": one_of(["no", *SCOPES])}}


def read_summary(text: str) -> dict[Side, list[str]]:
    answer = read_object(text)
    sides: dict[Side, Any] = {side: answer.get(name) for side, name in SIDE_FIELDS.items()}
    if not all(isinstance(part, list) and part and all(isinstance(s, str) for s in part) for part in sides.values()):
        raise Unusable("malformed_answer")
    return {side: sentences[:SENTENCES] for side, sentences in sides.items()}


def read_completion(text: str) -> dict[str, Any]:
    return read_outcome(read_object(text))


def read_verdicts(text: str, count: int) -> list[int | None]:
    """Each activity's scope, or None where it does not occur."""
    answer = read_object(text)
    verdicts = [answer.get(str(number)) for number in range(1, count + 1)]
    if any(verdict != "no" and verdict not in SCOPES for verdict in verdicts):
        raise Unusable("malformed_answer")
    return [None if verdict == "no" else SCOPES.index(verdict) for verdict in verdicts]
