"""The study's record of answers and spending: one SQLite file, shared by every process. It holds no request."""

import errno
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from workscope.errors import StoppedEarly, UserError
from workscope.llm.request import Answer, Keyed, Request, Usage
from workscope.study.folder import StudyFolder

_TABLES = """
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS answers (key TEXT PRIMARY KEY, text TEXT NOT NULL, problem TEXT) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS owners (
    owner TEXT, key TEXT, account TEXT, sample INTEGER, PRIMARY KEY (owner, key, account)
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS spending (
    run_id TEXT, account TEXT, calls INTEGER, input_tokens INTEGER, cached_tokens INTEGER, output_tokens INTEGER,
    dollars REAL, PRIMARY KEY (run_id, account)
);
CREATE TABLE IF NOT EXISTS runs (
    run_id TEXT PRIMARY KEY, stop TEXT, stop_is_users INTEGER, unsettled REAL DEFAULT 0, next_call_at REAL DEFAULT 0,
    paused_until REAL DEFAULT 0, recent TEXT DEFAULT '', largest_excess REAL DEFAULT 0
);
CREATE TABLE IF NOT EXISTS in_flight (
    run_id TEXT, key TEXT, worker TEXT, dollars REAL, expires_at REAL, PRIMARY KEY (run_id, key)
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS facts (model_at TEXT, name TEXT, value, PRIMARY KEY (model_at, name));
CREATE TABLE IF NOT EXISTS batches (
    id TEXT PRIMARY KEY, run_id TEXT, created_at TEXT, address TEXT, exported_to TEXT, file_id TEXT, remote_id TEXT,
    status TEXT, polled_by TEXT
);
CREATE TABLE IF NOT EXISTS batched (
    key TEXT, batch TEXT, account TEXT, model TEXT, awaited INTEGER DEFAULT 1, forgotten INTEGER DEFAULT 0,
    PRIMARY KEY (key, batch)
) WITHOUT ROWID;
PRAGMA user_version = 1;
COMMIT;
"""
PAID_FOR = """(
    EXISTS (SELECT 1 FROM answers WHERE key = owners.key AND problem IS NOT 'too_long')
    OR EXISTS (SELECT 1 FROM batched WHERE key = owners.key AND awaited)
)"""


def ledger_path(study: StudyFolder) -> Path:
    return study.store / "llm" / "ledger.sqlite"


@contextmanager
def open_ledger(study: StudyFolder) -> Iterator[sqlite3.Connection]:
    path = ledger_path(study)
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        # SQLite's default rollback journal: unlike WAL, it works in a network folder.
        with closing(sqlite3.connect(path, timeout=120, isolation_level=None, check_same_thread=False)) as ledger:
            ledger.execute("PRAGMA secure_delete = ON")
            if not ledger.execute("PRAGMA user_version").fetchone()[0]:
                ledger.executescript(_TABLES)
            yield ledger
    except sqlite3.DatabaseError as error:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code == sqlite3.SQLITE_FULL:
            raise OSError(errno.ENOSPC, "No space left on device", str(path)) from None
        if code in (sqlite3.SQLITE_IOERR, sqlite3.SQLITE_BUSY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY):
            raise StoppedEarly(
                f"{path} cannot be written ({error}). Check that the disk has room and run again; answers are kept."
            ) from None
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            raise UserError(
                f"{path} is damaged. Restore it from a backup, or remove it: labels are kept, but the record of "
                "spending and of waiting batches is lost."
            ) from None
        raise


@contextmanager
def transaction(ledger: sqlite3.Connection) -> Iterator[None]:
    ledger.execute("BEGIN IMMEDIATE")
    with ledger:
        yield


def stored_answer(ledger: sqlite3.Connection, key: str) -> Answer | None:
    row = ledger.execute("SELECT text, problem FROM answers WHERE key = ?", (key,)).fetchone()
    return Answer(*row) if row else None


def store_answer(ledger: sqlite3.Connection, key: str, answer: Answer) -> None:
    ledger.execute("INSERT OR IGNORE INTO answers VALUES (?, ?, ?)", (key, *answer))


def is_awaited(ledger: sqlite3.Connection, key: str) -> bool:
    return ledger.execute("SELECT 1 FROM batched WHERE key = ? AND awaited", (key,)).fetchone() is not None


def key_in_use(ledger: sqlite3.Connection, key: str, request: Request) -> str:
    """The key under which this was paid for before its text was redacted further; or else `key`."""
    if not request.redacted_since or stored_answer(ledger, key) or is_awaited(ledger, key):
        return key
    earlier = ledger.execute(
        f"SELECT key FROM owners WHERE owner = ? AND account = ? AND sample = ? AND {PAID_FOR}",
        (request.owner, request.account, request.sample),
    ).fetchone()
    return earlier[0] if earlier else key


def record_owners(ledger: sqlite3.Connection, requests: Sequence[Keyed]) -> None:
    rows = [(r.owner, key, r.account, r.sample) for key, _, r in requests if r.owner]
    ledger.executemany("INSERT OR IGNORE INTO owners VALUES (?, ?, ?, ?)", rows)


def book(ledger: sqlite3.Connection, run_id: str, account: str, usage: Usage, dollars: float | None) -> None:
    """Add one paid call. One unknown price makes the sum unknown."""
    ledger.execute(
        """INSERT INTO spending VALUES (?, ?, 1, ?, ?, ?, ?) ON CONFLICT (run_id, account) DO UPDATE SET
        calls = calls + 1, input_tokens = input_tokens + excluded.input_tokens,
        cached_tokens = cached_tokens + excluded.cached_tokens, output_tokens = output_tokens + excluded.output_tokens,
        dollars = dollars + excluded.dollars""",
        (run_id, account, usage.input_tokens, usage.cached_tokens, usage.output_tokens, dollars),
    )
