"""Dagster's own storage: inside the study, or in PostgreSQL on a cluster. Its UI shows every run."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import dagster as dg
from filelock import FileLock

from workscope.orchestration.cluster.addresses import STORAGE_VARIABLE, cluster_broker
from workscope.study.atomic import write_text
from workscope.study.folder import StudyFolder
from workscope.study.tickets import is_locked

CONFIGURATION = """\
telemetry:
  enabled: false
nux:
  enabled: false
compute_logs:
  module: dagster._core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager
"""
POSTGRES = f"""\
storage:
  postgres:
    postgres_url:
      env: {STORAGE_VARIABLE}
"""


def dagster_home(study: StudyFolder) -> Path:
    """The study's DAGSTER_HOME. Its owner may edit `dagster.yaml`."""
    home, text = study.dagster_home, CONFIGURATION
    if cluster_broker():
        home, text = home / "cluster", text + POSTGRES
    if not (home / "dagster.yaml").exists():
        write_text(home / "dagster.yaml", text)
    return home


@contextmanager
def alive(study: StudyFolder, run_id: str) -> Iterator[None]:
    """Hold a lock for as long as a run's process lives. Dagster itself never learns of a kill."""
    folder = study.dagster_home / "running"
    folder.mkdir(parents=True, exist_ok=True)
    marker = folder / f"{run_id}.run"
    try:
        with FileLock(marker.with_suffix(".lock")):
            marker.touch()
            try:
                yield
            finally:
                marker.unlink(missing_ok=True)
    finally:
        marker.with_suffix(".lock").unlink(missing_ok=True)


def close_dead_runs(study: StudyFolder, instance: dg.DagsterInstance) -> None:
    """Mark as failed the runs whose process is gone, which would stay "started" and fill Dagster's queue."""
    for marker in (study.dagster_home / "running").glob("*.run"):
        if is_locked(marker.with_suffix(".lock")):
            continue
        run = instance.get_run_by_id(marker.stem)
        if run and not run.is_finished:
            instance.report_run_failed(run, "The run's process was killed. The next run goes on with its work.")
        marker.unlink(missing_ok=True)
        marker.with_suffix(".lock").unlink(missing_ok=True)
