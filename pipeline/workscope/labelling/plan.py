"""Which conversations a run gives to the labeller."""

import hashlib

import polars as pl

from workscope.errors import UserError
from workscope.llm.spending import answers_held
from workscope.study.atomic import write_text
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
    return _with_text(study, work)


def pilot(rows: pl.DataFrame, size: int, seed: int) -> pl.DataFrame:
    """A seeded random sample, in which a larger pilot holds every smaller one."""
    draws = [
        int.from_bytes(hashlib.blake2b(f"pilot {seed} {name}".encode(), digest_size=7).digest())
        for name in rows["conversation_id"]
    ]
    return rows.filter(pl.Series(draws, dtype=pl.Int64).rank("ordinal") <= size)


def adopt_label_set(
    study: StudyFolder, population: pl.DataFrame, label_set: LabelSet, work: pl.DataFrame, *, relabel: bool
) -> None:
    """Changing to another label set needs `--relabel` where that pays again, or strands labels whose text is gone."""
    marker = study.store / "labels" / "ADOPTED"
    previous = marker.read_text(encoding="utf-8") if marker.exists() else None
    if previous == label_set.id:
        return
    for other in [] if relabel else stored_label_sets(study):
        if other.id != label_set.id and (
            cost := _cost_of_leaving(study, population, other, label_set, work, other.id == previous)
        ):
            raise UserError(
                f"{cost}: they have been given to {_named(other)}, and the settings now give {_named(label_set)}. Add "
                "--relabel to go ahead; the old labels stay for comparison. To keep to them instead, set "
                f'labelling.label_set = "{other.id}" in study.toml.'
            )
    write_text(marker, label_set.id)


def _cost_of_leaving(
    study: StudyFolder, population: pl.DataFrame, old: LabelSet, new: LabelSet, work: pl.DataFrame, was_in_use: bool
) -> str | None:
    included = population.filter(pl.col("exclusion").is_null())
    only_old = included.join(current_labels(study, old, included), on="conversation_id", how="semi").join(
        current_labels(study, new, included), on="conversation_id", how="anti"
    )
    if was_in_use and (stranded := only_old.height - _with_text(study, only_old).height):
        return f"{stranded:,} conversations would drop out of the results, since their text is no longer kept"
    if old.labeller in FREE_LABELLERS or new.labeller in FREE_LABELLERS:
        return None
    # An answer is paid for before it is a label: it may be out in a batch, or left by a run that was killed.
    held = {owner for owner, _ in answers_held(study, old.id)} - {owner for owner, _ in answers_held(study, new.id)}
    labelled = pl.col("conversation_id").is_in(only_old["conversation_id"].implode())
    again = work.filter(labelled | pl.col("content_hash").is_in(list(held))).height
    if again:
        return f"This would relabel {again:,} conversations (`workscope estimate` gives the cost)"
    return None


def _with_text(study: StudyFolder, rows: pl.DataFrame) -> pl.DataFrame:
    parts = [
        part.join(
            read_messages(study, str(shard), ["conversation_id"]),
            on="conversation_id",
            how="semi",
            maintain_order="left",
        )
        for (shard,), part in rows.group_by("shard", maintain_order=True)
    ]
    return pl.concat([rows.clear(), *parts])


def _named(label_set: LabelSet) -> str:
    return f"{label_set.labeller} with {label_set.model} (prompt {label_set.version})"
