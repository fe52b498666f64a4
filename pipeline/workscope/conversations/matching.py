"""Whether a conversation that arrives is new, known or grown, and what it adds to its stored self."""

from collections.abc import Callable, Sequence

from workscope.conversations.frames import Entry
from workscope.conversations.identity import MARK_BYTES, one_continues_the_other, start_within, timed_marks
from workscope.tables.vocabulary import ROLES

StoredMessages = Callable[[Entry], dict[int, tuple[str, str]]]
"""By position, the role and text of a stored conversation's messages."""


def earlier_self(arrival: Entry, relatives: Sequence[Entry]) -> Entry | None:
    """Among those of the same identity, the one that this is another export of."""
    conversation = arrival.conversation
    if conversation.order is not None:
        return relatives[0]
    same_user = [other for other in relatives if _may_share_a_user(other, arrival)]
    equal = next((other for other in same_user if other.marks == arrival.marks), None)
    if equal or conversation.key is None:
        return equal
    return next((other for other in same_user if one_continues_the_other(other.marks, arrival.marks)), None)


def widen(arrival: Entry, held: Entry, stored: StoredMessages) -> bool:
    """If the two are overlapping windows on one conversation, make `arrival` all of it, and say so."""
    if not held.conversation.windowed or not _may_share_a_user(held, arrival):
        return False
    for first, second in ((held, arrival), (arrival, held)):
        in_order = (first.conversation.timestamp or 0) <= (second.conversation.timestamp or 0)
        if in_order and (start := start_within(first.marks, second.marks)) is not None:
            break
    else:
        return False
    marks = max(first.marks, first.marks[: start * MARK_BYTES] + second.marks, key=len)
    if len(marks) > len(held.marks):
        known = _messages(first, stored) | {start + place: it for place, it in _messages(second, stored).items()}
        # Where the text has been dropped, so have the roles.
        messages = [known.get(place, (ROLES[place % 2], "")) for place in range(len(marks) // MARK_BYTES)]
        arrival.conversation.roles, arrival.conversation.texts = map(list, zip(*messages, strict=True))
    arrival.marks, held.identity, held.conversation.timestamp = marks, first.identity, first.conversation.timestamp
    return True


def absorb(held: Entry, arrival: Entry, stored: StoredMessages) -> bool:
    """Bring `held` up to date, and say whether it has grown."""
    before, now = held.conversation, arrival.conversation
    if now.order is not None:
        grown = _join_parts(held, arrival, stored)
    elif grown := len(arrival.marks) > len(held.marks):
        before.roles, before.texts, held.marks = now.roles, now.texts, arrival.marks
    held.new_text |= grown

    details = _details(held)
    # An export that is no longer only fills gaps, so that the order of imports does not matter.
    before.feedback = (now.feedback or before.feedback) if grown else (before.feedback or now.feedback)
    before.slices = now.slices | before.slices
    if before.timestamp is None or (now.order is not None and now.timestamp is not None):
        before.timestamp = min(filter(None, (before.timestamp, now.timestamp)), default=None)
    held.user_hash = held.user_hash or arrival.user_hash
    held.email_hash = held.email_hash or arrival.email_hash
    held.feedback_only &= arrival.feedback_only
    held.new_details |= grown or _details(held) != details
    return grown


def _details(entry: Entry) -> tuple[object, ...]:
    of = entry.conversation
    return of.feedback, len(of.slices), of.timestamp, entry.user_hash, entry.email_hash, entry.feedback_only


def _may_share_a_user(one: Entry, other: Entry) -> bool:
    return one.user_hash == other.user_hash or None in (one.user_hash, other.user_hash)


def _messages(entry: Entry, stored: StoredMessages) -> dict[int, tuple[str, str]]:
    return dict(enumerate(zip(entry.conversation.roles, entry.conversation.texts, strict=True))) or stored(entry)


def _join_parts(held: Entry, arrival: Entry, stored: StoredMessages) -> bool:
    marks, arriving = timed_marks(held.marks), timed_marks(arrival.marks)
    if set(arriving) <= set(marks):
        return False
    texts = {place: text for place, (_, text) in _messages(held, stored).items()}
    messages = {mark: texts.get(place, "") for place, mark in enumerate(marks)}
    messages.update(zip(arriving, arrival.conversation.texts, strict=True))
    marks = sorted(messages, key=lambda mark: mark[:8])
    held.marks = b"".join(marks)
    held.conversation.texts = [messages[mark] for mark in marks]
    held.conversation.roles = ["assistant" if mark[7] % 2 else "user" for mark in marks]
    return True
