"""How the study's holder lets a worker on another machine write for it, and learns of that worker's death.

A ticket is a file. One worker takes it, and keeps a lock on it while it works. Whoever next holds the study withdraws
every ticket and waits for those locks, so a dead run's workers never write beside a new holder.
"""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from filelock import FileLock, Timeout

from workscope.progress import notice

FOLDER = ".workers"


def is_locked(path: Path) -> bool:
    """Whether a live process, this one included, holds a lock file."""
    if not path.exists():
        return False
    try:
        with FileLock(path, timeout=0):
            return False
    except Timeout:
        return True


@dataclass(frozen=True)
class Ticket:
    root: Path
    id: str = field(default_factory=lambda: uuid.uuid4().hex)

    def offer(self) -> Self:
        (self.root / FOLDER).mkdir(exist_ok=True)
        self._file("offered").touch()
        return self

    @contextmanager
    def taking(self) -> Iterator[bool]:
        """Yields False if the ticket is withdrawn, or another worker has taken it."""
        if not self._file("offered").exists():
            yield False
            return
        with FileLock(self._file("lock")):
            try:
                self._file("offered").rename(self._file("taken"))
            except FileNotFoundError:
                yield False
            else:
                yield True

    def is_taken(self) -> bool:
        return self._file("taken").exists()

    def is_worked_on(self) -> bool:
        return is_locked(self._file("lock"))

    def withdraw(self) -> None:
        self._file("offered").unlink(missing_ok=True)
        self._file("taken").unlink(missing_ok=True)

    def _file(self, state: str) -> Path:
        return self.root / FOLDER / f"{self.id}.{state}"


def withdraw_tickets(root: Path) -> None:
    for state in ("offered", "taken"):
        for path in (root / FOLDER).glob(f"*.{state}"):
            path.unlink(missing_ok=True)


def dismiss_workers(root: Path) -> None:
    """Return once no worker writes to the study. The caller holds it."""
    withdraw_tickets(root)
    for path in (root / FOLDER).glob("*.lock"):
        if is_locked(path):
            notice("Waiting for a worker of an earlier run to stop.")
        with FileLock(path):
            pass
        path.unlink(missing_ok=True)
