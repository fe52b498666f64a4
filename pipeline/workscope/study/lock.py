"""One writer at a time. The operating system frees the lock of a process that dies."""

import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

from filelock import FileLock, Timeout

from workscope.progress import notice


@contextmanager
def write_lock(root: Path, purpose: str) -> Iterator[None]:
    """Hold the study, waiting for any other holder and saying who that is. A thread may take it again."""
    lock = FileLock(root.resolve() / ".lock", is_singleton=True)
    holder = root / ".lock-holder"
    try:
        lock.acquire(timeout=0.5)
    except Timeout:
        who = holder.read_text(encoding="utf-8") if holder.exists() else "another process"
        notice(f"Waiting for the study, which is held by {who}. Ctrl-C gives up.")
        lock.acquire()
    try:
        if lock.lock_counter == 1:
            since = f"{datetime.now(UTC):%Y-%m-%d %H:%M:%S} UTC"
            holder.write_text(f"{purpose} (process {os.getpid()} on {socket.gethostname()}, since {since})", "utf-8")
        yield
    finally:
        lock.release()
