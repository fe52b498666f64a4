"""A study's label sets side by side: agreement with the same labels, and cost."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import polars as pl

from workscope.llm.spending import spent
from workscope.scoring.counts import Floats
from workscope.scoring.intervals import FEW_CASES
from workscope.study.folder import StudyFolder
from workscope.study.label_sets import LabelSet, current_labels
from workscope.study.settings import Settings
from workscope.tables.columns import polars_schema
from workscope.tables.validation import KINDS, TARGETS, LabellerComparison
from workscope.validation.measures import Resampled, Row, bounded, kappa, measure, pair_up, with_cells
from workscope.validation.ratings import labeller_ratings, match_rows


@dataclass(frozen=True)
class Candidate:
    facts: Row
    ratings: pl.DataFrame

    @classmethod
    def of(cls, study: StudyFolder, label_set: LabelSet, active: bool, rows: pl.DataFrame, given: pl.DataFrame) -> Self:
        labels, cost = current_labels(study, label_set, rows), spent(study, account=label_set.id)
        facts: Row = {
            **label_set.model_dump(include={"labeller", "model", "version"}),
            "label_set": label_set.id,
            "active": active,
            "answered": labels.height,
            "calls": cost.calls,
            "dollars": cost.dollars,
        }
        if labels.height and cost.dollars is not None:
            facts["dollars_per_1000"] = cost.dollars * 1000 / labels.height
        labels = labels.filter(status="labelled").join(given, on="conversation_id", how="semi")
        matches = match_rows(labels, "matches", "conversation_id")
        return cls(facts, labeller_ratings(labels.select("conversation_id", "completion", "use"), matches))


def compare(
    candidates: Sequence[Candidate], given: pl.DataFrame, activities: pl.DataFrame, settings: Settings
) -> pl.DataFrame:
    """The first candidate is the active label set."""
    rows = [
        {"kind": kind, "target": target, **row}
        for kind in KINDS
        for target in TARGETS
        if (answered := given.filter(pl.col(target).is_not_null(), kind=kind)).height
        for row in _on_one_target(candidates, answered, target, activities, settings)
    ]
    return pl.DataFrame(rows, schema=polars_schema(LabellerComparison))


def _on_one_target(
    candidates: Sequence[Candidate], given: pl.DataFrame, target: str, activities: pl.DataFrame, settings: Settings
) -> Iterator[Row]:
    paired = [(candidate.facts, pair_up(given, candidate.ratings, target)) for candidate in candidates]
    paired[1:] = sorted(paired[1:], key=lambda entry: -entry[1].height)
    # One small pilot must not shrink everyone's common ground to nothing, so it is left out instead.
    common, compared, left_out = set(paired[0][1]["conversation_id"]), [], []
    for facts, pairs in paired:
        shared = common.intersection(pairs["conversation_id"])
        if shared and len(shared) >= min(FEW_CASES, len(common) / 2):
            common = shared
            compared.append((facts, pairs))
        else:
            left_out.append({**facts, "note": f"It labelled only {len(shared):,} of the conversations compared."})
    active: Floats | None = None
    for facts, pairs in compared:
        pairs = with_cells(pairs.filter(pl.col("conversation_id").is_in(common)), target, "iwa", activities)
        kappas = kappa(Resampled(pairs, settings).tables())
        difference = {} if active is None else bounded("difference", kappas - active)
        active = kappas if active is None else active
        yield {**facts, **measure(pairs, target, settings), **difference}
    yield from left_out
