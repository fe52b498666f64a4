"""Asking a model many things at once, never the same thing twice.

client = Client(study, RunOptions(budget=5))
requests = [Request([{"role": "user", "content": "2 + 2?"}], account="sums", sample=n, tag=n) for n in range(10)]
for request, answer in client.ask(requests):
    print(request.tag, answer.problem or answer.text)
"""

import sqlite3
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Protocol

from workscope.errors import StoppedEarly
from workscope.llm.allowance import Allowance
from workscope.llm.dispatch import Dispatcher
from workscope.llm.endpoint import Endpoint
from workscope.llm.ledger import is_awaited, open_ledger, record_owners, stored_answer, transaction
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


class Client:
    """Clients with the same `options.run_id`, in any process, share one budget, one pace and one stop."""

    def __init__(self, study: StudyFolder, options: RunOptions, *, scrub: Callable[[str], str] = str) -> None:
        """`scrub` redacts each answer before it is stored."""
        self._study, self._options, self._scrub = study, options, scrub
        self._budget = study.settings.llm.budget if options.budget is None else options.budget
        self.endpoint = Endpoint(study)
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
        self._inspect()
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
                self._cause = allowance.stopped() or sender.pause

    def raise_if_unanswered(self) -> None:
        cause, self._cause = self._cause, None
        if cause:
            raise cause

    def context_tokens(self) -> int | None:
        """The context of `llm.model`, where it is set or the endpoint has told it."""
        self._inspect()
        return self.endpoint.context_tokens

    def _inspect(self) -> None:
        if not self._inspected:
            self.endpoint.inspect()
            self._inspected = True

    def _sender(self, ledger: sqlite3.Connection, allowance: Allowance) -> Sender:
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
                record_owners(ledger, keyed)
                found = [(one, stored_answer(ledger, one.key), is_awaited(ledger, one.key)) for one in keyed]
            yield from found
