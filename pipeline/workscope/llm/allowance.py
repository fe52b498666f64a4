"""What a run may still do. Its budget, pace and stop are in the ledger, so that they hold across its processes."""

import sqlite3
import time
import uuid
from typing import Any, Literal

from workscope.errors import StoppedEarly, UserError

LEASE_SECONDS = 60.0
RECENT_CALLS, FEWEST_CALLS_TO_JUDGE, NEARLY_ALL = 40, 20, 0.9
_PACE_SLACK_SECONDS = 0.05


class Allowance:
    """Call every method but `stopped` inside a transaction."""

    def __init__(self, ledger: sqlite3.Connection, run_id: str, budget: float | None) -> None:
        self._ledger, self.run_id, self.budget = ledger, run_id, budget
        self._worker = uuid.uuid4().hex
        ledger.execute("INSERT OR IGNORE INTO runs (run_id) VALUES (?)", (run_id,))

    def stop(self, cause: Exception) -> None:
        """No process of the run makes another call. The first cause stands."""
        self._ledger.execute(
            "UPDATE runs SET stop = ?, stop_is_users = ? WHERE run_id = ? AND stop IS NULL",
            (str(cause), isinstance(cause, UserError), self.run_id),
        )

    def stopped(self) -> UserError | StoppedEarly | None:
        cause, is_users = self._read("stop, stop_is_users")
        return None if cause is None else (UserError if is_users else StoppedEarly)(cause)

    def renew(self) -> None:
        """Show that this worker lives. A dead one's calls may have been billed: they count, but hold no one up."""
        now = time.time()
        self._ledger.execute(
            "UPDATE in_flight SET expires_at = ? WHERE worker = ?", (now + LEASE_SECONDS, self._worker)
        )
        self._write_off("expires_at < ?", now)

    def abandon(self) -> None:
        self._write_off("worker = ?", self._worker)

    def is_in_flight(self, key: str) -> bool:
        query = "SELECT 1 FROM in_flight WHERE run_id = ? AND key = ?"
        return self._ledger.execute(query, (self.run_id, key)).fetchone() is not None

    def room_for(self, dollars: float) -> Literal["now", "later", "never"]:
        """Whether a call that costs at most this fits the budget; `later` once calls in flight have settled."""
        if self.budget is None:
            return "now"
        committed = self._spent() + self._read("unsettled")[0] + self._at_worst(dollars)
        if committed > self.budget:
            return "never"
        query = "SELECT total(dollars) FROM in_flight WHERE run_id = ?"
        return (
            "now" if committed + self._ledger.execute(query, (self.run_id,)).fetchone()[0] <= self.budget else "later"
        )

    def budget_reached(self, dollars: float) -> StoppedEarly:
        unsettled = self._read("unsettled")[0]
        held = f", {money(unsettled)} is held for batches and unanswered calls" if unsettled else ""
        return StoppedEarly(
            f"the budget of {money(self.budget or 0)} is reached: {money(self._spent())} is spent{held}, and the next "
            f"call could cost {money(self._at_worst(dollars))}. Run again to go on; --budget counts per run."
        )

    def next_call_at(self) -> float:
        paced, paused_until = self._read("next_call_at, paused_until")
        return float(max(paced - _PACE_SLACK_SECONDS, paused_until))

    def reserve(self, key: str, dollars: float, seconds_of_rate_limit: float) -> None:
        now = time.time()
        row = (self.run_id, key, self._worker, self._at_worst(dollars), now + LEASE_SECONDS)
        self._ledger.execute("INSERT INTO in_flight VALUES (?, ?, ?, ?, ?)", row)
        self._update("next_call_at = max(next_call_at, ?) + ?", now, seconds_of_rate_limit)

    def release(self, key: str) -> None:
        self._ledger.execute("DELETE FROM in_flight WHERE key = ? AND worker = ?", (key, self._worker))

    def hold(self, dollars: float) -> None:
        """Count against the budget what may be billed, but is not known to be."""
        self._update("unsettled = unsettled + ?", dollars)

    def note_excess(self, dollars: float) -> None:
        """A call cost more than its bound, so this endpoint counts in its own way: expect as much of every call."""
        self._update("largest_excess = max(largest_excess, ?)", dollars)

    def pause(self, seconds: float) -> None:
        self._update("paused_until = max(paused_until, ?)", time.time() + seconds)

    def note_outcome(self, *, failed: bool) -> bool:
        """Whether nearly all of the run's recent calls have now failed."""
        recent = (self._read("recent")[0] + ("x" if failed else "."))[-RECENT_CALLS:]
        self._update("recent = ?", recent)
        return len(recent) >= FEWEST_CALLS_TO_JUDGE and recent.count("x") >= NEARLY_ALL * len(recent)

    def has_been_answered(self) -> bool:
        return self._ledger.execute("SELECT 1 FROM spending WHERE run_id = ?", (self.run_id,)).fetchone() is not None

    def _at_worst(self, dollars: float) -> float:
        return dollars + float(self._read("largest_excess")[0])

    def _spent(self) -> float:
        query = "SELECT total(dollars) FROM spending WHERE run_id = ?"
        return float(self._ledger.execute(query, (self.run_id,)).fetchone()[0])

    def _write_off(self, condition: str, value: object) -> None:
        lost = self._ledger.execute(f"SELECT dollars, run_id FROM in_flight WHERE {condition}", (value,)).fetchall()
        self._ledger.executemany("UPDATE runs SET unsettled = unsettled + ? WHERE run_id = ?", lost)
        self._ledger.execute(f"DELETE FROM in_flight WHERE {condition}", (value,))

    def _read(self, columns: str) -> Any:
        return self._ledger.execute(f"SELECT {columns} FROM runs WHERE run_id = ?", (self.run_id,)).fetchone()

    def _update(self, assignment: str, *values: object) -> None:
        self._ledger.execute(f"UPDATE runs SET {assignment} WHERE run_id = ?", (*values, self.run_id))


def money(dollars: float) -> str:
    return f"${dollars:,.2f}" if dollars >= 0.1 or dollars == 0 else f"${dollars:.4f}"
