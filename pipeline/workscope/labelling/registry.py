"""Finding the labeller that a study's settings name."""

from importlib import import_module
from typing import Protocol, cast

from workscope.errors import UserError
from workscope.labelling.labeller import Labeller
from workscope.study.folder import StudyFolder
from workscope.study.label_sets import LabelSet, stored_label_sets
from workscope.study.run_options import RunOptions

# Imported on use: each brings heavy libraries that the others do not need.
MODULES = {
    "embedded": "workscope.labelling.embedded.labeller",
    "llm": "workscope.labelling.single_call.labeller",
    "two-stage": "workscope.labelling.two_stage.labeller",
    "cascade": "workscope.labelling.cascade.labeller",
}


class LabellerModule(Protocol):
    def describe(self, study: StudyFolder) -> LabelSet:
        """The label set that these settings make. Needs no key, no download and no connection."""
        ...

    def open_labeller(self, study: StudyFolder, options: RunOptions) -> Labeller:
        """Called only when there is something to label."""
        ...


def active_label_set(study: StudyFolder) -> LabelSet:
    pinned = study.settings.labelling.label_set
    if pinned is None:
        return _module(study).describe(study)
    stored = {label_set.id: label_set for label_set in stored_label_sets(study)}
    if pinned not in stored:
        raise UserError(
            f"labelling.label_set in study.toml names {pinned!r}, but the study holds: {', '.join(stored) or 'none'}."
        )
    return stored[pinned]


def open_labeller(study: StudyFolder, options: RunOptions) -> Labeller:
    return _module(study).open_labeller(study, options)


def _module(study: StudyFolder) -> LabellerModule:
    return cast(LabellerModule, import_module(MODULES[study.settings.labelling.labeller]))
