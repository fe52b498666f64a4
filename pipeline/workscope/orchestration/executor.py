"""The executor of runs that Dagster launches: it holds the study's lock from the first step to the last."""

from collections.abc import Iterator
from typing import Any

import dagster as dg

from workscope.study.folder import StudyFolder


class HoldingTheStudy(dg.Executor):
    def __init__(self, inner: dg.Executor, study: StudyFolder) -> None:
        self.inner, self.study = inner, study

    @property
    def retries(self) -> Any:
        return self.inner.retries

    def execute(self, plan_context: Any, execution_plan: Any) -> Iterator[dg.DagsterEvent]:
        with self.study.writing(f"Dagster run {plan_context.run_id}"):
            yield from self.inner.execute(plan_context, execution_plan)


def study_executor(study: StudyFolder) -> dg.ExecutorDefinition:
    inner = dg.in_process_executor

    def create(context: dg.InitExecutorContext) -> dg.Executor:
        assert inner.executor_creation_fn is not None
        return HoldingTheStudy(inner.executor_creation_fn(context), study)

    return dg.ExecutorDefinition(inner.name, inner.config_schema, executor_creation_fn=create)
