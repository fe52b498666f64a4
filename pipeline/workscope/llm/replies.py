"""Reading what an endpoint sends back, live or in a batch."""

import json
import os
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Any, Literal

from workscope.llm.dialect import OPTIONAL_FIELDS
from workscope.llm.request import Answer, Problem, Usage
from workscope.study.settings.llm import KEY_PATTERN, KEY_VARIABLES

Fault = Literal["bad_key", "unknown_model", "quota", "rate_limit", "bad_request", "server_error", "no_connection"]

_QUOTA = re.compile(r"insufficient_quota|spend_limit|usage_limit|credit_balance|billing_")
_TOO_LONG = re.compile(r"context[ _](length|size|window)|maximum model length|max_model_len|string_above_max_length")
_CONTEXT = re.compile(r"(?:context (?:length|size|window)|model length)(?: is| of| only| \()* ?(\d{4,})")
_UNSUPPORTED = re.compile(r"support|unknown|unrecogni[sz]ed|not (permitted|allowed)|extra_forbidden|invalid.value")
_FINISH_PROBLEMS: dict[str, Problem] = {"length": "cut_off", "content_filter": "content_filter"}


@dataclass(frozen=True)
class Reply:
    """An answer, which is final and worth storing, or else a fault."""

    answer: Answer | None = None
    usage: Usage | None = None
    fault: Fault | None = None
    detail: str = ""
    """Safe to show: it holds no key and none of the request."""
    generated: bool = False
    """The model ran, or may have, so the call may be billed even without `usage`."""
    retry_after: float | None = None
    rejected_field: str | None = None
    context_tokens: int | None = None
    limits: tuple[float | None, float | None] = (None, None)
    """Requests and tokens a minute, as the endpoint reports them."""


def read_response(status: int, content: bytes, headers: Mapping[str, str]) -> Reply:
    try:
        body = json.loads(content)
    except (ValueError, RecursionError):
        body = None
    return read_reply(status, body, headers)


def read_reply(status: int, body: Any, headers: Mapping[str, str]) -> Reply:
    if status != 200 or (isinstance(body, dict) and body.get("error")):
        return _error(status, body, headers)
    try:
        choice = body["choices"][0]
        message = choice.get("message") or {}
        problem = "refusal" if message.get("refusal") else _FINISH_PROBLEMS.get(choice.get("finish_reason"))
        text = (message.get("content") or "").encode(errors="replace").decode()
    except (LookupError, TypeError, AttributeError):
        return Reply(fault="server_error", detail="the reply is not a chat completion", generated=True)
    limits = _number(headers.get("x-ratelimit-limit-requests")), _number(headers.get("x-ratelimit-limit-tokens"))
    return Reply(Answer(text, problem), _usage(body.get("usage")), generated=True, limits=limits)


def without_keys(text: str) -> str:
    for name in KEY_VARIABLES:
        if key := os.environ.get(name, "").strip():
            text = text.replace(key, "[key]")
    return KEY_PATTERN.sub("[key]", text)


def error_names(*names: object) -> str:
    """Only identifiers: an error's free text may quote the key or the conversation."""
    plain = (name for name in names if isinstance(name, str) and re.fullmatch(r"[\w.\[\]]{1,60}", name))
    return without_keys(", ".join(dict.fromkeys(plain)))


def _error(status: int, body: Any, headers: Mapping[str, str]) -> Reply:
    error = body.get("error") or body if isinstance(body, dict) else {}
    error = error if isinstance(error, dict) else {"message": error}
    names = error_names(error.get("code"), error.get("type"), error.get("param"))
    detail = f"HTTP {status}" + (f", {names}" if names else "")
    message = str(error.get("message") or error.get("detail") or "")[:400].lower()
    if status == 402 or _QUOTA.search(names):
        return Reply(fault="quota", detail=detail)
    if "content_filter" in names or "content_policy" in names or "invalid_prompt" in names:
        return Reply(Answer("", "content_filter"))
    if status == 404 or "model_not_found" in names or "DeploymentNotFound" in names:
        return Reply(fault="unknown_model", detail=detail)
    if status in (401, 403):
        return Reply(fault="bad_key", detail=detail)
    if status == 429:
        return Reply(fault="rate_limit", detail=detail, retry_after=_retry_after(headers))
    if status == 413 or (status in (400, 500) and _TOO_LONG.search(f"{names} {message}")):
        stated = _CONTEXT.search(message)
        context = _number(error.get("n_ctx") or (stated and stated[1]))
        return Reply(Answer("", "too_long"), context_tokens=int(context) if context else None)
    if status in (200, 408, 409) or status >= 500:
        return Reply(fault="server_error", detail=detail, retry_after=_retry_after(headers))
    return Reply(fault="bad_request", detail=detail, rejected_field=_rejected_field(error.get("param"), message))


def _rejected_field(param: object, message: str) -> str | None:
    about = param if isinstance(param, str) and param else message if _UNSUPPORTED.search(message) else ""
    found = re.search(rf"\b({'|'.join(OPTIONAL_FIELDS)})(?![a-z])", about)
    if found and found[1] == "max_completion_tokens" and not _UNSUPPORTED.search(message):
        return None  # Its value is at fault, not its name.
    return found[1] if found else None


def _usage(usage: Any) -> Usage | None:
    try:
        details = usage.get("prompt_tokens_details") or {}
        inputs, outputs = max(int(usage["prompt_tokens"]), 0), max(int(usage["completion_tokens"]), 0)
        cached = min(max(int(details.get("cached_tokens") or 0), 0), inputs)
        written = min(max(int(details.get("cache_write_tokens") or 0), 0), inputs - cached)
    except (LookupError, TypeError, ValueError, OverflowError, AttributeError):
        return None
    return Usage(inputs, cached, written, outputs) if inputs else None


def _retry_after(headers: Mapping[str, str]) -> float | None:
    if milliseconds := _number(headers.get("retry-after-ms")):
        return milliseconds / 1000
    with suppress(ValueError):
        return max(parsedate_to_datetime(headers.get("retry-after", "")).timestamp() - time.time(), 0)
    return _number(headers.get("retry-after"))


def _number(value: Any) -> float | None:
    with suppress(TypeError, ValueError):
        if 0 < (number := float(value)) < float("inf"):
            return number
    return None
