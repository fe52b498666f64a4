"""OpenAI's batch format: writing requests within its limits, and storing the answers that come back."""

import json
import sqlite3
import uuid
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import count, islice
from pathlib import Path
from typing import Any

import orjson

from workscope.errors import StoppedEarly, UserError
from workscope.llm.endpoint import Endpoint
from workscope.llm.ledger import book, is_awaited, store_answer, stored_answer, transaction
from workscope.llm.prices import BATCH_FACTOR
from workscope.llm.replies import Reply, error_names, read_reply
from workscope.llm.request import Answer, Keyed, Request, Usage

MOST_REQUESTS, MOST_BYTES = 50_000, 200_000_000
_LINES_AT_ONCE = 500


def route(endpoint: Endpoint) -> str:
    return "/chat/completions" if endpoint.provider == "azure" else "/v1/chat/completions"


def request_line(endpoint: Endpoint, call: Keyed) -> bytes:
    line = {"custom_id": call.key, "method": "POST", "url": route(endpoint), "body": endpoint.body(call)}
    return orjson.dumps(line) + b"\n"


def has_room(requests: int, size: int, line: bytes) -> bool:
    return requests < MOST_REQUESTS and size + len(line) <= MOST_BYTES


def record_batch(ledger: sqlite3.Connection, run_id: str, column: str, destination: str) -> str:
    batch = uuid.uuid4().hex[:12]
    row = (batch, run_id, f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC", destination)
    ledger.execute(f"INSERT INTO batches (id, run_id, created_at, {column}) VALUES (?, ?, ?, ?)", row)
    return batch


def record_requests(ledger: sqlite3.Connection, batch: str, rows: Iterable[tuple[str, str, str]]) -> None:
    """Each row is a key, an account and a model."""
    query = "INSERT OR IGNORE INTO batched (batch, key, account, model) VALUES (?, ?, ?, ?)"
    ledger.executemany(query, [(batch, *row) for row in rows])


def stop_awaiting_exports(ledger: sqlite3.Connection) -> int:
    """Their requests may be sent again, though their answers can still be imported."""
    exports = "SELECT id FROM batches WHERE exported_to IS NOT NULL"
    return ledger.execute(f"UPDATE batched SET awaited = 0 WHERE awaited AND batch IN ({exports})").rowcount


def exported_files(ledger: sqlite3.Connection, run_id: str) -> list[tuple[str, str, int]]:
    """The batch id, path and number of requests of each file that a run wrote."""
    query = """SELECT id, exported_to, (SELECT count(*) FROM batched WHERE batch = id) FROM batches
        WHERE run_id = ? AND exported_to IS NOT NULL ORDER BY rowid"""
    return ledger.execute(query, (run_id,)).fetchall()


def may_overwrite(path: Path) -> bool:
    """Only an earlier export may be replaced: another file could hold answers that were paid for."""
    if not path.is_file():
        return True
    with path.open("rb") as file:
        start = file.read(200)
    return not start or (start.startswith(b'{"custom_id"') and b'"method":"POST"' in start)


class Exporter:
    """A sender that appends to FILE, then FILE-2 and so on as each one fills."""

    def __init__(self, endpoint: Endpoint, ledger: sqlite3.Connection, run_id: str, path: Path) -> None:
        self._endpoint, self._ledger, self._run_id, self._first_path = endpoint, ledger, run_id, path
        self._waiting: dict[str, Keyed] = {}
        files = exported_files(ledger, run_id)
        self._batch, written, self._requests = files[-1] if files else ("", "", MOST_REQUESTS)
        self._path, self._size = Path(written), Path(written).stat().st_size if written else 0
        self.pause: StoppedEarly | None = None

    def send(self, keyed: Keyed) -> Iterable[tuple[Request, Answer]]:
        self._waiting[keyed.key] = keyed
        return self.finish() if len(self._waiting) >= _LINES_AT_ONCE else ()

    def finish(self) -> Iterable[tuple[Request, Answer]]:
        with transaction(self._ledger):
            for call in self._waiting.values():
                if not is_awaited(self._ledger, call.key):
                    self._append(call)
        self._waiting.clear()
        return ()

    def abandon(self) -> None:
        pass

    def _append(self, call: Keyed) -> None:
        line = request_line(self._endpoint, call)
        if not has_room(self._requests, self._size, line):
            self._path = self._next_path()
            self._batch = record_batch(self._ledger, self._run_id, "exported_to", str(self._path))
            self._requests = self._size = 0
        record_requests(self._ledger, self._batch, [(call.key, call.request.account, call.model)])
        with self._path.open("ab" if self._requests else "wb") as file:
            self._size += file.write(line)
        self._requests += 1

    def _next_path(self) -> Path:
        first, written = self._first_path, {path for _, path, _ in exported_files(self._ledger, self._run_id)}
        paths = (first.with_stem(f"{first.stem}-{number}") if number > 1 else first for number in count(1))
        return next(path for path in paths if str(path) not in written and may_overwrite(path))


@dataclass
class Receipt:
    """What became of a batch's output."""

    answers: int = 0
    known: int = 0
    forgotten: int = 0
    foreign: int = 0
    dollars: float = 0.0
    faults: dict[str, Reply] = field(default_factory=dict)
    unreadable_lines: list[int] = field(default_factory=list)
    batches: set[str] = field(default_factory=set)


def store_output(
    endpoint: Endpoint, ledger: sqlite3.Connection, lines: Iterable[str | bytes], scrub: Callable[[str], str]
) -> Receipt:
    """Store and book each answer once, however often it is read. Requests left without one may be sent again."""
    receipt, replies = Receipt(), iter(enumerate(lines, 1))
    while some := list(islice(replies, _LINES_AT_ONCE)):
        with transaction(ledger):
            for number, line in some:
                if parsed := _read_line(line):
                    _store_reply(endpoint, ledger, *parsed, scrub, receipt)
                elif line.strip():
                    receipt.unreadable_lines.append(number)
    with transaction(ledger):
        # Where nothing was answered, the batch is at fault, and its conversations have not failed.
        for key, reply in receipt.faults.items() if receipt.answers else ():
            if (reply.fault == "bad_request" or reply.fault == "server_error") and not reply.rejected_field:
                store_answer(ledger, key, Answer("", reply.fault))
        ledger.executemany("UPDATE batched SET awaited = 0 WHERE batch = ?", [(batch,) for batch in receipt.batches])
    return receipt


def output_lines(path: Path) -> Iterator[str]:
    with path.open("rb") as file:
        encoding = json.detect_encoding(file.read(4))
    with path.open(encoding=encoding, errors="replace") as file:
        yield from file


def _read_line(line: str | bytes) -> tuple[str, Reply] | None:
    try:
        record: Any = json.loads(line)
        key, response, error = str(record["custom_id"]), record.get("response") or {}, record.get("error")
        status, body = int(response.get("status_code") or 0), response.get("body")
    except (ValueError, LookupError, TypeError, OverflowError, AttributeError, RecursionError):
        return None
    if "method" in record and "body" in record:
        raise UserError("That file holds requests, not answers. Import the output file of the batch that ran them.")
    if status or body:
        inner = error.get("error", error) if isinstance(error, dict) else error
        return key, read_reply(status or 200, body or {"error": inner}, {})
    if not error:
        return None
    code = error.get("code") if isinstance(error, dict) else None
    if code in ("content_filter", "context_length_exceeded"):
        return key, read_reply(400, {"error": error}, {})
    return key, Reply(fault="no_connection", detail=error_names(code) or "not run")


def _store_reply(
    endpoint: Endpoint,
    ledger: sqlite3.Connection,
    key: str,
    reply: Reply,
    scrub: Callable[[str], str],
    receipt: Receipt,
) -> None:
    sent = ledger.execute(
        """SELECT batch, run_id, account, model, forgotten FROM batched JOIN batches ON batch = id WHERE key = ?
        ORDER BY batches.rowid DESC""",
        (key,),
    ).fetchone()
    if sent is None:
        is_known = stored_answer(ledger, key) is not None
        receipt.known += is_known
        receipt.foreign += not is_known
        return
    batch, run_id, account, model, forgotten = sent
    receipt.batches.add(batch)
    endpoint.learn_from(ledger, model, reply)
    if reply.answer is None:
        if not forgotten:
            receipt.faults[key] = reply
        return
    if reply.generated:
        tariff = endpoint.tariff(model)
        dollars = tariff.dollars(reply.usage) * BATCH_FACTOR if tariff and reply.usage else None
        book(ledger, run_id, account, reply.usage or Usage(), dollars)
        receipt.dollars += dollars or 0
    ledger.execute("DELETE FROM batched WHERE key = ?", (key,))
    if forgotten:
        receipt.forgotten += 1
    else:
        ledger.execute("DELETE FROM answers WHERE key = ? AND problem IN ('bad_request', 'server_error')", (key,))
        store_answer(ledger, key, reply.answer._replace(text=scrub(reply.answer.text)))
        receipt.answers += 1
