"""Keyed hashes, by which users and conversations are recognised without keeping their ids or their raw text."""

import hashlib
import hmac
import re
from collections.abc import Sequence

from workscope.conversations.records import Conversation

MARK_BYTES = 8
TIMED_MARK_BYTES = 16
_CASELESS = re.compile(r".*@.*|[0-9a-fA-F]{8}-[0-9a-fA-F-]{27}")


def user_hash(key: bytes, raw_id: str) -> str:
    """E-mail addresses and GUIDs are the same user in any case; other ids are taken as they are spelt."""
    name = raw_id.strip()
    if _CASELESS.fullmatch(name):
        name = name.casefold()
    return hmac.digest(key, b"user\0" + name.encode(errors="replace"), "sha256")[:12].hex()


def content_hash(roles: Sequence[str], texts: Sequence[str]) -> str:
    """Of redacted messages. It needs no key, so every study gives the same."""
    return hashlib.sha256("\0".join([*roles, *texts]).encode()).hexdigest()[:32]


class Fingerprinter:
    """Hashes raw text, so that what it gives outlasts both a change of redaction and the dropping of text."""

    def __init__(self, key: bytes) -> None:
        self._keyed = {
            purpose: hashlib.sha256(hmac.digest(key, purpose.encode(), "sha256"))
            for purpose in ("user", "assistant", "identity")
        }

    def of(self, conversation: Conversation) -> tuple[int, bytes]:
        """An identity that stays the same as the conversation grows, and a mark for each message, end to end."""
        marks = []
        for role, text in zip(conversation.roles, conversation.texts, strict=True):
            digest = self._keyed[role].copy()
            digest.update(text.encode())
            marks.append(digest.digest()[:MARK_BYTES])
        identity = self._keyed["identity"].copy()
        if conversation.order is not None:
            marks = [order.to_bytes(8) + mark for order, mark in zip(conversation.order, marks, strict=True)]
            identity.update(f"part {conversation.key}".encode())
        else:
            identity.update(marks[conversation.roles.index("user")])
            if conversation.key is None:
                identity.update(f"none {conversation.user} {conversation.timestamp}".encode())
            else:
                identity.update(f"id {conversation.key}".encode())
        return int.from_bytes(identity.digest()[:8]), b"".join(marks)

    def of_id(self, source_id: str) -> int:
        """What all windows on one conversation share, wherever they begin."""
        identity = self._keyed["identity"].copy()
        identity.update(f"window {source_id}".encode())
        return int.from_bytes(identity.digest()[:8])


def timed_marks(marks: bytes) -> list[bytes]:
    """The marks of a conversation that comes in parts. Their first eight bytes put them in order."""
    return [marks[start : start + TIMED_MARK_BYTES] for start in range(0, len(marks), TIMED_MARK_BYTES)]


def one_continues_the_other(marks: bytes, other: bytes) -> bool:
    return marks.startswith(other) or other.startswith(marks)


def start_within(marks: bytes, later: bytes) -> int | None:
    """The message of `marks` at which `later` begins, if the two agree from there on for as long as both last."""
    starts = range(0, len(marks), MARK_BYTES)
    return next((start // MARK_BYTES for start in starts if one_continues_the_other(marks[start:], later)), None)
