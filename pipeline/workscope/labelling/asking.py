"""What the labellers that ask a model share: their label sets, requests, schemas and failures."""

import hashlib
import json
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import orjson

from workscope.conversations.redaction import Redactor
from workscope.errors import UserError
from workscope.labelling.labeller import Label, Transcript
from workscope.llm.client import Client
from workscope.llm.request import Answer, Request
from workscope.study.folder import StudyFolder
from workscope.study.label_sets import LabelSet
from workscope.study.run_options import RunOptions
from workscope.study.settings.llm import Llm
from workscope.tables.vocabulary import COMPLETIONS, SCOPES, USES, Side

SIDE_FIELDS: dict[Side, str] = {"user": "user_goal", "ai": "ai_action"}
REFITS = 3
"""How often a transcript that the endpoint finds too long is halved and sent again. Such a refusal is free."""
FEWEST_TRANSCRIPT_TOKENS = 200
LONGEST_REASON = 400

_CONTEXT_MARGIN = 0.9  # Other tokenizers count more than our estimate.
_FREE_TEXT_FIELDS = ("reason", *SIDE_FIELDS.values())
_FIXED_WORDS = frozenset({*SCOPES, *COMPLETIONS, *USES, "no", *map(str, range(1000))})


class Unusable(Exception):
    """An answer that gives no label. Its argument is the problem's name."""


def strict_object(properties: Mapping[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def one_of(values: Any) -> dict[str, Any]:
    return {"type": "string", "enum": list(values)}


OUTCOME_FIELDS = {"completion": one_of(COMPLETIONS), "use": one_of(USES), "unsure": {"type": "boolean"}}


def label_set(settings: Llm, labeller: str, version: str, *more: object) -> LabelSet:
    """`more` is whatever else changes this labeller's answers."""
    facts = [settings.guidance.strip(), settings.transcript_tokens, settings.reasoning_effort, *more]
    digest = hashlib.sha256(orjson.dumps(facts)).hexdigest()[:8]
    return LabelSet(labeller=labeller, model=settings.model, version=f"{version}+{digest}")


def open_client(study: StudyFolder, options: RunOptions) -> Client:
    return Client(study, options, scrub=answer_redactor(study))


def answer_redactor(study: StudyFolder) -> Callable[[str], str]:
    return partial(_redacted_answer, Redactor(study.settings.privacy.patterns))


def transcript_room(context: int, fixed_tokens: int) -> int:
    return int(context * _CONTEXT_MARGIN) - fixed_tokens


def transcript_limit(settings: Llm, context: int | None, fixed_tokens: int, refit: int) -> int:
    limit = settings.transcript_tokens
    if context is not None:
        limit = min(limit, transcript_room(context, fixed_tokens))
        if limit < FEWEST_TRANSCRIPT_TOKENS:
            raise UserError(
                f"{settings.model} has a context of {context:,} tokens, too few for the labeller's instructions. Serve "
                "it with 8,192 or more; if it has them, set context_tokens under [llm] in study.toml."
            )
    return max(limit >> refit, FEWEST_TRANSCRIPT_TOKENS)


def request_about(
    transcript: Transcript,
    account: str,
    instructions: str,
    content: str,
    schema: Mapping[str, Any],
    max_tokens: int,
    read: Callable[[str], object],
    tag: object,
) -> Request:
    """`read` raises `Unusable` for a bad answer."""
    again = transcript.attempt > 1
    return Request(
        [{"role": "system", "content": instructions}, {"role": "user", "content": content}],
        account=account,
        owner=transcript.content_hash or None,
        sample=transcript.attempt,
        schema=schema,
        max_tokens=max_tokens * (2 if again else 1),  # In case the last answer was cut off.
        tag=tag,
        usable=partial(_is_usable, read),
        failed_before=again,
    )


def whole_text(answer: Answer) -> str:
    if answer.problem:
        raise Unusable(answer.problem)
    return answer.text


def read_object(text: str) -> dict[str, Any]:
    try:
        value = orjson.loads(_unfenced(text))
    except ValueError:
        raise Unusable("malformed_answer") from None
    if not isinstance(value, dict):
        raise Unusable("malformed_answer")
    return value


def read_outcome(answer: Mapping[str, Any]) -> dict[str, Any]:
    """The fields of a `Label` that are not about activities."""
    completion, use, unsure, reason = (answer.get(name) for name in ("completion", "use", "unsure", "reason"))
    if completion not in COMPLETIONS or use not in USES or not isinstance(unsure, bool) or not isinstance(reason, str):
        raise Unusable("malformed_answer")
    status = "needs_review" if unsure else "labelled"
    return {"status": status, "completion": completion, "use": use, "reason": reason[:LONGEST_REASON]}


def failure(transcript: Transcript, labeller: str, problem: str, shortened: bool) -> Label:
    refused = problem in ("refusal", "content_filter")
    status: Any = "refused" if refused else "failed"
    return Label(transcript.conversation_id, status, labeller, problem=problem, shortened=shortened)


def _is_usable(read: Callable[[str], object], text: str) -> bool:
    try:
        read(text)
    except Unusable:
        return False
    return True


def _unfenced(text: str) -> str:
    return text.strip().removeprefix("```json").strip("`")


def _redacted_answer(redactor: Redactor, text: str) -> str:
    def redacted(value: Any, free_text: bool = False) -> Any:
        if isinstance(value, dict):
            return {name: redacted(part, name in _FREE_TEXT_FIELDS) for name, part in value.items()}
        if isinstance(value, list):
            return [redacted(part, free_text) for part in value]
        # A study's pattern for, say, order numbers must not eat the activities' numbers.
        is_text = isinstance(value, str) and (free_text or value not in _FIXED_WORDS)
        return redactor.text(value.encode(errors="replace").decode()) if is_text else value

    try:
        return orjson.dumps(redacted(json.loads(_unfenced(text)))).decode()
    except (ValueError, TypeError, RecursionError):
        return ""  # No label can come of it, so its words need not be kept.
