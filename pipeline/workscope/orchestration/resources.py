"""What every step of a run is given: the study, this run's options, and a place for small outputs."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import dagster as dg
import polars as pl

from workscope.conversations.population import study_population
from workscope.labelling import registry
from workscope.labelling.labeller import Labeller
from workscope.scoring.estimate import Evidence
from workscope.study.atomic import write_text
from workscope.study.folder import StudyFolder
from workscope.study.label_sets import LabelSet
from workscope.study.results import Results, draft_results
from workscope.study.run_options import RunOptions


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


def scratch_folder(root: Path) -> Path:
    return root / "results" / "scratch"


def resources(root: Path) -> dict[str, Any]:
    @dg.resource(config_schema={"options": dg.Field(str, default_value="{}", description="RunOptions, as JSON.")})
    def run(context: dg.InitResourceContext) -> Run:
        options = {
            **json.loads(context.resource_config["options"]),
            "run_id": context.run.run_id if context.run else "",
        }
        return Run(StudyFolder.open(root), RunOptions.model_validate(options))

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
