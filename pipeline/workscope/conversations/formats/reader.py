"""What the readers of JSON records share."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from workscope.conversations import limits
from workscope.conversations.files.json_records import Record
from workscope.conversations.files.sources import Source
from workscope.conversations.records import NO_PROMPT, BadRecord, Conversation, Rejection
from workscope.conversations.values import Values

Item = Conversation | Rejection
Fields = dict[str, Any]
Convert = Callable[[Fields], Conversation]


class Format(NamedTuple):
    name: str
    recognises: Callable[[Fields], bool]
    converter: Callable[[Source, Values], Convert]
    """Gives the function that turns one record of that file into a conversation, or a part of one."""


class NothingToTake(BadRecord):
    """The record was understood, and holds no conversation."""


def converted(records: Iterable[Record], convert: Convert, name: str) -> Iterator[Item]:
    for position, record in records:
        if isinstance(record, Rejection):
            yield record
            continue
        try:
            conversation = convert({"messages": record} if isinstance(record, list) else record)
            if not conversation.roles or (conversation.order is None and "user" not in conversation.roles):
                raise NothingToTake(NO_PROMPT)
        except BadRecord as error:
            yield Rejection(position, str(error), unread=not isinstance(error, NothingToTake))
        except RecursionError:
            yield Rejection(position, limits.TOO_DEEP)
        except (AttributeError, LookupError, TypeError, ValueError, ArithmeticError):
            # Readers take a record's shape for granted, so a field of another type ends up here.
            yield Rejection(position, f"it does not have the shape of this file's format ({name})")
        else:
            conversation.positions = (position,)
            yield conversation


def order_of(sequence: int, role: str) -> int:
    """A prompt comes before a reply of the same moment, and the role can be told from the number."""
    if not 0 <= sequence < 2**62:
        raise ValueError
    return 2 * sequence + (role == "assistant")


def with_notes(text: str, notes: Iterable[str]) -> str:
    """Tell the labeller of files, images and meetings that it cannot see. Their names are left out."""
    lines = [f"[{note} referred to, not shown]" for note in dict.fromkeys(notes)]
    return "\n".join([text, *lines] if text.strip() else lines) if lines else text


def path_to_root(nodes: Fields, current: Any, parent_field: str) -> list[Fields]:
    """The branch of a tree that the user last saw; where that is not recorded, the one that ends last in the file."""
    if current not in nodes:
        parents = {node.get(parent_field) for node in nodes.values()}
        current = next((name for name in reversed(nodes) if name not in parents), None)
    path: Fields = {}
    while current in nodes and current not in path:
        path[current] = nodes[current]
        current = nodes[current].get(parent_field)
    return list(reversed(path.values()))
