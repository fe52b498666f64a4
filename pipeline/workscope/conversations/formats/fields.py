"""The fields beside a conversation's messages: its id, time, user, thumbs and slices."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from workscope.conversations import limits
from workscope.conversations.names import find_fields, slice_name, squeezed
from workscope.conversations.records import Conversation
from workscope.conversations.values import Values, person, plain

DETAILS = ("id", "timestamp", "user", "email", "feedback", "app", "model")
LONG_VALUE = f"A field's value is over {limits.SLICE_CHARACTERS} characters, and was not kept as a slice"
_OPPOSITES = {"thumbsup": "thumbsdown", "thumbup": "thumbdown", "liked": "disliked", "upvote": "downvote"}
_TITLES = ("conversation", "chat", "thread", "session", "title", "topic", "subject", "name")


class Layout:
    """Which of a record's fields, or of a table's columns, holds what."""

    def __init__(self, names: Sequence[str], found: Mapping[str, str], *, scale_ruled_out: bool = False) -> None:
        self.found = found
        self.id, self.timestamp, self.user, self.email, self.feedback = map(found.get, DETAILS[:5])
        self.slices = [(field, found[field]) for field in ("app", "model") if field in found]
        opposite = _OPPOSITES.get(squeezed(self.feedback or ""))
        self.thumbs_down = next((name for name in names if squeezed(name) == opposite), None)
        taken = {*found.values(), self.thumbs_down, *(field for field, _ in self.slices)}
        self.slices += [(name, each) for each in names if each not in taken and (name := slice_name(each))]
        self.id_may_be_title = self.id is not None and squeezed(self.id).endswith(_TITLES)
        self.may_be_stars = not scale_ruled_out and "thumb" not in squeezed(self.feedback or "")

    @classmethod
    def of(cls, names: Iterable[str], values: Values) -> "Layout":
        names = list(names)
        return cls(names, find_fields(names, values.settings.columns, DETAILS))  # type: ignore[arg-type]

    def describe(self, conversation: Conversation, record: Mapping[Any, Any], values: Values) -> None:
        """Fill in what the conversation lacks. The last thumb stands."""
        if conversation.key is None and (key := plain(record.get(self.id))):
            conversation.key = key
            conversation.source_id = None if self.id_may_be_title and not _is_code(key) else key
        if conversation.timestamp is None and self.timestamp:
            conversation.timestamp = values.time(record[self.timestamp])
        if conversation.user is None and self.user:
            user = record[self.user]
            conversation.user = person(user.get("id") or user.get("email") if isinstance(user, dict) else user)
        if conversation.email is None and self.email:
            conversation.email = person(record[self.email])
        if self.thumbs_down:
            for thumb, header in (("up", self.feedback), ("down", self.thumbs_down)):
                if values.is_ticked(record[header], thumb):
                    conversation.feedback = thumb
        elif self.feedback:
            read = values.rating if self.may_be_stars else values.thumb
            conversation.feedback = read(record[self.feedback]) or conversation.feedback
        slices = conversation.slices
        for name, header in self.slices:
            if name not in slices and (value := plain(record[header])):
                if len(value) <= limits.SLICE_CHARACTERS:
                    slices[name] = value
                else:
                    values.warn(LONG_VALUE)


def set_slices(conversation: Conversation, **slices: Any) -> None:
    for name, value in slices.items():
        if text := plain(value):
            conversation.slices[name] = text[: limits.SLICE_CHARACTERS]


def _is_code(key: str) -> bool:
    return len(key.split()) == 1 and key.isascii() and (len(key) <= 2 or any(map(str.isdigit, key)))
