"""The core tables of the results, with their checks."""

import shutil
from collections.abc import Iterator

import dagster as dg
import polars as pl

from workscope.conversations.ledger import stored_rejections
from workscope.orchestration.resources import Run
from workscope.orchestration.table_assets import described, table_asset, write_draft_table
from workscope.publishing import checks
from workscope.publishing.assemble import conversation_table, match_table
from workscope.publishing.manifest import value_counts
from workscope.scoring.tables import activity_table, group_table, occupation_table
from workscope.study.label_sets import current_labels
from workscope.study.results import current_results
from workscope.tables.published import Activities, Conversations, Groups, Matches, Occupations
from workscope.tables.stored import Rejected
from workscope.validation.store import with_corrections
from workscope_reference.edition import Edition, load_edition


@dg.asset(group_name="reference")
def reference_edition(run: dg.ResourceParam[Run]) -> dg.MaterializeResult[None]:
    """O*NET's activities and weights, and one row per occupation with BLS employment, wage and education."""
    name, folder = run.study.settings.scoring.edition, run.draft.folder / "reference"
    edition = Edition.load(run.study.store / "reference") if name == "stored" else load_edition(name)
    shutil.rmtree(folder, ignore_errors=True)  # Its files are hard-linked into earlier results.
    edition.save(folder)
    return dg.MaterializeResult(
        metadata={"edition": edition.name, "occupations": edition.occupations.height, "weights": edition.weights.height}
    )


@dg.multi_asset(
    specs=[
        dg.AssetSpec(
            name, deps=["labels"], group_name="labelled", description=schema.__doc__, metadata=described(schema)
        )
        for name, schema in (("conversations", Conversations), ("matches", Matches))
    ]
)
def labelled_tables(run: dg.ResourceParam[Run]) -> Iterator[dg.MaterializeResult[None]]:
    labels = with_corrections(run.study, current_labels(run.study, run.label_set, run.population))
    conversations = conversation_table(run.population, labels)
    yield write_draft_table(run, "conversations", conversations, Conversations)
    yield write_draft_table(run, "matches", match_table(conversations, labels), Matches)


@table_asset(Rejected, group="labelled", deps=["stored_conversations"])
def rejected(run: Run) -> pl.DataFrame:
    return stored_rejections(run.study)


@table_asset(Activities, group="scores")
def activities(run: Run) -> pl.DataFrame:
    return activity_table(run.evidence.overall)


@table_asset(Occupations, group="scores", deps=["activities", "reference_edition"])
def occupations(run: Run) -> pl.DataFrame:
    return occupation_table(run.evidence.overall)


@table_asset(Groups, group="scores", deps=["occupations"])
def groups(run: Run) -> pl.DataFrame:
    return group_table(run.evidence.overall)


def check_result(verdict: checks.Verdict) -> dg.AssetCheckResult:
    severity = dg.AssetCheckSeverity.ERROR if verdict.blocks else dg.AssetCheckSeverity.WARN
    return dg.AssetCheckResult(passed=verdict.passed, description=verdict.description, severity=severity)


@dg.asset_check(asset="conversations", blocking=True)
def labelling_succeeded(run: dg.ResourceParam[Run]) -> dg.AssetCheckResult:
    """Some conversations are labelled, and few failed."""
    if run.study.settings.scoring.metrics == "published":
        return check_result(checks.Verdict(True, "The published metrics need no labels."))
    statuses, previous = (
        value_counts(run.draft.table("conversations", ["status"])["status"]),
        current_results(run.study),
    )
    limit = run.study.settings.refresh.max_failed_share
    return check_result(checks.labelling_succeeded(statuses, limit, previous.manifest if previous else None))


@dg.asset_check(asset="matches", additional_deps=["reference_edition"], blocking=True)
def ids_are_known(run: dg.ResourceParam[Run]) -> dg.AssetCheckResult:
    """Every match names an activity of the edition."""
    return check_result(checks.ids_are_known(run.draft.table("matches", ["iwa_id"]), run.draft.edition))


@dg.asset_check(asset="activities", blocking=True)
def shares_sum_to_one(run: dg.ResourceParam[Run]) -> dg.AssetCheckResult:
    """On each side that has a match."""
    return check_result(checks.shares_sum_to_one(run.draft.table("activities")))


@dg.asset_check(asset="occupations")
def employment_is_matched(run: dg.ResourceParam[Run]) -> dg.AssetCheckResult:
    """The scored occupations hold nearly all US employment."""
    return check_result(checks.employment_is_matched(run.draft.table("occupations"), run.draft.edition))
