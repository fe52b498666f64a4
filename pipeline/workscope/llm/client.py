"""Asking a model many things at once, never the same thing twice.

client = Client(study, RunOptions(budget=5))
requests = [Request([{"role": "user", "content": "2 + 2?"}], account="sums", sample=n, tag=n) for n in range(10)]
for request, answer in client.ask(requests):
    print(request.tag, answer.problem or answer.text)
"""

import sqlite3
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Protocol

from filelock import FileLock

from workscope.errors import StoppedEarly
from workscope.llm.allowance import Allowance
from workscope.llm.batch_files import Exporter
from workscope.llm.batches import Submitter, collect, still_awaited
from workscope.llm.dispatch import Dispatcher
from workscope.llm.endpoint import Endpoint
from workscope.llm.ledger import (
    is_awaited,
    key_in_use,
    ledger_path,
    open_ledger,
    record_owners,
    stored_answer,
    transaction,
)
from workscope.llm.request import Answer, Keyed, Request
from workscope.study.folder import StudyFolder
from workscope.study.run_options import RunOptions

_LOOKUPS_AT_ONCE = 64


class Sender(Protocol):
    """Where the requests with no stored answer go."""

    pause: StoppedEarly | None

    def send(self, keyed: Keyed) -> Iterable[tuple[Request, Answer]]: ...

    def finish(self) -> Iterable[tuple[Request, Answer]]: ...

    def abandon(self) -> None: ...


class _Nowhere:
    pause: StoppedEarly | None = None

    def send(self, keyed: Keyed) -> Iterable[tuple[Request, Answer]]:
        return ()

    def finish(self) -> Iterable[tuple[Request, Answer]]:
        return ()

    def abandon(self) -> None:
        pass


class Client:
    """Clients with the same `options.run_id`, in any process, share one budget, one pace and one stop."""

    def __init__(self, study: StudyFolder, options: RunOptions, *, scrub: Callable[[str], str] = str) -> None:
        """`scrub` redacts each answer before it is stored."""
        self._study, self._options, self._scrub = study, options, scrub
        self._budget = study.settings.llm.budget if options.budget is None else options.budget
        self.endpoint = Endpoint(study)
        self._offline = options.stored_answers_only or options.export_to is not None
        self._inspected = False
        self._cause: Exception | None = None

    def ask(self, requests: Iterable[Request]) -> Iterator[tuple[Request, Answer]]:
        """Yield each request with its answer, in any order; then, if some have none, raise the cause.

        That is `StoppedEarly` (budget, quota, outage, a batch not back yet) or `UserError` (key, model, price).
        """
        yield from self.answers(requests)
        self.raise_if_unanswered()

    def answers(self, requests: Iterable[Request]) -> Iterator[tuple[Request, Answer]]:
        """As `ask`, but the cause waits for `raise_if_unanswered`, so that later steps can use what is stored."""
        self.inspect()
        with open_ledger(self._study) as ledger:
            allowance = Allowance(ledger, self._options.run_id, self._budget)
            sender = self._sender(ledger, allowance)
            unanswered = 0
            try:
                for keyed, stored, awaited in self._looked_up(ledger, requests):
                    unanswered += 1
                    for answered in [(keyed.request, stored)] if stored else [] if awaited else sender.send(keyed):
                        unanswered -= 1
                        yield answered
                for answered in sender.finish():
                    unanswered -= 1
                    yield answered
            finally:
                sender.abandon()
                self.endpoint.close()
            if unanswered:
                self._cause = allowance.stopped() or sender.pause or still_awaited(ledger)

    def raise_if_unanswered(self) -> None:
        cause, self._cause = self._cause, None
        if cause:
            raise cause

    def inspect(self) -> None:
        """Let `endpoint` learn its context, for a caller that fits its requests to that."""
        if not (self._inspected or self._offline):
            self.endpoint.inspect()
            self._inspected = True

    def _sender(self, ledger: sqlite3.Connection, allowance: Allowance) -> Sender:
        if self._options.export_to:
            return Exporter(self.endpoint, ledger, self._options.run_id, Path(self._options.export_to))
        if self._offline:
            return _Nowhere()
        folder = ledger_path(self._study).parent
        with FileLock(folder / "collecting.lock"):
            collect(self.endpoint, ledger, allowance, self._scrub)
        if self._options.batch:
            return Submitter(self.endpoint, ledger, allowance, folder)
        return Dispatcher(self.endpoint, ledger, allowance, self._scrub)

    def _looked_up(
        self, ledger: sqlite3.Connection, requests: Iterable[Request]
    ) -> Iterator[tuple[Keyed, Answer | None, bool]]:
        settings, remaining = self._study.settings.llm, iter(requests)
        while some := list(islice(remaining, _LOOKUPS_AT_ONCE)):
            keyed = [
                Keyed(r.key(settings.model, settings.reasoning_effort), r.model or settings.model, r) for r in some
            ]
            with transaction(ledger):
                keyed = [one._replace(key=key_in_use(ledger, one.key, one.request)) for one in keyed]
                record_owners(ledger, keyed)
                found = [(one, stored_answer(ledger, one.key), is_awaited(ledger, one.key)) for one in keyed]
            yield from found
