"""Describing a draft: its counts, its cost, and what a reader must be told."""

import math
from datetime import UTC, datetime
from importlib.metadata import version

import polars as pl

from workscope.conversations.ledger import stored_inputs
from workscope.llm.spending import spent
from workscope.study.folder import StudyFolder
from workscope.study.label_sets import LabelSet
from workscope.study.manifest import Manifest, RunRecord, Savings, Spending
from workscope.study.results import Results
from workscope.tables.validation import Agreement
from workscope.tables.vocabulary import SIDES
from workscope.validation.standing import doubts, why_provisional

DISCLAIMER = (
    "The score ranks occupations by how far AI use overlaps their work. It does not measure replacement or job loss."
)


def describe_draft(study: StudyFolder, draft: Results, label_set: LabelSet | None, run: RunRecord) -> Manifest:
    conversations, settings = draft.table("conversations"), study.settings
    statuses = value_counts(conversations["status"])
    counted = conversations.filter(status="labelled", feedback_only=False).select("conversation_id")
    matched = draft.table("matches", ["conversation_id", "side"]).join(counted, on="conversation_id", how="semi")
    pending, floor = statuses.get("pending", 0), settings.validation.kappa_floor
    agreement = draft.table("agreement") if "agreement" in draft.table_names() else Agreement.create_empty()
    caveats = {
        "These conversations are synthetic, written by a model for the demo. They describe no real workplace.": (
            settings.synthetic
        ),
        f"Partial: {pending:,} of {conversations.height:,} conversations are not labelled yet.": pending > 0,
    }
    labelled_by = value_counts(conversations["labelled_by"])
    spending = spent(study, account=label_set.id) if label_set else Spending()
    return Manifest(
        format_version=settings.format_version,
        workscope_version=version("workscope"),
        published_at=datetime.now(UTC),
        edition=draft.edition.name,
        reference_sources=list(draft.edition.sources),
        label_set=label_set,
        # The study's own patterns may spell out what they hide.
        settings=settings.model_dump(mode="json", exclude={"privacy": {"patterns"}}),
        inputs=stored_inputs(study),
        conversations=conversations.height,
        rejected=draft.table("rejected", ["position"]).height,
        statuses=statuses,
        status_reasons=value_counts(conversations["status_reason"]),
        labelled_by=labelled_by,
        unmatched={side: counted.height - matched.filter(side=side)["conversation_id"].n_unique() for side in SIDES},
        spending=spending,
        savings=_savings(labelled_by, spending) if label_set and label_set.labeller == "cascade" else None,
        partial=pending > 0,
        provisional=label_set is not None and why_provisional(agreement, floor) is not None,
        synthetic=settings.synthetic,
        caveats=[
            *(caveat for caveat, applies in caveats.items() if applies),
            *(doubts(agreement, floor) if label_set else ()),
            *small_sample_warning(counted.height, settings.scoring.threshold),
            *(label_set.caveats if label_set else ()),
            *draft.edition.caveats,
        ],
        run=run,
    )


def small_sample_warning(conversations: int, threshold: float) -> list[str]:
    if not 0 < conversations * threshold < 1:
        return []
    return [
        f"The sample is too small for the threshold of {threshold:g}: among {conversations:,} conversations a single "
        f"one can cover an activity, so the ranking is unsteady. Aim for at least {math.ceil(1 / threshold):,}."
    ]


def value_counts(column: pl.Series) -> dict[str, int]:
    """Commonest first, without blanks."""
    return dict(sorted(column.drop_nulls().value_counts().rows(), key=lambda row: (-row[1], row[0])))


def _savings(labelled_by: dict[str, int], spending: Spending) -> Savings:
    calls = labelled_by.get("embedded", 0)
    known = spending.dollars is not None and spending.calls
    return Savings(calls=calls, dollars=calls * (spending.dollars or 0) / spending.calls if known else None)
