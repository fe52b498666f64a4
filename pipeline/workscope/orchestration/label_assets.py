"""The assets that change what a study stores: its conversations and their labels."""

from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import dagster as dg

from workscope.conversations.arrivals import settled_inbox_files
from workscope.conversations.intake import take_in
from workscope.errors import UserError
from workscope.labelling.plan import adopt_label_set, plan_labelling
from workscope.labelling.shard import LabellingOutcome, combined, label_shard
from workscope.llm.spending import spent
from workscope.orchestration.resources import ON_WORKERS, RECORD_FILE, Run
from workscope.orchestration.table_assets import described
from workscope.progress import notice, progress
from workscope.publishing.retention import drop_expired_text
from workscope.study.atomic import read_parquet, write_parquet, write_text
from workscope.study.label_sets import register
from workscope.study.manifest import RunRecord
from workscope.study.shards import shard_names
from workscope.tables.stored import ConversationRows, Labels


def run_record(run: Run) -> RunRecord:
    path = run.scratch / RECORD_FILE
    return RunRecord.model_validate_json(path.read_bytes()) if path.exists() else RunRecord(run_id=run.options.run_id)


def _record(run: Run, **facts: Any) -> None:
    write_text(run.scratch / RECORD_FILE, run_record(run).model_copy(update=facts).model_dump_json())


def _work_file(run: Run, shard: str) -> Path:
    return run.scratch / f"work-{run.label_set.id}-{shard}.parquet"


@dg.asset(group_name="store", metadata=described(ConversationRows))
def stored_conversations(context: dg.AssetExecutionContext, run: dg.ResourceParam[Run]) -> dg.MaterializeResult[None]:
    """One row per redacted conversation, in shards. Takes in the run's inputs and what is new in the inbox."""
    drop_expired_text(run.study, run.label_set, datetime.now(UTC))  # Even if the rest of the run fails.
    inputs = []
    if not run.options.publish_only:
        unattended = any(tag in context.run.tags for tag in ("dagster/schedule_name", "dagster/sensor_name"))
        inputs = take_in(run.study, run.options, settled_inbox_files(run.study, unattended=unattended))
    _record(run, inputs=inputs)
    counts = {
        name: sum(getattr(record, name) for record in inputs) for name in ("records", "added", "grown", "rejected")
    }
    return dg.MaterializeResult(metadata={**counts, "files": len(inputs), "shards": len(shard_names(run.study))})


@dg.op(ins={"stored": dg.In(dg.Nothing)}, out=dg.DynamicOut(str))
def plan_shards(run: dg.ResourceParam[Run]) -> Iterator[dg.DynamicOutput[str]]:
    """Fans out over the shards that have work, so that the others are never opened."""
    settings = run.study.settings
    if run.options.publish_only or settings.labelling.label_set or settings.scoring.metrics == "published":
        return
    work = plan_labelling(run.study, run.population, run.label_set, run.options)
    adopt_label_set(run.study, run.population, run.label_set, work, relabel=run.options.relabel)
    if work.is_empty():
        return
    notice(f"Labelling {work.height:,} conversations with {run.label_set.labeller} ({run.label_set.model}).")
    run.fix_terms()
    for (shard,), part in work.group_by("shard", maintain_order=True):
        write_parquet(_work_file(run, str(shard)), part)
        yield dg.DynamicOutput(str(shard), mapping_key=str(shard), metadata={"conversations": part.height})


@dg.op(tags={ON_WORKERS: "true"})
def label_one_shard(run: dg.ResourceParam[Run], shard: str) -> dict[str, Any]:
    if not _work_file(run, shard).exists():
        raise UserError(
            "this machine's labeller differs from the one that the run planned for. Install the same release of "
            "Workscope on every machine, and start the workers again."
        )
    work, labeller = read_parquet(_work_file(run, shard)), run.labeller
    register(run.study, run.label_set)
    with progress(f"Labelling shard {int(shard)} of {len(shard_names(run.study))}", work.height) as advance:
        return label_shard(run.study, run.label_set, labeller, shard, work, advance).model_dump()


@dg.op(out=dg.Out(dg.Nothing))
def finish_labelling(run: dg.ResourceParam[Run], shards: list[dict[str, Any]]) -> dg.Output[None]:
    outcome = combined(map(LabellingOutcome.model_validate, shards))
    spending = spent(run.study, run_id=run.options.run_id)
    _record(run, answered=outcome.answered, stopped=outcome.stopped, spending=spending)
    dropped = drop_expired_text(run.study, run.label_set, datetime.now(UTC))
    facts: dict[str, Any] = {"label_set": run.label_set.id, "shards": len(shards), "texts_dropped": dropped}
    return dg.Output(None, metadata={**facts, **outcome.model_dump(), **spending.model_dump()})


@dg.graph_asset(
    group_name="store",
    ins={"stored": dg.AssetIn("stored_conversations", dagster_type=dg.Nothing)},
    description=Labels.__doc__,
    metadata=described(Labels),
)
def labels(stored: None) -> Any:
    return finish_labelling(plan_shards(stored).map(label_one_shard).collect())
