"""Running a study's jobs from a command or a program."""

import signal
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import dagster as dg
from dagster._core.definitions.job_base import InMemoryJob
from dagster._core.execution.api import execute_run

from workscope.errors import StoppedEarly, UserError
from workscope.labelling.registry import active_label_set
from workscope.orchestration.cluster.addresses import check_servers
from workscope.orchestration.definitions import build_definitions
from workscope.orchestration.instance import dagster_home
from workscope.orchestration.label_assets import run_record
from workscope.orchestration.resources import Run
from workscope.study.atomic import write_text
from workscope.study.folder import StudyFolder
from workscope.study.label_sets import label_set_folder
from workscope.study.results import Results, require_results
from workscope.study.run_options import RunOptions

_LABELLING_KEYS = ("labelling.", "llm.")


def refresh(study: StudyFolder, options: RunOptions | None = None, changes: Mapping[str, Any] | None = None) -> Results:
    """Save `changes` to the settings and materialise the refresh. If labelling paused, the manifest says why."""
    options = options or RunOptions()
    with study.writing("workscope run"):
        settings_before = study.settings_file.read_text(encoding="utf-8-sig")
        _refuse_what_pinned_labels_would_ignore(study, options, changes or {})
        study = study.with_settings(changes or {})
        try:
            failed_checks = execute(study, "refresh", options)
        except UserError as error:
            # A mistyped flag must not become the study's setting, unless it has already made labels.
            if changes and not _labelled_with(study, changes):
                write_text(study.settings_file, settings_before)
                if any(key.startswith(_LABELLING_KEYS) for key in changes):
                    raise UserError(f"{error} The choice of labeller was not saved: give its flags again.") from None
            raise
        if failed_checks:
            stopped = run_record(Run(study, options)).stopped
            raise StoppedEarly(" ".join(filter(None, [stopped, *failed_checks, "The last results are unchanged."])))
        return require_results(study)


def execute(study: StudyFolder, job_name: str, options: RunOptions) -> list[str]:
    """Run a job from this process, raising a step's own error. Returns what any blocking check found wrong."""
    run_config = {
        "resources": {"run": {"config": {"options": options.model_dump_json()}}},
        "loggers": {"console": {"config": {"log_level": "CRITICAL"}}},
    }
    check_servers()
    job = build_definitions(study).resolve_job_def(job_name)
    with study.writing(f"the {job_name} job"), dg.DagsterInstance.from_config(str(dagster_home(study))) as instance:
        # Dagster's public ways in either replace the executor or choose the run's id.
        run = instance.create_run_for_job(job, run_id=options.run_id, run_config=run_config)
        try:
            with _sigterm_restored():
                execute_run(InMemoryJob(job), run, instance, raise_on_error=True)
        except dg.DagsterExecutionInterruptedError:
            raise KeyboardInterrupt from None
        except dg.DagsterError:
            if failed := _failed_checks(instance, options.run_id):
                return failed
            raise
    return []


@contextmanager
def _sigterm_restored() -> Iterator[None]:
    """Dagster leaves it handled like SIGINT, which a background job ignores."""
    handler = signal.getsignal(signal.SIGTERM)
    try:
        yield
    finally:
        if handler is not None and threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, handler)


def _failed_checks(instance: dg.DagsterInstance, run_id: str) -> list[str]:
    entries = instance.all_logs(run_id, of_type=dg.DagsterEventType.ASSET_CHECK_EVALUATION)
    evaluations = [entry.get_dagster_event().asset_check_evaluation_data for entry in entries]
    return [
        str(evaluation.description)
        for evaluation in evaluations
        if not evaluation.passed and evaluation.severity == dg.AssetCheckSeverity.ERROR
    ]


def _refuse_what_pinned_labels_would_ignore(
    study: StudyFolder, options: RunOptions, changes: Mapping[str, Any]
) -> None:
    now, wanted = study.settings, study.with_settings(changes, save=False).settings
    if not wanted.labelling.label_set:
        return
    if options.inputs and now.scoring.edition == "stored":
        raise UserError(
            "This study came from a bundle, and cannot tell new conversations from its own. Use another --study."
        )
    if (now.labelling.labeller, now.llm.model) != (wanted.labelling.labeller, wanted.llm.model):
        raise UserError(
            "labelling.label_set in study.toml pins the labels. Remove it to use another labeller or model."
        )


def _labelled_with(study: StudyFolder, changes: Mapping[str, Any]) -> bool:
    if not any(key.startswith(_LABELLING_KEYS) for key in changes):
        return False
    return any(label_set_folder(study, active_label_set(study)).glob("*.parquet"))
