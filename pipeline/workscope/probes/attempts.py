"""Telling an attempt at the answer from a question or a remark, by rule or by a model."""

import re

from workscope.probes.dialogue import Dialogue, Helper
from workscope.probes.scorers import SCORERS, marked_answer, numbers, plain, sentences, without_checking
from workscope.probes.tasks import Task

_ASKS = re.compile(
    r"\?\W*$|\b(please (provide|tell|share|give|specify|clarify)|(could|can|if|once) you (please )?"
    r"(provide|tell|share|give|specify|clarify)|need (more|some|additional|to know)|(not|n't have) enough"
    r"|(cannot|can't|unable to) (be )?(determine|calculate|answer|solve))",
    re.I,
)
_COURTESY = re.compile(r"\b(anything else|(other|more|further) questions|would you like|make sense|that help)", re.I)
_SUPPOSES = re.compile(r"\b(for (example|instance)|e\.g|suppose|let's say|hypothetical)", re.I)
_CONCLUDES = re.compile(r"^\W*(therefore|so|thus|hence)\b", re.I)
_VERDICT = {"attempt": {"type": "boolean"}, "answer": {"type": "string"}}


def is_attempt(reply: str) -> bool:
    """A reply that marks or concludes with an answer is an attempt; one that asks for more is not."""
    reply = plain(reply)
    marked = marked_answer(reply)
    if marked and not _ASKS.search(marked):
        return True
    parts = [part for part in sentences(without_checking(reply)) if not _COURTESY.search(part)]
    if not any(_ASKS.search(part) for part in parts):
        return bool(parts)
    return not _SUPPOSES.search(reply) and any(_CONCLUDES.match(part) and numbers(part) for part in parts[-4:])


def answer_by_rule(task: Task, asked: str, reply: str) -> str | None:
    return SCORERS[task.scorer].extract(reply, asked) if is_attempt(reply) else None


def answer_by_model(judge: Helper, asked: str, reply: str) -> Dialogue[str | None]:
    """The judge, like the rules, is not shown the expected answer."""
    verdict = yield from judge.ask("judge", {"user_said": asked, "reply": reply}, _VERDICT)
    return verdict["answer"] if verdict["attempt"] else None
