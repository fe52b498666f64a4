"""Live calls. Threads only send; one loop stores what has arrived and admits more, in one transaction a step."""

import random
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from queue import Empty, SimpleQueue
from typing import Any

from workscope.errors import StoppedEarly
from workscope.llm import tokens
from workscope.llm.allowance import Allowance
from workscope.llm.endpoint import Endpoint
from workscope.llm.ledger import book, store_answer, stored_answer, transaction
from workscope.llm.prices import unknown_price
from workscope.llm.replies import Reply
from workscope.llm.request import Answer, Keyed, Problem, Request, Usage
from workscope.progress import notice

FIRST_BACKOFF_SECONDS, LONGEST_BACKOFF_SECONDS = 0.5, 60.0
LONGEST_RETRY_AFTER_SECONDS = 900
GRACE_SECONDS = 3.0
_POLL_SECONDS, _HEARTBEAT_SECONDS = 0.1, 5.0
_RETRIES_OF_AN_UNREACHED_ADDRESS = 2
_CUT_OFF, _MALFORMED = "answers are cut off", "malformed answers"
_REMEDIES = {
    _CUT_OFF: "Use a model that answers more briefly, lower llm.reasoning_effort, or raise a probe's --max-tokens",
    _MALFORMED: "Check that the server and the model can follow a JSON schema",
}


@dataclass
class _Call:
    keyed: Keyed
    askers: list[Request]
    body: dict[str, Any] | None = None
    """Set while in flight."""
    most_dollars: float = 0.0
    tries: int = 0
    due_at: float = 0.0
    answered_before: int = 0


class Dispatcher:
    def __init__(
        self, endpoint: Endpoint, ledger: sqlite3.Connection, allowance: Allowance, scrub: Callable[[str], str]
    ) -> None:
        self._endpoint, self._ledger, self._allowance, self._scrub = endpoint, ledger, allowance, scrub
        self._calls: dict[str, _Call] = {}
        self._arrivals: SimpleQueue[tuple[_Call, Reply | Exception]] = SimpleQueue()
        self._ready: list[tuple[Request, Answer]] = []
        self._given_up: list[tuple[Request, Answer]] = []
        self._in_flight = self._answered = 0
        # The first call goes alone: it tries the key and the fields, and puts the prefix in the provider's cache.
        self._window = float(endpoint.concurrency if allowance.has_been_answered() else 1)
        self._warm = self._window > 1
        self._wake_at = self._slowed_at = 0.0
        self._reported_limits: tuple[float | None, float | None] = (None, None)
        self._last_failure = ""
        self._stopped = allowance.stopped() is not None
        self.pause: StoppedEarly | None = None
        """Why requests were left unanswered, where the run as a whole has not stopped."""

    def send(self, keyed: Keyed) -> Iterator[tuple[Request, Answer]]:
        """Queue a request, and yield whatever is answered until there is room for another."""
        if keyed.key in self._calls:
            self._calls[keyed.key].askers.append(keyed.request)
        elif not self._stopped:
            self._calls[keyed.key] = _Call(keyed, [keyed.request])
            if self._in_flight < int(self._window):
                self._wake_at = 0.0
        while len(self._calls) >= 2 * self._endpoint.concurrency:
            yield from self._step()

    def finish(self) -> Iterator[tuple[Request, Answer]]:
        while self._calls:
            yield from self._step()
        # In an outage the conversations are not at fault, and must not use up their attempts.
        in_outage = self._allowance.stopped() is not None or not self._allowance.has_been_answered()
        for request, answer in self._given_up:
            if not in_outage or (request.failed_before and answer.problem != "no_connection"):
                yield request, answer
            else:
                self.pause = self._outage()

    def abandon(self) -> None:
        """After an interruption, keep the answers that arrive in the next few seconds: they are paid for."""
        self._stopped, deadline = True, time.time() + GRACE_SECONDS
        if self._in_flight:
            with suppress(sqlite3.Error):
                while self._in_flight and time.time() < deadline:
                    self._wake_at = deadline
                    self._step()
                with transaction(self._ledger):
                    self._allowance.abandon()

    def _step(self) -> list[tuple[Request, Answer]]:
        arrivals = []
        with suppress(Empty):
            arrivals.append(self._arrivals.get(timeout=max(self._wake_at - time.time(), 0)))
            while True:
                arrivals.append(self._arrivals.get_nowait())
        self._in_flight -= len(arrivals)
        with transaction(self._ledger):
            self._allowance.renew()
            for call, reply in arrivals:
                if isinstance(reply, Reply):
                    self._settle(call, reply)
            admitted = [] if self._stopped else self._admit()
        for _, reply in arrivals:
            if isinstance(reply, Exception):
                raise reply
        self._stopped = self._stopped or self._allowance.stopped() is not None
        if self._stopped:
            self._calls = {key: call for key, call in self._calls.items() if call.body is not None}
            self._wake_at = time.time() + _HEARTBEAT_SECONDS
        for call in admitted:
            self._in_flight += 1
            threading.Thread(target=self._call, args=(call, call.body), daemon=True).start()
        ready, self._ready = self._ready, []
        return ready

    def _call(self, call: _Call, body: dict[str, Any]) -> None:
        try:
            self._arrivals.put((call, self._endpoint.send(body)))
        except Exception as error:
            self._arrivals.put((call, error))

    def _admit(self) -> list[_Call]:
        admitted: list[_Call] = []
        now = time.time()
        self._wake_at = now + _HEARTBEAT_SECONDS
        if self._allowance.stopped():
            return admitted
        for key, call in list(self._calls.items()):
            if call.body is not None:
                continue
            if self._in_flight + len(admitted) >= int(self._window):
                break
            if stored := stored_answer(self._ledger, key):
                self._deliver(call, stored)
                continue
            due_at = now + _POLL_SECONDS if self._allowance.is_in_flight(key) else call.due_at
            due_at = max(due_at, self._allowance.next_call_at())
            if due_at > now:
                self._wake_at = min(self._wake_at, due_at)
            elif self._reserve(call):
                admitted.append(call)
            else:
                self._wake_at = min(self._wake_at, now + _POLL_SECONDS)
                break
        return admitted

    def _reserve(self, call: _Call) -> bool:
        allowance, endpoint = self._allowance, self._endpoint
        dollars = 0.0 if allowance.budget is None else endpoint.most_dollars(call.keyed)
        if dollars is None:
            allowance.stop(unknown_price(call.keyed.model))
        elif problem := endpoint.key_problem():
            allowance.stop(problem)
        elif (room := allowance.room_for(dollars)) == "never":
            allowance.stop(allowance.budget_reached(dollars))
        elif room == "now":
            allowance.reserve(call.keyed.key, dollars, self._seconds_of_rate_limit(call.keyed))
            call.body, call.most_dollars = endpoint.body(call.keyed), dollars
            return True
        return False

    def _seconds_of_rate_limit(self, keyed: Keyed) -> float:
        request_limit = self._endpoint.settings.requests_per_minute or self._reported_limits[0]
        token_limit = self._endpoint.settings.tokens_per_minute or self._reported_limits[1]
        seconds = 60 / request_limit if request_limit else 0.0
        if token_limit:
            counted = tokens.input_tokens(keyed.request) + self._endpoint.most_output_tokens(keyed)
            seconds = max(seconds, 60 * counted / token_limit)
        return seconds

    def _settle(self, call: _Call, reply: Reply) -> None:
        key, model, request = call.keyed
        sent, call.body = call.body, None
        self._allowance.release(key)
        self._endpoint.learn_from(self._ledger, model, reply)
        if reply.generated:
            self._charge(call, reply)
        if reply.answer:
            answer = reply.answer._replace(text=self._scrub(reply.answer.text))
            store_answer(self._ledger, key, answer)
            self._deliver(call, answer)
            self._speed_up(reply)
            if answer.problem in (None, "cut_off"):
                failed = answer.problem is not None or not (request.usable is None or request.usable(answer.text))
                self._judge(request, (_CUT_OFF if answer.problem else _MALFORMED) * failed)
        elif error := self._endpoint.fatal_error(reply, model):
            self._allowance.stop(error)
        elif reply.rejected_field and self._endpoint.body(call.keyed) != sent:
            notice(f"{model} does not take `{reply.rejected_field}`; going on without it.")
        else:
            self._retry(call, reply)

    def _charge(self, call: _Call, reply: Reply) -> None:
        _, model, request = call.keyed
        dollars = None
        if reply.answer:
            usage = reply.usage or Usage(tokens.input_tokens(request), 0, 0, tokens.estimate_tokens(reply.answer.text))
            tariff = self._endpoint.tariff(model)
            dollars = tariff.dollars(usage) if tariff else None
            book(self._ledger, self._allowance.run_id, request.account, usage, dollars)
        if self._allowance.budget is not None:
            excess = (dollars or 0) - call.most_dollars
            if excess > 0:
                self._allowance.note_excess(excess)
            elif reply.usage is None:
                self._allowance.hold(-excess)

    def _speed_up(self, reply: Reply) -> None:
        self._answered += 1
        most = self._endpoint.concurrency
        self._window = min(self._window + 1 / self._window, most) if self._warm else most
        self._warm = True
        if self._endpoint.provider != "azure" and any(reply.limits):  # Azure's are not always per minute.
            self._reported_limits = reply.limits

    def _retry(self, call: _Call, reply: Reply) -> None:
        now, retries = time.time(), self._endpoint.settings.retries
        if reply.fault == "no_connection" and not self._warm:
            retries = min(retries, _RETRIES_OF_AN_UNREACHED_ADDRESS)
        if reply.fault == "rate_limit":
            if self._answered > call.answered_before:
                call.tries = 0  # Others get through: the run is being slowed, not refused.
            call.answered_before = self._answered
            if now - self._slowed_at > 1:
                self._window, self._slowed_at = max(self._window / 2, 1), now
        backoff = min(FIRST_BACKOFF_SECONDS * 2**call.tries, LONGEST_BACKOFF_SECONDS) * random.uniform(0.5, 1)
        call.tries += 1
        call.due_at = now + max(backoff, reply.retry_after or 0)
        too_long_a_wait = (reply.retry_after or 0) > LONGEST_RETRY_AFTER_SECONDS
        if too_long_a_wait or (reply.fault == "rate_limit" and call.tries > retries):
            wait = f" and asks for a wait of {reply.retry_after:,.0f} seconds" if reply.retry_after else ""
            cause = f"{self._endpoint.address} keeps limiting the rate ({reply.detail}){wait}. Run again later."
            self._allowance.stop(StoppedEarly(cause))
        elif reply.fault == "bad_request" or call.tries > retries:
            self._give_up(call, reply)
        elif reply.fault == "rate_limit" or reply.retry_after:
            self._allowance.pause(reply.retry_after or backoff)
            if (reply.retry_after or 0) >= 10 and self._slowed_at == now:
                notice(f"The endpoint asks for a wait of {reply.retry_after:,.0f} seconds.")

    def _give_up(self, call: _Call, reply: Reply) -> None:
        problem: Problem = "server_error"
        if reply.fault == "bad_request" or reply.fault == "no_connection":
            problem = reply.fault
        del self._calls[call.keyed.key]
        self._given_up += [(request, Answer("", problem)) for request in call.askers]
        self._judge(call.keyed.request, reply.detail)
        if problem == "no_connection":
            cause = f"{self._endpoint.address} cannot be reached. Check --base-url and the server, then run again."
            self._allowance.stop(StoppedEarly(cause))

    def _judge(self, request: Request, failure: str) -> None:
        self._last_failure = failure or self._last_failure
        if not request.failed_before and self._allowance.note_outcome(failed=bool(failure)) and failure:
            self._allowance.stop(self._outage())

    def _outage(self) -> StoppedEarly:
        remedy = _REMEDIES.get(self._last_failure, "Check the server and the model's name")
        return StoppedEarly(
            f"nearly every call to {self._endpoint.address} fails ({self._last_failure}). {remedy}; then run again."
        )

    def _deliver(self, call: _Call, answer: Answer) -> None:
        del self._calls[call.keyed.key]
        self._ready += [(request, answer) for request in call.askers]
