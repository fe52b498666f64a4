"""What is asked of a model, and what comes back."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import orjson

Problem = Literal["refusal", "content_filter", "cut_off", "too_long", "bad_request", "server_error", "no_connection"]


@dataclass(frozen=True, eq=False)
class Request:
    messages: Sequence[Mapping[str, str]]
    """Each with `role` and `content`. A leading system message is taken for a fixed prefix, and cached."""
    account: str
    """What the cost is booked to: a label set's id, or a probe's name."""
    owner: str | None = None
    """The content hash of the conversation whose text this holds, so that the answer can be forgotten."""
    redacted_since: bool = False
    """The only request about its owner, whose text may have been redacted further since it was last asked about."""
    sample: int = 1
    """Requests that differ only in this get separate answers."""
    schema: Mapping[str, Any] | None = None
    """A strict JSON schema for the answer. `maxItems` and `maxLength` are sent only where they are understood."""
    model: str | None = None
    """Without one, `llm.model`."""
    temperature: float | None = 0.0
    max_tokens: int = 1000
    """Of the visible answer. A model that reasons gets room for that on top."""
    tag: Any = None
    """The caller's own, to tell which request an answer belongs to."""
    usable: Callable[[str], bool] | None = None
    """Lets the client stop a run that pays for nothing but unusable answers."""
    failed_before: bool = False
    """Its failing again says nothing about the endpoint, and stops no run."""

    def key(self, default_model: str, reasoning_effort: str | None) -> str:
        """A digest of what changes the answer, and of nothing else."""
        temperature = None if self.temperature is None else float(self.temperature)
        settings = (self.model or default_model, temperature, self.max_tokens, reasoning_effort, self.sample)
        return hashlib.sha256(orjson.dumps([settings, self.schema, self.messages])).hexdigest()[:40]


class Answer(NamedTuple):
    text: str
    problem: Problem | None = None
    """None for a whole answer. `cut_off` comes with the text so far."""


class Usage(NamedTuple):
    input_tokens: int = 0
    """Including the next two."""
    cached_tokens: int = 0
    cache_write_tokens: int = 0
    output_tokens: int = 0


class Keyed(NamedTuple):
    key: str
    model: str
    request: Request
