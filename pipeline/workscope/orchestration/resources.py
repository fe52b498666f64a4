"""What every step of a run is given: the study, this run's options, and a place for small outputs."""

import json
import os
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import dagster as dg
import polars as pl

from workscope.conversations.population import study_population
from workscope.errors import UserError
from workscope.labelling import registry
from workscope.labelling.labeller import Labeller
from workscope.scoring.estimate import Evidence
from workscope.study.atomic import write_text
from workscope.study.folder import StudyFolder
from workscope.study.label_sets import LabelSet
from workscope.study.results import Results, draft_results
from workscope.study.run_options import RunOptions
from workscope.study.settings import Settings

ON_WORKERS = "workscope/on_workers"
"""The tag of the steps that a cluster's workers run."""
RECORD_FILE, TERMS_FILE = "run.json", "terms.json"


@dataclass(frozen=True)
class Run:
    """The steps in one process share this, so each value is worked out once, by the first step that asks."""

    study: StudyFolder
    options: RunOptions

    @cached_property
    def draft(self) -> Results:
        return draft_results(self.study)

    @property
    def scratch(self) -> Path:
        return scratch_folder(self.study.root) / self.options.run_id

    @cached_property
    def population(self) -> pl.DataFrame:
        return study_population(self.study)

    @cached_property
    def label_set(self) -> LabelSet:
        return registry.active_label_set(self.study)

    @cached_property
    def labeller(self) -> Labeller:
        return registry.open_labeller(self.study, self.options)

    @cached_property
    def evidence(self) -> Evidence:
        """For assets downstream of `conversations`, `matches` and `reference_edition`."""
        return Evidence.of(self.draft, self.study.settings)

    def fix_terms(self) -> None:
        """Have workers use this process's settings and options, whatever happens to study.toml meanwhile."""
        terms = {"settings": self.study.settings.model_dump(mode="json"), "options": self.options.model_dump()}
        write_text(self.scratch / TERMS_FILE, json.dumps(terms))


@lru_cache(maxsize=1)
def open_run(root: Path, run_id: str, options: str) -> Run:
    """Kept for the run's next step in this process, and never for another run."""
    if (path := scratch_folder(root) / run_id / TERMS_FILE).exists():
        terms = json.loads(path.read_bytes())
        study = StudyFolder(root, Settings.model_validate(terms["settings"]))
        return Run(study, RunOptions.model_validate(terms["options"]))
    given = {**json.loads(options), "run_id": run_id}
    if "budget" not in given:
        given["budget"] = environment_budget()
    return Run(StudyFolder.open(root), RunOptions.model_validate(given))


def environment_budget() -> float | None:
    """For the runs that Dagster starts; commands read it as their flag."""
    text = os.environ.get("WORKSCOPE_BUDGET")
    try:
        if not text or float(text) >= 0:
            return float(text) if text else None
    except ValueError:
        pass
    raise UserError(f"WORKSCOPE_BUDGET is {text!r}. Give a number of US dollars, such as 20.")


def scratch_folder(root: Path) -> Path:
    return root / "results" / "scratch"


def resources(root: Path) -> dict[str, Any]:
    @dg.resource(config_schema={"options": dg.Field(str, default_value="{}", description="RunOptions, as JSON.")})
    def run(context: dg.InitResourceContext) -> Run:
        return open_run(root, context.run.run_id if context.run else "", context.resource_config["options"])

    return {"run": run, "io_manager": JsonOutputs(scratch_folder(root))}


class JsonOutputs(dg.IOManager):
    """Passes plain values between steps through the study's folder, which every worker sees."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def handle_output(self, context: dg.OutputContext, obj: Any) -> None:
        write_text(self._path(context), json.dumps(obj))

    def load_input(self, context: dg.InputContext) -> Any:
        assert context.upstream_output is not None
        return json.loads(self._path(context.upstream_output).read_bytes())

    def _path(self, context: dg.OutputContext) -> Path:
        run_id, *rest = context.get_identifier()
        return self.folder / run_id / f"{'-'.join(rest)}.json"
