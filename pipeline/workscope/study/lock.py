"""One writer at a time. The operating system frees the lock of a process that dies."""

import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

from filelock import FileLock, Timeout

from workscope.progress import notice
from workscope.study.tickets import dismiss_workers, is_locked, withdraw_tickets

LOCK_FILE, HOLDER_FILE = ".lock", ".lock-holder"


@contextmanager
def write_lock(root: Path, purpose: str) -> Iterator[None]:
    """Hold the study, waiting for any other holder and saying who that is. A thread may take it again."""
    lock = FileLock(root.resolve() / LOCK_FILE, is_singleton=True)
    try:
        lock.acquire(timeout=0.5)
    except Timeout:
        notice(f"Waiting for the study, which is held by {holder(root) or 'another process'}. Ctrl-C gives up.")
        lock.acquire()
    outermost = lock.lock_counter == 1
    try:
        if outermost:
            since = f"{datetime.now(UTC):%Y-%m-%d %H:%M:%S} UTC"
            who = f"{purpose} (process {os.getpid()} on {socket.gethostname()}, since {since})"
            (root / HOLDER_FILE).write_text(who, "utf-8")
            dismiss_workers(root)
        yield
    finally:
        try:
            if outermost:
                withdraw_tickets(root)
        finally:
            lock.release()


def holder(root: Path) -> str | None:
    """Who holds the study, unless it is free or this thread's."""
    if FileLock(root.resolve() / LOCK_FILE, is_singleton=True).is_locked or not is_locked(root / LOCK_FILE):
        return None
    path = root / HOLDER_FILE
    return (path.read_text(encoding="utf-8") if path.exists() else "") or "another process"
