"""One study's Dagster definitions. `workspace.yaml` and `workscope dagster` load `definitions`."""

import os
from pathlib import Path

import dagster as dg

from workscope.demo.study import DEMO_STUDY, prepare_demo
from workscope.orchestration import probe_assets, refresh_job
from workscope.orchestration.executor import study_executor
from workscope.orchestration.resources import resources
from workscope.orchestration.triggers import inbox_sensor, refresh_schedules
from workscope.study.folder import StudyFolder
from workscope.study.settings import Settings


def build_definitions(study: StudyFolder, *, automatic: bool = False) -> dg.Definitions:
    """`automatic` turns the schedule and the sensor on, unless someone has turned them off in the UI."""
    return dg.Definitions(
        assets=[*refresh_job.ASSETS, *probe_assets.ASSETS],
        jobs=[refresh_job.JOB, probe_assets.JOB],
        schedules=refresh_schedules(study, running=automatic),
        sensors=[inbox_sensor(study, running=automatic)],
        resources=resources(study.root),
        executor=study_executor(study),
    )


@dg.definitions
def definitions() -> dg.Definitions:
    """The study that WORKSCOPE_STUDY names, or else the demo."""
    if root := os.environ.get("WORKSCOPE_STUDY"):
        return build_definitions(StudyFolder.open(Path(root), create=True), automatic=True)
    return build_definitions(prepare_demo(DEMO_STUDY))


def refresh_of(root: str) -> dg.JobDefinition:
    """What a worker loads, once. It holds no settings: each run brings its own."""
    return build_definitions(StudyFolder(Path(root), Settings(format_version=0))).resolve_job_def("refresh")
