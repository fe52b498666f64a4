"""What every reader gives: conversations, and the records that it could not take."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from workscope.errors import UserError


@dataclass(slots=True)
class Conversation:
    """As it stands in a file: not yet redacted."""

    positions: Sequence[int] = ()
    """Of the file's records that it is made of."""
    roles: list[str] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)
    source_id: str | None = None
    key: str | None = None
    """What tells it from others in its source. Usually the id; a key alone, such as a title, is never stored."""
    timestamp: int | None = None
    """Microseconds since 1970, in UTC."""
    user: str | None = None
    email: str | None = None
    feedback: str | None = None
    slices: dict[str, str] = field(default_factory=dict)
    order: list[int] | None = None
    """Only where one conversation can come in parts: a number for each message that sorts it among all parts."""
    windowed: bool = False
    """From dated rows under an id: an export of some days may lack its beginning."""

    def say(self, role: str, text: str) -> bool:
        """Add a message, unless it is blank."""
        if not text or text.isspace():
            return False
        self.roles.append(role)
        self.texts.append(text.replace("\r\n", "\n") if "\r" in text else text)
        return True


class Rejection(NamedTuple):
    position: int
    reason: str
    """Never quotes the record."""
    unread: bool = True
    """It may hold a conversation that was not read. False for an empty conversation or a totals row."""


class BadRecord(Exception):
    """One record cannot be taken. The message is the reason, and never quotes the record."""


class BadFile(UserError):
    """A file, or the rest of it, cannot be read. The message goes on from the file's name."""


NO_PROMPT = "it has no message from a user"
CUT_OFF = "the file is cut off in this record"
