"""The provider's Batch API: submitting, and collecting in a later run."""

import sqlite3
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, NamedTuple, cast

import openai

from workscope.errors import StoppedEarly, UserError
from workscope.llm.allowance import Allowance, money
from workscope.llm.batch_files import has_room, record_batch, record_requests, request_line, route, store_output
from workscope.llm.endpoint import Endpoint
from workscope.llm.ledger import is_awaited, transaction
from workscope.llm.prices import BATCH_FACTOR, unknown_price
from workscope.llm.replies import error_names, read_response
from workscope.llm.request import Answer, Keyed, Request
from workscope.progress import notice

ENDED = ("completed", "expired", "cancelled", "failed")
_SECONDS_TO_PROCESS_A_FILE = 120


class OpenBatch(NamedTuple):
    id: str
    created_at: str
    address: str | None
    exported_to: str | None
    remote_id: str | None
    status: str | None
    awaited: int


def open_batches(ledger: sqlite3.Connection) -> list[OpenBatch]:
    rows = ledger.execute(
        """SELECT id, created_at, address, exported_to, remote_id, status, coalesce(waiting, 0) FROM batches
        LEFT JOIN (SELECT batch, count(*) AS waiting FROM batched WHERE awaited GROUP BY batch) ON batch = id
        WHERE waiting OR address IS NOT NULL ORDER BY batches.rowid"""
    )
    return [OpenBatch(*row) for row in rows]


def still_awaited(ledger: sqlite3.Connection) -> StoppedEarly:
    batches = open_batches(ledger)
    causes = []
    if submitted := sum(batch.awaited for batch in batches if batch.address):
        causes.append(f"{submitted:,} requests wait in the Batch API, for up to 24 hours. Run again to collect them.")
    if exported := sum(batch.awaited for batch in batches if batch.exported_to):
        causes.append(
            f"{exported:,} exported requests wait for `workscope batch import FILE`; "
            "`workscope batch cancel` lets a run send them instead."
        )
    return StoppedEarly(" ".join(causes) or "some requests have no answer yet. Run again, or export them as a batch.")


class Submitter:
    """A sender that gathers requests in a nameless temporary file, and submits each file when it is full."""

    def __init__(self, endpoint: Endpoint, ledger: sqlite3.Connection, allowance: Allowance, folder: Path) -> None:
        self._endpoint, self._ledger, self._allowance = endpoint, ledger, allowance
        self._file: IO[bytes] = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
        self._gathered: dict[str, tuple[str, str, str]] = {}
        self._model = ""
        self.pause: StoppedEarly | None = None

    def send(self, keyed: Keyed) -> Iterable[tuple[Request, Answer]]:
        if keyed.key in self._gathered or self._allowance.stopped() or is_awaited(self._ledger, keyed.key):
            return ()
        line = request_line(self._endpoint, keyed)
        if keyed.model != self._model or not has_room(len(self._gathered), self._file.tell(), line):
            self.finish()
        if self._admit(keyed):
            self._file.write(line)
            self._gathered[keyed.key], self._model = (keyed.key, keyed.request.account, keyed.model), keyed.model
        return ()

    def finish(self) -> Iterable[tuple[Request, Answer]]:
        if self._gathered:
            try:
                self._submit()
            except openai.OpenAIError as error:
                self._allowance.stop(_explained(self._endpoint, error))
            self._gathered.clear()
            self._file.seek(0)
            self._file.truncate()
        return ()

    def abandon(self) -> None:
        self._file.close()

    def _admit(self, call: Keyed) -> bool:
        if problem := self._endpoint.key_problem():
            self._allowance.stop(problem)
        elif self._allowance.budget is not None:
            with transaction(self._ledger):
                if (dollars := self._endpoint.most_dollars(call)) is None:
                    self._allowance.stop(unknown_price(call.model))
                elif self._allowance.room_for(dollars * BATCH_FACTOR) == "now":
                    self._allowance.hold(dollars * BATCH_FACTOR)
                else:
                    self._allowance.stop(self._allowance.budget_reached(dollars * BATCH_FACTOR))
        return self._allowance.stopped() is None

    def _submit(self) -> None:
        sdk, ledger, run_id = self._endpoint.sdk, self._ledger, self._allowance.run_id
        self._file.seek(0)
        file = sdk.files.create(file=("workscope.jsonl", self._file), purpose="batch")
        deadline = time.monotonic() + _SECONDS_TO_PROCESS_A_FILE
        while str(file.status) in ("pending", "running") and time.monotonic() < deadline:  # Only on Azure.
            time.sleep(2)
            file = sdk.files.retrieve(file.id)
        # Recorded first: if this process dies before the reply, the next run finds the batch by its file.
        with transaction(ledger):
            batch = record_batch(ledger, run_id, "address", self._endpoint.address)
            ledger.execute("UPDATE batches SET file_id = ?, polled_by = ? WHERE id = ?", (file.id, run_id, batch))
            record_requests(ledger, batch, self._gathered.values())
        try:
            made = sdk.batches.create(
                input_file_id=file.id, endpoint=cast(Any, route(self._endpoint)), completion_window="24h"
            )
        except openai.APIStatusError as error:
            if error.status_code < 500:
                _close(self._endpoint, ledger, batch, [file.id])
            raise
        ledger.execute("UPDATE batches SET remote_id = ?, status = ? WHERE id = ?", (made.id, made.status, batch))
        notice(f"Submitted {made.id}, with {len(self._gathered):,} requests.")


def collect(endpoint: Endpoint, ledger: sqlite3.Connection, allowance: Allowance, scrub: Callable[[str], str]) -> None:
    """Store the answers of every batch that has ended. A run asks about each batch once."""
    query = "SELECT id FROM batches WHERE address = ? AND polled_by != ? ORDER BY rowid"
    for (batch,) in ledger.execute(query, (endpoint.address, allowance.run_id)).fetchall():
        try:
            remote = poll(endpoint, ledger, batch)
            if remote and remote.status in ENDED:
                _take(endpoint, ledger, batch, remote, allowance, scrub)
        except openai.OpenAIError as error:
            allowance.stop(_explained(endpoint, error))
            return
        ledger.execute("UPDATE batches SET polled_by = ? WHERE id = ?", (allowance.run_id, batch))


def poll(endpoint: Endpoint, ledger: sqlite3.Connection, batch: str) -> openai.types.Batch | None:
    """The provider's record of a batch, or None, and no more waiting, if its submission never arrived."""
    file_id, remote_id = ledger.execute("SELECT file_id, remote_id FROM batches WHERE id = ?", (batch,)).fetchone()
    batches = endpoint.sdk.with_options(max_retries=min(endpoint.settings.retries, 2)).batches
    if remote_id:
        remote = batches.retrieve(remote_id)
    elif found := next((listed for listed in batches.list(limit=100) if listed.input_file_id == file_id), None):
        remote = found
    else:
        _close(endpoint, ledger, batch, [file_id])
        return None
    ledger.execute("UPDATE batches SET remote_id = ?, status = ? WHERE id = ?", (remote.id, remote.status, batch))
    return remote


def cancel_submitted(endpoint: Endpoint, ledger: sqlite3.Connection) -> Iterator[str]:
    """Cancel each open batch, yielding a line about it."""
    for batch in [batch for batch in open_batches(ledger) if batch.address]:
        try:
            remote = poll(endpoint, ledger, batch.id) if batch.address == endpoint.address else None
            if remote and remote.status not in (*ENDED, "cancelling"):
                endpoint.sdk.batches.cancel(remote.id)
        except openai.NotFoundError:
            remote = None
        except openai.OpenAIError as error:
            raise _explained(endpoint, error) from None
        if remote:
            yield f"{remote.id} does no more work. The next run collects its finished part, which is charged."
        else:
            _close(endpoint, ledger, batch.id, [])
            yield f"{batch.remote_id or 'A batch'} is not at {endpoint.address}. The study no longer waits for it."


def _take(
    endpoint: Endpoint,
    ledger: sqlite3.Connection,
    batch: str,
    remote: openai.types.Batch,
    allowance: Allowance,
    scrub: Callable[[str], str],
) -> None:
    outputs = [name for name in (remote.output_file_id, remote.error_file_id) if name]
    lines = (line for name in outputs for line in endpoint.sdk.files.content(name).content.splitlines())
    receipt = store_output(endpoint, ledger, lines, scrub)
    _close(endpoint, ledger, batch, [remote.input_file_id, *outputs])
    cost = f" for {money(receipt.dollars)}" if receipt.dollars else ""
    notice(f"Collected {remote.id} ({remote.status}): {receipt.answers:,} answers{cost}.")
    if remote.status == "failed" or (remote.status == "completed" and receipt.faults and not receipt.answers):
        codes = error_names(*(error.code for error in (remote.errors and remote.errors.data) or []))
        cause = codes or next((reply.detail for reply in receipt.faults.values()), "no cause given")
        allowance.stop(
            StoppedEarly(
                f"{remote.id} failed ({cause}). Run with --batch to submit its requests again (with --limit, if the "
                "provider's queue is full), or without to send them at full price."
            )
        )


def _close(endpoint: Endpoint, ledger: sqlite3.Connection, batch: str, files: list[str]) -> None:
    with transaction(ledger):
        ledger.execute("DELETE FROM batched WHERE batch = ?", (batch,))
        ledger.execute("DELETE FROM batches WHERE id = ?", (batch,))
    for name in files:
        try:
            with suppress(openai.NotFoundError):
                endpoint.sdk.files.delete(name)
        except openai.OpenAIError:
            notice(f"The provider's copy of {name} could not be deleted. Delete it there.")


def _explained(endpoint: Endpoint, error: openai.OpenAIError) -> UserError | StoppedEarly:
    if not isinstance(error, openai.APIStatusError):
        return StoppedEarly(f"the Batch API at {endpoint.address} did not answer. Run again; nothing is sent twice.")
    reply = read_response(error.status_code, error.response.content, error.response.headers)
    if error.status_code in (404, 405, 501):
        return UserError(
            f"{endpoint.address} has no Batch API, or no such batch for this key ({reply.detail}). Use the key that "
            "submitted it, give it up with `workscope batch cancel`, or go through `workscope batch export`."
        )
    fatal = endpoint.fatal_error(reply, endpoint.settings.model)
    return fatal or StoppedEarly(f"the Batch API refused ({reply.detail}). Run again later; nothing is sent twice.")
