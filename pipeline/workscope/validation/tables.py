"""All the published tables of validation, from what a study stores."""

from collections.abc import Callable

import polars as pl

from workscope.scoring.estimate import Evidence
from workscope.study.folder import StudyFolder
from workscope.study.label_sets import LabelSet, stored_label_sets
from workscope.tables.validation import PUBLISHED
from workscope.validation import agreement
from workscope.validation.bias import bias_corrected
from workscope.validation.comparison import Candidate, compare
from workscope.validation.ratings import as_label_file, comparable
from workscope.validation.sampling import sample_table
from workscope.validation.store import finished, human_folder, read_part

Labelled = tuple[LabelSet, pl.DataFrame, Evidence]
"""The active label set, the study's rows, and its results so far."""


def validation_tables(study: StudyFolder, load: Callable[[], Labelled]) -> dict[str, pl.DataFrame]:
    """`load` is called only when there is something to validate."""
    tables: dict[str, pl.DataFrame] = {name: schema.create_empty() for name, schema in PUBLISHED.items()}
    if study.settings.scoring.metrics == "published" or not human_folder(study).exists():
        return tables
    active, rows, evidence = load()
    answers, frame = finished(read_part(study, "answers"), rows), read_part(study, "frame")
    tables |= {"blind_sample": sample_table(frame, answers), "given_labels": as_label_file(answers)}
    given, labelled = comparable(evidence, answers)
    if given.is_empty():
        return tables
    activities, settings = evidence.edition.activities, study.settings
    tables |= {
        "agreement": agreement.agreement(given, labelled, activities, settings),
        "agreement_by_turns": agreement.agreement_by_turns(given, labelled, settings),
        "confusion": agreement.confusion(given, labelled),
        "confused_activities": agreement.confused_activities(given, labelled, activities),
        "bias_corrected": bias_corrected(evidence, answers, frame),
    }
    if others := [label_set for label_set in stored_label_sets(study) if label_set.id != active.id]:
        candidates = [
            Candidate.of(study, label_set, label_set is active, rows, given) for label_set in (active, *others)
        ]
        tables["labeller_comparison"] = compare(candidates, given, activities, settings)
    return tables
