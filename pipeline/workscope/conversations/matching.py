"""Whether a conversation that arrives is new, known or grown, and what it adds to its stored self."""

from collections.abc import Callable, Sequence

from workscope.conversations.frames import Entry
from workscope.conversations.identity import one_continues_the_other, timed_marks


def earlier_self(arrival: Entry, relatives: Sequence[Entry]) -> Entry | None:
    """Among those of the same identity, the one that this is another export of."""
    conversation = arrival.conversation
    if conversation.order is not None:
        return relatives[0]
    same_user = [
        other
        for other in relatives
        if other.user_hash == arrival.user_hash or None in (other.user_hash, arrival.user_hash)
    ]
    equal = next((other for other in same_user if other.marks == arrival.marks), None)
    if equal or conversation.key is None:
        return equal
    return next((other for other in same_user if one_continues_the_other(other.marks, arrival.marks)), None)


def absorb(held: Entry, arrival: Entry, stored_texts: Callable[[Entry], dict[int, str]]) -> bool:
    """Bring `held` up to date, and say whether it has grown."""
    before, now = held.conversation, arrival.conversation
    if now.order is not None:
        grown = _join_parts(held, arrival, stored_texts)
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


def _join_parts(held: Entry, arrival: Entry, stored_texts: Callable[[Entry], dict[int, str]]) -> bool:
    marks, arriving = timed_marks(held.marks), timed_marks(arrival.marks)
    if set(arriving) <= set(marks):
        return False
    texts = dict(enumerate(held.conversation.texts)) or stored_texts(held)
    messages = {mark: texts.get(place, "") for place, mark in enumerate(marks)}
    messages.update(zip(arriving, arrival.conversation.texts, strict=True))
    marks = sorted(messages, key=lambda mark: mark[:8])
    held.marks = b"".join(marks)
    held.conversation.texts = [messages[mark] for mark in marks]
    held.conversation.roles = ["assistant" if mark[7] % 2 else "user" for mark in marks]
    return True
