"""Keyed hashes of forgotten users and conversations, which keep them out of later imports."""

from typing import Self

from pydantic import BaseModel

from workscope.conversations.identity import one_continues_the_other, start_within, user_hash
from workscope.errors import UserError
from workscope.study.atomic import write_text
from workscope.study.folder import StudyFolder

FORGOTTEN = "it was forgotten on request"


class Tombstones(BaseModel):
    users: set[str] = set()
    conversations: dict[int, list[str]] = {}
    """By identity, the marks in hexadecimal."""

    @classmethod
    def load(cls, study: StudyFolder) -> Self:
        path = study.store / "forgotten.json"
        return cls.model_validate_json(path.read_bytes()) if path.exists() else cls()

    def save(self, study: StudyFolder) -> None:
        write_text(study.store / "forgotten.json", self.model_dump_json())

    def add_conversation(self, identity: int, marks: bytes) -> None:
        self.conversations[identity] = sorted({*self.conversations.get(identity, ()), marks.hex()})

    def cover(self, identity: int, marks: bytes, users: tuple[str | None, ...], *, in_parts: bool) -> bool:
        return not self.users.isdisjoint(users) or any(
            in_parts or one_continues_the_other(marks, bytes.fromhex(other))
            for other in self.conversations.get(identity, ())
        )

    def overlap(self, id_identity: int, marks: bytes) -> bool:
        """A forgotten conversation of this id begins within these messages, or they within it."""
        others = map(bytes.fromhex, self.conversations.get(id_identity, ()))
        return any(start_within(marks, other) is not None or start_within(other, marks) is not None for other in others)


def checked_hash_key(study: StudyFolder) -> bytes:
    """With another key, nothing stored would be recognised: all would count twice, and the forgotten come back."""
    key = study.hash_key()
    check, path = user_hash(key, "the check of the key"), study.store / "key_check"
    if not path.exists():
        write_text(path, check)
    elif path.read_text(encoding="utf-8") != check:
        raise UserError(
            "The hash key is not the one that this study was built with, so its users and conversations would not be "
            f"recognised. Restore {study.root / 'hash.key'} or WORKSCOPE_HASH_KEY as it was, or start a new study."
        )
    return key
