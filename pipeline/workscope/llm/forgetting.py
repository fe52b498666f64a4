"""Removing what is held about given conversations."""

from collections.abc import Callable, Iterable
from pathlib import Path

import orjson

from workscope.llm.ledger import ledger_path, open_ledger, transaction
from workscope.progress import notice
from workscope.study.atomic import replacing
from workscope.study.folder import StudyFolder


def forget_answers(study: StudyFolder, content_hashes: Iterable[str]) -> int:
    """Remove the stored answers (returning how many) and the lines of exported files, and refuse late answers."""
    if not ledger_path(study).exists():
        return 0
    with open_ledger(study) as ledger, transaction(ledger):
        owners = [(owner,) for owner in set(content_hashes)]
        keys = {row for owner in owners for row in ledger.execute("SELECT key FROM owners WHERE owner = ?", owner)}
        if not keys:
            return 0
        exported = ledger.execute("SELECT DISTINCT exported_to FROM batches WHERE exported_to IS NOT NULL")
        for (path,) in exported.fetchall():
            _remove_lines(Path(path), {key for (key,) in keys})
        ledger.executemany("UPDATE batched SET forgotten = 1, awaited = 0 WHERE key = ?", keys)
        ledger.executemany("DELETE FROM owners WHERE owner = ?", owners)
        return ledger.executemany("DELETE FROM answers WHERE key = ?", keys).rowcount


def forget_answers_that_say(study: StudyFolder, is_private: Callable[[str], bool]) -> None:
    """Remove the answers about conversations in which a string of several words is private. Codes are not words."""
    if not ledger_path(study).exists():
        return
    with open_ledger(study) as ledger, transaction(ledger):
        ledger.create_function("is_private", 1, is_private)
        ledger.execute(
            """DELETE FROM answers WHERE key IN (SELECT key FROM owners) AND json_valid(text) AND EXISTS (
                SELECT 1 FROM json_tree(answers.text) WHERE type = 'text' AND instr(atom, ' ') AND is_private(atom)
            )"""
        )


def _remove_lines(path: Path, keys: set[str]) -> None:
    if not path.is_file():
        return
    try:
        with path.open("rb") as lines:
            if not any(_custom_id(line) in keys for line in lines):
                return
        with replacing(path) as temporary, path.open("rb") as lines, temporary.open("wb") as kept:
            kept.writelines(line for line in lines if _custom_id(line) not in keys)
    except PermissionError:
        notice(f"{path} may still hold these conversations, and cannot be changed. Remove it yourself.")


def _custom_id(line: bytes) -> str | None:
    try:
        return str(orjson.loads(line)["custom_id"])
    except (ValueError, KeyError, TypeError):
        return None
