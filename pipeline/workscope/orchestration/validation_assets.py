"""What annotators' labels say of the labeller, each a table of the results."""

from collections.abc import Iterator

import dagster as dg

from workscope.orchestration.resources import Run
from workscope.orchestration.score_assets import check_result
from workscope.orchestration.table_assets import described, write_draft_table
from workscope.publishing.checks import Verdict
from workscope.tables.validation import PUBLISHED
from workscope.validation.standing import doubts
from workscope.validation.tables import validation_tables


# One step, so that every table sees the same labels while annotators go on saving.
@dg.multi_asset(
    specs=[
        dg.AssetSpec(
            name, deps=["activities"], group_name="validation", description=schema.__doc__, metadata=described(schema)
        )
        for name, schema in PUBLISHED.items()
    ]
)
def validation(run: dg.ResourceParam[Run]) -> Iterator[dg.MaterializeResult[None]]:
    tables = validation_tables(run.study, lambda: (run.label_set, run.population, run.evidence))
    for name, schema in PUBLISHED.items():
        yield write_draft_table(run, name, tables[name], schema)


@dg.asset_check(asset="agreement")
def labeller_is_validated(run: dg.ResourceParam[Run]) -> dg.AssetCheckResult:
    """People have checked the labeller, and agree with it at the study's floor or above."""
    if run.study.settings.scoring.metrics == "published":
        return check_result(Verdict(True, "The published metrics have no labeller to check.", blocks=False))
    floor = run.study.settings.validation.kappa_floor
    found = doubts(run.draft.table("agreement"), floor)
    description = " ".join(found) or f"The labeller's kappa with people is at least {floor:g} on both sides."
    return check_result(Verdict(not found, description, blocks=False))
