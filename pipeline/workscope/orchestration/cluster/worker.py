"""A Celery worker that labels one study's shards, one at a time."""

import os
import signal
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import dagster as dg
from celery import Task
from celery.exceptions import Ignore, WorkerTerminate
from dagster_celery.make_app import make_app
from dagster_celery.tasks import create_task

from workscope.orchestration.cluster.executor import ShardsOnWorkers, queue_name
from workscope.progress import notice
from workscope.study.lock import holder
from workscope.study.tickets import Ticket

WATCH_SECONDS = 0.5


def serve_shards(root: Path, broker: str) -> None:
    """Until Ctrl-C or SIGTERM. A shard that is under way then goes to another worker."""

    class WithTicket(Task):  # type: ignore[misc]
        def __call__(self, *arguments: Any) -> Any:
            ticket, dismissed = Ticket(root, self.request.id), threading.Event()
            with ticket.taking() as granted:
                if not granted or not holder(root):
                    raise Ignore
                try:
                    with _interrupted_once_unwanted(ticket, dismissed):
                        return self.run(*arguments)
                except (KeyboardInterrupt, dg.DagsterExecutionInterruptedError):
                    if not dismissed.is_set():
                        raise WorkerTerminate(0) from None
                    notice("The run has ended, so its shard is left. The labels so far are stored.")
                    raise Ignore from None

    app = make_app(ShardsOnWorkers(root, broker).app_args())  # type: ignore[no-untyped-call]
    create_task(app, base=WithTicket)  # type: ignore[no-untyped-call]
    worker = app.Worker(
        hostname=f"worker-{os.getpid()}@{socket.gethostname()}",
        queues=[queue_name(root)],
        pool_cls="solo",
        concurrency=1,
        loglevel="WARNING",
        quiet=True,
        redirect_stdouts=False,
        without_gossip=True,
        without_mingle=True,
        ready_callback=lambda _: notice(f"Ready to label shards of {root}. Ctrl-C stops this worker."),
    )
    worker.start()


@contextmanager
def _interrupted_once_unwanted(ticket: Ticket, dismissed: threading.Event) -> Iterator[None]:
    """Stop spending as soon as the run ends or dies. Celery's own handlers would wait for the whole shard."""
    finished = threading.Event()

    def watch() -> None:
        while not finished.wait(WATCH_SECONDS):
            if not (ticket.is_taken() and holder(ticket.root)):
                dismissed.set()
                os.kill(os.getpid(), signal.SIGINT)
                return

    handlers = {number: signal.signal(number, signal.default_int_handler) for number in (signal.SIGINT, signal.SIGTERM)}
    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        try:
            finished.set()
            watcher.join()
        finally:
            for number, handler in handlers.items():
                signal.signal(number, handler)
