"""The executor of every run, whoever starts it: it holds the study from the first step to the last."""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any

import dagster as dg
from dagster._core.execution.retries import RetryMode
from dagster._core.executor.in_process import InProcessExecutor
from dagster._utils.interrupts import raise_interrupts_as

from workscope.errors import UserError
from workscope.orchestration import refresh_job
from workscope.orchestration.cluster.addresses import cluster_broker
from workscope.orchestration.instance import alive, close_dead_runs
from workscope.orchestration.resources import ON_WORKERS, RECORD_FILE, open_run, scratch_folder
from workscope.study.atomic import TEMPORARY_SUFFIX
from workscope.study.folder import StudyFolder
from workscope.study.lock import holder
from workscope.study.results import current_results, draft_results


class HoldingTheStudy(dg.Executor):
    def __init__(self, study: StudyFolder, broker: str | None) -> None:
        self.study = study
        self.inner: dg.Executor = InProcessExecutor(RetryMode.DISABLED)
        if broker:
            from workscope.orchestration.cluster.executor import ShardsOnWorkers

            self.inner = ShardsOnWorkers(study.root, broker)

    @property
    def retries(self) -> RetryMode:
        return self.inner.retries

    def app_args(self) -> Any:
        """Dagster's Celery loop asks the run's executor for these."""
        return self.inner.app_args()  # type: ignore[attr-defined]

    def execute(self, plan_context: Any, execution_plan: Any) -> Iterator[dg.DagsterEvent]:
        study, run_id, publishes = self.study, plan_context.run_id, _publishes(execution_plan)
        with alive(study, run_id), ExitStack() as held:
            if who := holder(study.root):
                plan_context.log.info(f"Waiting for the study, which is held by {who}.")
            with raise_interrupts_as(dg.DagsterExecutionInterruptedError):
                held.enter_context(study.writing(f"Dagster run {run_id}"))
            close_dead_runs(study, plan_context.instance)
            _remove_leftovers(study)
            if publishes:
                shutil.rmtree(draft_results(study).folder, ignore_errors=True)
            held.callback(_forget_run, study, run_id)
            yield from self.inner.execute(plan_context, execution_plan)


def study_executor(study: StudyFolder) -> dg.ExecutorDefinition:
    def create(context: dg.InitExecutorContext) -> dg.Executor:
        has_shards = any(ON_WORKERS in op.tags for op in context.job.get_definition().graph.iterate_op_defs())
        return HoldingTheStudy(study, cluster_broker() if has_shards else None)

    return dg.ExecutorDefinition("holding_the_study", executor_creation_fn=create)


def _publishes(plan: Any) -> bool:
    """Only a run of every asset and check may publish: what else is in the draft could be stale."""
    planned = {key.partition(".")[0] for key in plan.step_keys_to_execute}
    if refresh_job.published_results.node_def.name not in planned:
        return False
    if missing := sorted({asset.node_def.name for asset in refresh_job.ASSETS} - planned):
        raise UserError(
            f"Results are published whole, and this run leaves out {', '.join(missing[:3])}"
            f"{' and more' if missing[3:] else ''}. Use Materialize all: it labels only what is new."
        )
    return True


def _remove_leftovers(study: StudyFolder) -> None:
    """What a killed run left behind."""
    shutil.rmtree(scratch_folder(study.root), ignore_errors=True)
    current, newest = current_results(study), max(study.results.glob("[0-9]*"), default=None)
    if newest and (current is None or newest > current.folder):  # It never became current.
        shutil.rmtree(newest, ignore_errors=True)
    for folder in ("store", "store/labels/*", "results", "results/*"):
        for path in study.root.glob(f"{folder}/.*{TEMPORARY_SUFFIX}"):
            path.unlink(missing_ok=True)


def _forget_run(study: StudyFolder, run_id: str) -> None:
    open_run.cache_clear()
    for path in (scratch_folder(study.root) / run_id).glob("[!.]*"):
        if path.name != RECORD_FILE:
            path.unlink(missing_ok=True)
