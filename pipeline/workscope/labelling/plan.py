"""Which conversations a run gives to the labeller."""

import hashlib

import polars as pl

from workscope.errors import UserError
from workscope.study.folder import StudyFolder
from workscope.study.label_sets import LabelSet, current_labels, stored_label_sets
from workscope.study.run_options import RunOptions
from workscope.study.shards import read_messages

FREE_LABELLERS = ("embedded",)


def plan_labelling(
    study: StudyFolder, population: pl.DataFrame, label_set: LabelSet, options: RunOptions
) -> pl.DataFrame:
    """`shard, conversation_id, content_hash, app, attempt` for each conversation that is new, grown or failed."""
    chosen = population.filter(pl.col("exclusion").is_null())
    if options.limit is not None:
        chosen = pilot(chosen, options.limit, study.settings.seed)
    labels = current_labels(study, label_set, chosen).select("conversation_id", "status", "attempts")
    status = pl.col("status")
    again = (status == "failed") & (pl.col("attempts") < study.settings.labelling.attempts)
    if options.retry_failed:
        again = status.is_in(["failed", "refused"])
    work = (
        chosen.join(labels, on="conversation_id", how="left", maintain_order="left")
        .filter(status.is_null() | again)
        .select(
            "shard",
            "conversation_id",
            "content_hash",
            app=pl.col("slice:app") if "slice:app" in chosen.columns else pl.lit(None, pl.String),
            attempt=pl.col("attempts").fill_null(0) + 1,
        )
    )
    with_text = [
        part.join(
            read_messages(study, str(shard), ["conversation_id"]),
            on="conversation_id",
            how="semi",
            maintain_order="left",
        )
        for (shard,), part in work.group_by("shard", maintain_order=True)
    ]
    return pl.concat([work.clear(), *with_text])


def pilot(rows: pl.DataFrame, size: int, seed: int) -> pl.DataFrame:
    """A seeded random sample, in which a larger pilot holds every smaller one."""
    draws = [
        int.from_bytes(hashlib.blake2b(f"pilot {seed} {name}".encode(), digest_size=7).digest())
        for name in rows["conversation_id"]
    ]
    return rows.filter(pl.Series(draws, dtype=pl.Int64).rank("ordinal") <= size)


def refuse_unasked_relabelling(
    study: StudyFolder, population: pl.DataFrame, label_set: LabelSet, work: pl.DataFrame
) -> None:
    """A new model or prompt would pay again for what is already labelled, so it needs `--relabel` once."""
    stored = stored_label_sets(study)
    if label_set.labeller in FREE_LABELLERS or label_set.id in {other.id for other in stored}:
        return
    overlaps = [
        (current_labels(study, other, population).join(work, on="conversation_id", how="semi").height, other)
        for other in stored
        if other.labeller not in FREE_LABELLERS
    ]
    count, other = max(overlaps, key=lambda overlap: overlap[0], default=(0, label_set))
    if count:
        raise UserError(
            f"This would relabel {count:,} conversations: they have labels from {_named(other)}, and the settings now "
            f"give {_named(label_set)}. `workscope estimate` gives the cost. Add --relabel to go ahead; the old labels "
            f'stay for comparison. To keep to them instead, set labelling.label_set = "{other.id}" in study.toml.'
        )


def _named(label_set: LabelSet) -> str:
    return f"{label_set.labeller} with {label_set.model} (prompt {label_set.version})"
