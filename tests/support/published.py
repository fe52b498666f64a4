"""Publishing an `Evidence` as a study's results, without reading or labelling anything."""

from datetime import UTC, datetime

import numpy as np
import polars as pl

from support.evidence import conversation, evidence_of
from workscope.analysis import completion, indices, sensitivity, sides, wages
from workscope.analysis.contributions import contributions
from workscope.publishing.manifest import describe_draft
from workscope.scoring import tables
from workscope.scoring.estimate import Evidence
from workscope.study.folder import StudyFolder
from workscope.study.manifest import RunRecord
from workscope.study.results import draft_results, publish
from workscope.tables.stored import Rejected
from workscope_reference.edition import load_edition

DEPARTMENTS = ["Engineering", "Finance", "Legal", "Marketing", "Operations", "People", "Sales", "Support"]


def with_slices(evidence, seed=0):
    """Departments by user, and apps and dates over a year at random: nothing truly differs between them."""
    random, size = np.random.default_rng(seed), evidence.conversations.height
    seconds = datetime(2025, 1, 1, tzinfo=UTC).timestamp() + random.integers(365 * 86_400, size=size)
    conversations = evidence.conversations.with_columns(
        department=pl.Series(DEPARTMENTS)[evidence.conversations["user_number"] % len(DEPARTMENTS)],
        app=pl.Series(["Chat", "Mail", "Sheets"])[random.integers(3, size=size)],
        timestamp=pl.Series((seconds * 1e6).astype(np.int64)).cast(pl.Datetime(time_zone="UTC")),
    )
    return Evidence(conversations, evidence.matches, evidence.edition, evidence.settings)


def publish_evidence(root, evidence, **more_tables):
    study = StudyFolder.open(root, create=True)
    study = study.with_settings({"scoring.replicates": evidence.settings.scoring.replicates})
    draft, overall = draft_results(study), evidence.overall
    of_estimate = {
        "activities": tables.activity_table,
        "occupations": tables.occupation_table,
        "groups": tables.group_table,
        "work_areas": sides.work_areas,
        "leanings": sides.leanings,
        "contributions": contributions,
        "completion_feedback": completion.completion_against_feedback,
        "models": wages.fitted_models,
        "education_levels": wages.education_levels,
        "index_comparison": indices.index_comparison,
        "stability": sensitivity.stability,
    }
    frames = {name: compute(overall) for name, compute in of_estimate.items()} | {
        "conversations": evidence.conversations,
        "matches": evidence.matches,
        "rejected": Rejected.create_empty(),
        "completion_by_turns": completion.completion_by_turns(evidence, overall),
        "sensitivity": sensitivity.sensitivity(evidence, overall),
        **more_tables,
    }
    for name, frame in frames.items():
        draft.write_table(name, frame)
    evidence.edition.save(draft.folder / "reference")
    publish(study, describe_draft(study, draft, None, RunRecord(run_id="test")))
    return study


MARKUP = '<img src=x onerror=alert(1)><a href="/x">R&D</a></script>%{x}'
FORMULA = "=SUM(1,2)"
SMALL_DEPARTMENT = "Whistleblowing Office"
CODE, LOOK_UP = "4.A.3.b.1.I01", "4.A.1.a.1.I02"
RARE = "4.A.1.a.1.I03"  # Investigate crimes


def awkward_evidence():
    """Two departments of 12 users with awkward names, and one of 2 users. One user in the first has a rare goal."""

    def row(user, activity, department, month, **columns):
        timestamp = datetime(2025, month, 9, tzinfo=UTC)
        values = conversation({activity: 4}, {activity: 3}, user_number=user, timestamp=timestamp, **columns)
        return values | {"department": department}

    rows = [row(user, CODE, MARKUP, month) for user in range(12) for month in (1, 2)]
    rows += [row(user, LOOK_UP, FORMULA, month) for user in range(12, 24) for month in (1, 2)]
    rows += [row(0, RARE, MARKUP, 2, user_turns=12)] * 6
    rows += [row(user, CODE, SMALL_DEPARTMENT, 3) for user in (30, 31)] * 10
    evidence = evidence_of(rows, load_edition("bundled"), replicates=40)
    conversations = evidence.conversations.with_columns(department=pl.Series([row["department"] for row in rows]))
    return Evidence(conversations, evidence.matches, evidence.edition, evidence.settings)
