"""What every labeller takes and gives."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from workscope.tables.vocabulary import Completion, LabelStatus, Role, Side, Use


class Message(NamedTuple):
    role: Role
    text: str


@dataclass(frozen=True)
class Transcript:
    """A redacted conversation."""

    conversation_id: str
    messages: Sequence[Message]
    content_hash: str = ""
    app: str | None = None
    attempt: int = 1
    """Above 1 after a failure, when a stored answer must not be used again."""


class Match(NamedTuple):
    side: Side
    iwa_id: str
    scope: int
    turn: int | None = None
    """The message that shows it, counting from 1."""
    probability: float | None = None


@dataclass(frozen=True)
class Label:
    """One row of `tables.stored.Labels`. A side names each activity at most once."""

    conversation_id: str
    status: LabelStatus
    labelled_by: str
    matches: Sequence[Match] = ()
    completion: Completion | None = None
    use: Use | None = None
    reason: str | None = None
    problem: str | None = None
    shortened: bool = False


class Labeller(Protocol):
    def label(self, transcripts: Sequence[Transcript]) -> Iterator[Label]:
        """Yield labels in any order. To pause, yield what there is and raise `StoppedEarly`: the rest stay pending."""
        ...
