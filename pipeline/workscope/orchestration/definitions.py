"""One study's Dagster definitions. `workspace.yaml` and `workscope dagster` load `definitions`."""

import os
from pathlib import Path

import dagster as dg

from workscope.demo.study import DEMO_STUDY, prepare_demo
from workscope.orchestration import refresh_job
from workscope.orchestration.executor import study_executor
from workscope.orchestration.resources import resources
from workscope.study.folder import StudyFolder


def build_definitions(study: StudyFolder) -> dg.Definitions:
    return dg.Definitions(
        assets=refresh_job.ASSETS,
        jobs=[refresh_job.JOB],
        resources=resources(study.root),
        executor=study_executor(study),
    )


@dg.definitions
def definitions() -> dg.Definitions:
    """The study that WORKSCOPE_STUDY names, or else the demo."""
    root = os.environ.get("WORKSCOPE_STUDY")
    return build_definitions(StudyFolder.open(Path(root), create=True) if root else prepare_demo(DEMO_STUDY))
