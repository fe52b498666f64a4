"""The public Python API. Import these names from `workscope`."""

import os
from pathlib import Path
from typing import Any

import polars as pl

from workscope.errors import StoppedEarly, UserError
from workscope.publishing.exports import study_table
from workscope.scoring.estimate import Estimate
from workscope.scoring.metrics import metrics_from_frame
from workscope.scoring.tables import occupation_table
from workscope.study.folder import StudyFolder
from workscope.study.results import require_results
from workscope.study.run_options import RunOptions
from workscope.study.settings.scoring import Scoring
from workscope_reference.edition import load_edition


class Study:
    """A study's folder. Get one from `open_study`."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def run(
        self,
        *inputs: str | os.PathLike[str],
        labeller: str | None = None,
        model: str | None = None,
        base_url: str | None = None,
        budget: float | None = None,
        limit: int | None = None,
        relabel: bool = False,
    ) -> None:
        """As `workscope run`. Raises `StoppedEarly` where that exits with 3."""
        from workscope.orchestration.runs import refresh

        given = {"labelling.labeller": labeller, "llm.model": model, "llm.base_url": base_url, "llm.budget": budget}
        changes = {
            key: _or_variable(value, key) for key, value in given.items() if _or_variable(value, key) is not None
        }
        study = StudyFolder.open(self.path)
        # The budget is checked like a setting, but holds for this run alone.
        cap = study.with_settings(changes, save=False).settings.llm.budget
        changes.pop("llm.budget", None)
        options = RunOptions(inputs=tuple(os.fspath(path) for path in inputs), budget=cap, limit=limit, relabel=relabel)
        results = refresh(study, options, changes)
        if results.manifest.run.stopped:
            raise StoppedEarly(results.manifest.run.stopped)

    def table(self, name: str) -> pl.DataFrame:
        """Any table that `workscope export` offers."""
        return study_table(StudyFolder.open(self.path), name).collect()

    def manifest(self) -> dict[str, Any]:
        return require_results(StudyFolder.open(self.path)).manifest.model_dump(mode="json")


def open_study(path: str | os.PathLike[str]) -> Study:
    """Open the study in a folder, creating it if there is none."""
    return Study(StudyFolder.open(Path(path), create=True).root)


def score_activities(metrics: pl.DataFrame, *, threshold: float = 0.0005, edition: str = "auto") -> pl.DataFrame:
    """The `occupations` table, without intervals, from rows of `side, iwa_id, share, completion, scope`."""
    if not 0 <= threshold < 1:
        raise UserError(f"The threshold is a share from 0 up to 1, not {threshold}.")
    reference = load_edition(edition)
    given = metrics_from_frame(metrics, reference.activities["iwa_id"].to_list())
    return occupation_table(Estimate(reference, Scoring(threshold=threshold), given))


def _or_variable(argument: str | float | None, setting: str) -> str | float | None:
    """An argument beats the environment, as a flag does."""
    variable = f"WORKSCOPE_{setting.partition('.')[2].upper()}"
    return (os.environ.get(variable) or None) if argument is None else argument
