"""The Trust page's sections on what was left out, what the study cost, and its manifest."""

import polars as pl

from workscope_dashboards import wording
from workscope_dashboards.blocks import Beside, Block, Column, Listing, Section, Stat, Stats, Table, Text
from workscope_dashboards.snapshot import Snapshot

# What people wrote, or a file held, may name a small group.
NOT_SHOWN: dict[str, object] = {
    "settings": {"population": {"include", "exclude"}, "llm": {"guidance", "base_url"}},
    "inputs": {"__all__": {"warnings"}},
    "run": {"inputs": {"__all__": {"warnings"}}},
}


def record_sections(snapshot: Snapshot) -> list[Section]:
    manifest = Listing("The manifest", snapshot.manifest.model_dump_json(indent=2, exclude=NOT_SHOWN))  # type: ignore[arg-type]
    record = Section("How were these results made?", [_cost(snapshot), manifest])
    return [record] if snapshot.from_paper else [Section("What was left out?", _left_out(snapshot)), record]


def _left_out(snapshot: Snapshot) -> list[Block]:
    manifest = snapshot.manifest
    statuses = (
        snapshot.evidence.conversations.group_by("status", "status_reason")
        .len("conversations")
        .sort("conversations", "status", "status_reason", descending=True)
        .with_columns(share=pl.col("conversations") / manifest.conversations)
    )
    columns = [
        Column("status", "Status", wording.capitalised, beneath="status_reason"),
        Column("conversations", "Conversations", wording.number),
        Column("share", "Share", wording.share),
    ]
    tables = [Table("statuses", "What became of each conversation", statuses, columns)]
    text = (
        f"Only labelled conversations count. Of those, {manifest.unmatched['user']:,} matched no user goal and "
        f"{manifest.unmatched['ai']:,} no AI action, which leaves them out of that side's shares. "
    )
    if manifest.rejected:
        text += "`workscope export rejected` lists the input records that could not be read."
        rejected = snapshot.table("rejected").group_by("source", "reason").len("records")
        columns = [Column("reason", "Reason", beneath="source"), Column("records", "Records", wording.number)]
        rejected = rejected.sort("records", "source", "reason", descending=True)
        tables.append(Table("rejected", "Input records rejected", rejected, columns, rows=5))
    else:
        text += "No input record was rejected."
    return [Text(text), Beside(tables)]


def _cost(snapshot: Snapshot) -> Stats:
    manifest = snapshot.manifest
    stats = [
        Stat("Reference edition", manifest.edition.capitalize(), f"{snapshot.edition.occupations.height:,} occupations")
    ]
    if labels := manifest.label_set:
        spent = manifest.spending
        stats += [
            Stat("Labeller", labels.labeller, labels.model),
            Stat(
                "Calls to a model", wording.number(spent.calls), f"{spent.input_tokens + spent.output_tokens:,} tokens"
            ),
            Stat(
                "Cost",
                wording.cost(spent.dollars),
                "The price is unknown" if spent.dollars is None else "over all runs",
            ),
        ]
    if saved := manifest.savings:
        stats.append(Stat("Saved by the cascade", wording.cost(saved.dollars), wording.count(saved.calls, "call")))
    return Stats(stats)
