"""Probes on disk: trials in store/probes and tables in results/probes, neither of which a refresh touches."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from workscope.probes.dialogue import seeded
from workscope.probes.trials import Ending, Trial
from workscope.study.atomic import read_parquet, write_parquet
from workscope.study.folder import StudyFolder
from workscope.tables.columns import conform, polars_schema
from workscope.tables.probes import ProbeTrials, StoredTrials

VERSION = 1  # Raise it with any change to the prompts, the stresses or the judging: old trials then stay apart.


@dataclass(frozen=True)
class ProbeRun:
    """One model under one setup. More tasks, conditions or samples add to the same run."""

    probe: str
    model: str
    setup: str
    material: int = 0
    """A digest of whatever else decides the outcomes."""

    @property
    def id(self) -> str:
        digest = seeded(VERSION, self.probe, self.model, self.setup, self.material) % 16**8
        return f"{re.sub(r'[^a-z0-9.]+', '-', self.model.lower())[-40:].strip('-.') or 'model'}-{digest:08x}"

    def path(self, study: StudyFolder) -> Path:
        return study.store / "probes" / self.probe / f"{self.id}.parquet"


def labelling_room(study: StudyFolder) -> StudyFolder:
    """The study's settings over another folder, so that a probed labeller's answers and cost are not the study's."""
    return StudyFolder(study.store / "probes" / "labelling", study.settings)


def trial_frame(run: ProbeRun, endings: Mapping[Trial, Ending]) -> pl.DataFrame:
    about = {"probe": run.probe, "probe_run": run.id, "model": run.model, "setup": run.setup}
    rows = [
        about | trial._asdict() | end._asdict() | {"user_turns": sum(m["role"] == "user" for m in end.messages)}
        for trial, end in endings.items()
    ]
    return conform(pl.DataFrame(rows, schema=polars_schema(StoredTrials)), StoredTrials)


def store_trials(study: StudyFolder, run: ProbeRun, endings: Mapping[Trial, Ending]) -> None:
    """Add to the run. A finished trial is never replaced by an unfinished one."""
    trials, path = trial_frame(run, endings), run.path(study)
    pending = pl.col("outcome") == "pending"
    with study.writing("workscope probe"):
        earlier = read_parquet(path).filter(~pending) if path.exists() else trials.clear()
        preferred = pl.concat([trials.filter(~pending), earlier, trials.filter(pending)])
        write_parquet(path, preferred.unique(Trial._fields, keep="first").sort(Trial._fields))


def failed_trials(study: StudyFolder, run: ProbeRun) -> set[Trial]:
    if not run.path(study).exists():
        return set()
    failed = read_parquet(run.path(study), [*Trial._fields, "outcome"]).filter(outcome="error")
    return {Trial(*row) for row in failed.select(Trial._fields).iter_rows()}


def stored_trials(study: StudyFolder, *, with_text: bool = False) -> pl.DataFrame:
    schema = StoredTrials if with_text else ProbeTrials
    paths = sorted((study.store / "probes").glob("*/*.parquet"))
    return pl.concat([schema.create_empty(), *(read_parquet(path, schema.column_names()) for path in paths)])
