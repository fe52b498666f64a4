"""Opening and creating a study, and where its parts live."""

import os
import secrets
import tomllib
from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from workscope.errors import UserError
from workscope.study import format as study_format
from workscope.study.atomic import replacing, write_text
from workscope.study.lock import write_lock
from workscope.study.settings import Settings
from workscope.study.settings.file import edited, parse_settings, read_toml, template

SETTINGS_FILE = "study.toml"


@dataclass(frozen=True)
class StudyFolder:
    root: Path
    settings: Settings

    @classmethod
    def open(cls, root: Path, *, create: bool = False) -> Self:
        root = root.expanduser().resolve()
        settings_file = root / SETTINGS_FILE
        if not settings_file.is_file():
            if not create:
                raise UserError(
                    f"There is no study in {root}. Make one with `workscope run FILE --study DIR`, "
                    "or name another with --study."
                )
            _create(root)
        study_format.bring_up_to_date(settings_file)
        if create:
            (root / "inbox").mkdir(exist_ok=True)
        return cls(root, parse_settings({"format_version": 1, **read_toml(settings_file)}, settings_file))

    @property
    def settings_file(self) -> Path:
        return self.root / SETTINGS_FILE

    @property
    def inbox(self) -> Path:
        return self.root / "inbox"

    @property
    def store(self) -> Path:
        """Everything that cannot be computed again. Each package keeps its own files beneath it."""
        return self.root / "store"

    @property
    def results(self) -> Path:
        return self.root / "results"

    @property
    def dagster_home(self) -> Path:
        return self.root / "dagster"

    def writing(self, purpose: str) -> AbstractContextManager[None]:
        return write_lock(self.root, purpose)

    def with_settings(self, changes: Mapping[str, Any], *, save: bool = True) -> Self:
        """The study with dotted keys such as `llm.model` changed, in `study.toml` too unless `save` is off."""
        before = self.settings_file.read_text(encoding="utf-8-sig")
        after = edited(before, changes)
        settings = parse_settings({"format_version": 1, **tomllib.loads(after)}, self.settings_file)
        if save and after != before:
            write_text(self.settings_file, after)
        return type(self)(self.root, settings)

    def hash_key(self) -> bytes:
        """The secret behind user hashes: WORKSCOPE_HASH_KEY, or else a file that only the study's owner reads."""
        if key := os.environ.get("WORKSCOPE_HASH_KEY"):
            return key.encode()
        path = self.root / "hash.key"
        if not path.exists():
            with self.writing("a new hash key"):
                if not path.exists():
                    with replacing(path) as temporary:
                        temporary.touch(mode=0o600)
                        temporary.write_text(secrets.token_hex(32), encoding="ascii")
        return path.read_bytes().strip()


def _create(root: Path) -> None:
    if root.exists() and not root.is_dir():
        raise UserError(f"{root} is a file. --study takes a folder; input files come after `workscope run`.")
    if taken := [name for name in ("store", "results", "dagster") if (root / name).exists()]:
        if (root / SETTINGS_FILE).exists():
            return  # Another process has just made the study.
        raise UserError(f"{root} has no {SETTINGS_FILE} but already holds {taken[0]}/. Choose another folder.")
    root.mkdir(parents=True, exist_ok=True)
    with write_lock(root, "the study's creation"):
        if not (root / SETTINGS_FILE).exists():
            write_text(root / SETTINGS_FILE, template(study_format.FORMAT_VERSION))
