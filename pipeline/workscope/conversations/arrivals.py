"""Telling the inbox files that are complete from those that are still being written."""

import time
from pathlib import Path

from workscope.conversations.intake import waiting_inbox_files
from workscope.progress import notice
from workscope.study.folder import StudyFolder

GLANCE_SECONDS = 1.0


def settled_inbox_files(study: StudyFolder, *, unattended: bool) -> list[Path]:
    """The waiting files that have gone unchanged for long enough, watching the fresh ones until they have.

    Someone who drops a file and starts a run is not kept waiting, since a file that grows later is read again. That
    is no comfort if the file is removed once read.
    """
    quiet = study.settings.refresh.settle_seconds
    if not (unattended or study.settings.privacy.remove_inbox_files):
        quiet = min(quiet, GLANCE_SECONDS)
    before = {path: state for path in waiting_inbox_files(study) if (state := file_state(path))}
    newest = max((modified_ns / 1e9 for _, modified_ns in before.values()), default=0)
    wait = min(quiet, newest + quiet - time.time())
    if wait > GLANCE_SECONDS:
        notice(f"Waiting {wait:.0f} s to see that the inbox's newest file is complete (refresh.settle_seconds).")
    time.sleep(max(wait, 0))
    settled = [path for path, state in before.items() if file_state(path) == state]
    if growing := len(before) - len(settled):
        notice(f"Inbox files that are still being written, and are left for the next run: {growing:,}.")
    return settled


def file_state(path: Path) -> tuple[int, int] | None:
    """Size and time of change; None once the file is gone."""
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return status.st_size, status.st_mtime_ns
