"""What starts a refresh with no one there: the schedule, and the sensor on the inbox."""

import hashlib
import json
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import dagster as dg

from workscope.conversations.arrivals import file_state
from workscope.conversations.intake import waiting_inbox_files
from workscope.errors import UserError
from workscope.orchestration.instance import close_dead_runs
from workscope.orchestration.refresh_job import JOB
from workscope.study.folder import StudyFolder
from workscope.study.lock import holder
from workscope.study.shards import shard_names

UNFINISHED = [dg.DagsterRunStatus.QUEUED, dg.DagsterRunStatus.STARTING, dg.DagsterRunStatus.STARTED]


def refresh_schedules(study: StudyFolder, *, running: bool) -> list[dg.ScheduleDefinition]:
    settings = study.settings.refresh
    if not settings.schedule:
        return []

    @dg.schedule(
        job=JOB,
        cron_schedule=settings.schedule,
        execution_timezone=settings.time_zone,
        default_status=dg.DefaultScheduleStatus.RUNNING if running else dg.DefaultScheduleStatus.STOPPED,
    )
    def scheduled_refresh(context: dg.ScheduleEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        """Refreshes the study at the times of `refresh.schedule` in study.toml."""
        if not (shard_names(study) or waiting_inbox_files(study) or study.results.exists()):
            return dg.SkipReason("The study is empty.")
        close_dead_runs(study, context.instance)
        # A day, so that a run which was lost before it began cannot stop the schedule for good.
        recent = dg.RunsFilter(statuses=UNFINISHED, created_after=datetime.now(UTC) - timedelta(days=1))
        if context.instance.get_runs_count(recent) >= 2:
            return dg.SkipReason("One run is going on, and another waits for it.")
        return dg.RunRequest()

    return [scheduled_refresh]


def inbox_sensor(study: StudyFolder, *, running: bool) -> dg.SensorDefinition:
    @dg.sensor(
        job=JOB,
        minimum_interval_seconds=min(max(int(study.settings.refresh.settle_seconds), 1), 15),
        default_status=dg.DefaultSensorStatus.RUNNING if running else dg.DefaultSensorStatus.STOPPED,
    )
    def new_inbox_files(context: dg.SensorEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        """Refreshes the study once a new file in its inbox has stopped growing."""
        close_dead_runs(study, context.instance)
        try:
            now = StudyFolder.open(study.root)
        except UserError as error:
            return dg.SkipReason(str(error))
        # For each version of a waiting file: when it was first seen, or None once it has had its run.
        earlier: dict[str, float | None] = json.loads(context.cursor or "{}")
        seen = {version: earlier.get(version, time.time()) for version in _versions(now, waiting_inbox_files(now))}
        ages = {version: time.time() - since for version, since in seen.items() if since is not None}
        settled = [version for version, age in ages.items() if age >= now.settings.refresh.settle_seconds]
        outcome: dg.RunRequest | dg.SkipReason
        if not seen:
            outcome = dg.SkipReason("Nothing new is in the inbox.")
        elif who := holder(now.root):
            outcome = dg.SkipReason(f"The study is held by {who}.")
        elif settled:
            outcome, seen = dg.RunRequest(), seen | dict.fromkeys(settled)
        elif ages:
            outcome = dg.SkipReason("Waiting for the new files to stop growing.")
        else:
            outcome = dg.SkipReason(
                "The waiting files have had their run. If it failed, the schedule, `workscope run` or a change to "
                "study.toml tries again."
            )
        context.update_cursor(json.dumps(seen))
        return outcome

    return new_inbox_files


def _versions(study: StudyFolder, paths: list[Path]) -> list[str]:
    """Digests, since a file's name may hold someone's. New settings give a file another chance."""
    settings = study.settings.model_dump_json()
    return [hashlib.sha256(repr((path, file_state(path), settings)).encode()).hexdigest()[:16] for path in paths]
