"""The refresh: every asset from the inbox to the published results."""

from typing import Any

import dagster as dg

from workscope.orchestration import analysis_assets, label_assets, score_assets, validation_assets
from workscope.orchestration.resources import Run
from workscope.publishing.manifest import describe_draft
from workscope.publishing.moves import moves_between
from workscope.study.results import current_results, publish

MODULES = [label_assets, score_assets, analysis_assets, validation_assets]

DRAFT_ASSETS = [asset for asset in dg.load_assets_from_modules(MODULES) if isinstance(asset, dg.AssetsDefinition)]


@dg.asset(group_name="published", deps=[key for asset in DRAFT_ASSETS for key in asset.keys])
def published_results(run: dg.ResourceParam[Run]) -> dg.MaterializeResult[None]:
    """All the tables and their manifest, made current in one step."""
    moves = moves_between(current_results(run.study), run.draft)
    record = label_assets.run_record(run).model_copy(update={"moves": moves})
    label_set = None if run.study.settings.scoring.metrics == "published" else run.label_set
    manifest = describe_draft(run.study, run.draft, label_set, record)
    results = publish(run.study, manifest)
    facts: dict[str, Any] = {
        "edition": manifest.edition,
        "partial": manifest.partial,
        "caveats": " ".join(manifest.caveats),
    }
    return dg.MaterializeResult(
        metadata={"folder": dg.MetadataValue.path(results.folder), **facts, **manifest.statuses}
    )


ASSETS = [*DRAFT_ASSETS, *dg.load_asset_checks_from_modules(MODULES), published_results]

JOB = dg.define_asset_job(
    "refresh",
    dg.AssetSelection.assets(published_results).upstream(),
    description="Take in new files, label what is new or failed, score, and publish.",
)
