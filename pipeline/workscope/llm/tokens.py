"""Token counts without a tokenizer: an estimate for planning, and an upper bound for the budget."""

import re
from functools import lru_cache

import orjson

from workscope.llm.request import Request

MESSAGE_OVERHEAD = 4
_MESSAGE_OVERHEAD_AT_MOST = 16
_FIXED_TEXT_MARGIN = 1.5

# Each match is about one token of a modern byte-pair vocabulary. benchmarks/llm_cost.py measures how nearly.
_PIECE = re.compile(
    r" ?[A-Z]?[a-z]{1,9}| ?[A-Z]{1,4}|\d{1,3}| ?[\u0370-\u06ff]{1,4}| ?[!-/:-@\[-`{-~]{1,3}\n*|\s{1,16}| ?.", re.DOTALL
)


def estimate_tokens(text: str) -> int:
    return len(_PIECE.findall(text))


def first_tokens(text: str, count: int) -> str:
    return "".join(_PIECE.findall(text[: count * 17])[:count])


def last_tokens(text: str, count: int) -> str:
    return "".join(_PIECE.findall(text[-count * 17 :])[-count:]) if count > 0 else ""


def prefix_tokens(request: Request) -> int:
    """The estimate for what many requests share: the schema and a leading system message."""
    return sum(map(_estimate_once, _fixed_texts(request)))


def input_tokens(request: Request) -> int:
    own = sum(map(estimate_tokens, _own_texts(request)))
    return prefix_tokens(request) + own + MESSAGE_OVERHEAD * len(request.messages)


def most_input_tokens(request: Request) -> int:
    """No tokenizer makes more than a token of a byte. Only the fixed prefix, being known prose, is bounded lower."""
    own = sum(len(text.encode()) for text in _own_texts(request))
    overhead = _MESSAGE_OVERHEAD_AT_MOST * (len(request.messages) + 1)
    return round(prefix_tokens(request) * _FIXED_TEXT_MARGIN) + own + overhead


def has_prefix(request: Request) -> bool:
    return request.messages[0]["role"] == "system"


def _fixed_texts(request: Request) -> list[str]:
    schema = [orjson.dumps(request.schema).decode()] if request.schema else []
    return schema + ([request.messages[0]["content"]] if has_prefix(request) else [])


def _own_texts(request: Request) -> list[str]:
    return [message["content"] for message in request.messages[has_prefix(request) :]]


_estimate_once = lru_cache(maxsize=32)(estimate_tokens)
