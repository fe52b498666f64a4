"""Dagster's Celery executor, sending only the shards to workers.

The other steps are short and share what they load, and only the process that holds the study may publish, so they
run here. That process also needs no worker to see its input files, hash key or reference edition.
"""

import errno
import hashlib
import time
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import dagster as dg
import kombu.exceptions
import redis
from celery.exceptions import TaskRevokedError
from celery.result import EagerResult
from dagster._core.execution.api import ExecuteRunWithPlanIterable, create_execution_plan
from dagster._core.execution.context_creation_job import PlanExecutionContextManager
from dagster._core.execution.plan.execute_plan import inner_plan_execution_iterator
from dagster._core.execution.retries import RetryMode
from dagster._grpc.types import ExecuteStepArgs
from dagster._utils.interrupts import check_captured_interrupt
from dagster_celery import core_execution_loop
from dagster_celery.config import TASK_EXECUTE_PLAN_NAME
from dagster_celery.executor import CeleryExecutor
from dagster_shared.serdes import pack_value

from workscope.errors import StoppedEarly, UserError
from workscope.orchestration.resources import ON_WORKERS
from workscope.progress import notice
from workscope.study.tickets import Ticket

# Celery hands out again a message that a worker received and never finished. Tickets drop the needless copies.
REDELIVERY_SECONDS = 120
RESULT_SECONDS = 3.0  # From a worker's last write to its result's arrival.
MOST_DEATHS = 3
HINT_SECONDS, PATIENCE_SECONDS = 15.0, 900.0

# Its pause after each layer of steps is a second, which is most of a small refresh.
core_execution_loop.TICK_SECONDS = 0.1  # type: ignore[assignment]


def queue_name(root: Path) -> str:
    """A queue for each study, so that several can share one Redis."""
    return f"workscope-{hashlib.sha256(bytes(root)).hexdigest()[:12]}"


class ShardsOnWorkers(CeleryExecutor):
    def __init__(self, root: Path, broker: str) -> None:
        settings = {
            "task_acks_late": True,
            "broker_transport_options": {"visibility_timeout": REDELIVERY_SECONDS, "max_retries": 3},
            "broker_connection_retry_on_startup": True,
        }
        super().__init__(RetryMode.DISABLED, broker=broker, backend=broker, config_source=settings)  # type: ignore[no-untyped-call]
        self.root, self.sent, self.done = root, 0, 0
        self.last_sign_of_work, self._hinted = time.monotonic(), False

    def execute(self, plan_context: Any, execution_plan: Any) -> Iterator[dg.DagsterEvent]:
        loop: Any = core_execution_loop.core_celery_execution_loop
        try:
            for event in loop(plan_context, execution_plan, self._start):
                yield event
                if event.is_step_failure and ON_WORKERS in execution_plan.get_step_by_key(event.step_key).tags:
                    raise _workers_error(event.step_failure_data.error)
        except (redis.RedisError, kombu.exceptions.OperationalError):
            raise StoppedEarly("the connection to Redis was lost. Run again; finished shards are kept.") from None

    def mind_the_silence(self) -> None:
        silence = time.monotonic() - self.last_sign_of_work
        how = f"Start one with `workscope worker --study {self.root}`; the path must be the same on every machine."
        if silence > PATIENCE_SECONDS:
            raise StoppedEarly(f"no worker has taken a shard for {PATIENCE_SECONDS / 60:.0f} minutes. {how}")
        if silence > HINT_SECONDS and not self._hinted:
            self._hinted = True
            notice(f"Waiting for a worker. {how}")

    @cached_property
    def _job(self) -> Any:
        return dg.build_reconstructable_job("workscope.orchestration.definitions", "refresh_of", (str(self.root),))

    def _start(self, app: Any, context: Any, step: Any, queue: str, priority: int, known_state: Any) -> Any:
        if ON_WORKERS not in step.tags:
            return EagerResult(step.key, list(_run_here(context, step.key, known_state)), "SUCCESS")
        arguments = ExecuteStepArgs(
            job_origin=self._job.get_python_origin(),
            run_id=context.run_id,
            step_keys_to_execute=[step.key],
            instance_ref=context.instance.get_ref(),
            retry_mode=RetryMode.DISABLED,
            known_state=known_state,
        )
        self.sent, self.last_sign_of_work = self.sent + 1, time.monotonic()
        return ShardTask(self, app, step.get_mapping_key(), [pack_value(arguments), self._job.to_dict()])


class ShardTask:
    """Stands in for Celery's result in Dagster's loop, and sends the shard again when its worker dies."""

    def __init__(self, executor: ShardsOnWorkers, app: Any, shard: str, arguments: list[Any]) -> None:
        self._executor, self._app, self._shard, self._arguments = executor, app, int(shard), arguments
        self._deaths, self._revoked = 0, False
        self._send()

    def ready(self) -> bool:
        if self._revoked:
            return True
        if not self._ticket.is_taken():
            self._seen = time.monotonic()
            self._executor.mind_the_silence()
        elif self._result.ready():
            self._executor.last_sign_of_work = time.monotonic()
            return True
        elif self._ticket.is_worked_on():
            self._seen = self._executor.last_sign_of_work = time.monotonic()
        elif time.monotonic() - self._seen > RESULT_SECONDS:
            self._replace_worker()
        return False

    def get(self) -> Any:
        if self._revoked:
            raise TaskRevokedError
        events = self._result.get()
        self._result.forget()
        self._executor.done += 1
        notice(f"Shards back from workers: {self._executor.done:,} of {self._executor.sent:,}")
        return events

    def revoke(self) -> None:
        self._revoked = True
        self._ticket.withdraw()

    def _send(self) -> None:
        self._ticket, self._seen = Ticket(self._executor.root).offer(), time.monotonic()
        queue = queue_name(self._executor.root)
        self._result = self._app.send_task(
            TASK_EXECUTE_PLAN_NAME, self._arguments, task_id=self._ticket.id, queue=queue, routing_key=queue
        )

    def _replace_worker(self) -> None:
        self._ticket.withdraw()
        self._deaths += 1
        if self._deaths == MOST_DEATHS:
            raise StoppedEarly(
                f"{MOST_DEATHS} workers died on shard {self._shard}. Check their memory and logs, then run again."
            )
        notice(f"The worker on shard {self._shard} is gone. Another will take the shard.")
        self._send()


def _run_here(context: Any, step_key: str, known_state: Any) -> Iterator[str]:
    plan = create_execution_plan(context.job, context.run_config, [step_key], known_state)
    manager = PlanExecutionContextManager(
        job=context.job,
        execution_plan=plan,
        run_config=context.run_config,
        dagster_run=context.dagster_run,
        instance=context.instance,
        retry_mode=RetryMode.DISABLED,
        raise_on_error=context.raise_on_error,
    )
    for event in ExecuteRunWithPlanIterable(plan, inner_plan_execution_iterator, manager):
        if check_captured_interrupt():  # The end of the inner plan would forget it.
            raise dg.DagsterExecutionInterruptedError
        yield dg.serialize_value(event)


def _workers_error(error: Any) -> Exception:
    cause = error
    while cause:
        message = cause.message.partition(": ")[2].strip()
        if cause.cls_name == UserError.__name__:
            return UserError(f"On a worker: {message}")
        if cause.cls_name == StoppedEarly.__name__:
            return StoppedEarly(message)
        if message.startswith((f"[Errno {errno.ENOSPC}]", f"[Errno {errno.EDQUOT}]")):
            return OSError(errno.ENOSPC, message)
        if cause.cls_name == PermissionError.__name__:
            return UserError(f"On a worker: {message}. Run every part as a user who can write to the study.")
        cause = cause.cause
    return RuntimeError(f"A worker failed:\n{error.to_string()}")
