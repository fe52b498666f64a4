"""Dagster's own storage, kept inside the study so that its UI shows every run."""

from pathlib import Path

from workscope.study.atomic import write_text
from workscope.study.folder import StudyFolder

CONFIGURATION = """\
telemetry:
  enabled: false
compute_logs:
  module: dagster._core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager
"""


def dagster_home(study: StudyFolder) -> Path:
    """The study's DAGSTER_HOME. Its owner may edit `dagster.yaml`."""
    path = study.dagster_home / "dagster.yaml"
    if not path.exists():
        write_text(path, CONFIGURATION)
    return study.dagster_home
