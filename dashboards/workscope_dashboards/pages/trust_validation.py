"""The Trust page's section on what annotators' labels say of the labeller."""

import polars as pl

from workscope.tables.validation import LABELLER, Agreement
from workscope_dashboards import wording
from workscope_dashboards.blocks import Block, Column, Empty, Section, Table, Text
from workscope_dashboards.snapshot import Snapshot
from workscope_dashboards.visit import Visit

TITLE = "Does the labeller agree with people?"
TARGET_NAMES = {**wording.SIDE_NAMES, "completion": "Completion", "use": "Kind of use"}
KIND_NAMES = {"human": "People", "model": "Models", "truth": "Known truth"}
TARGET = Column("target", "Label", TARGET_NAMES.__getitem__)
SIDE = Column("side", "Side", wording.SIDE_NAMES.__getitem__, essential=False)
CORRECTED = Column("corrected", "Corrected", wording.share)
PAPER = (
    "In the paper, the labeller's kappa with a person was 0.35 to 0.44 on user goals and 0.34 to 0.53 on AI actions; "
    "between people it was 0.41 to 0.58 and 0.49 to 0.57. Those figures are second-hand, and not like for like: the "
    "paper's annotators saw a subset of the activities."
)


def with_people(snapshot: Snapshot) -> pl.DataFrame:
    return _overall(snapshot).filter(kind="human", against=LABELLER)


def validation_section(visit: Visit, snapshot: Snapshot) -> Section:
    if snapshot.from_paper:
        return Section(TITLE, [Text(PAPER)])
    agreement = _overall(snapshot)
    if agreement.is_empty():
        why = (
            f"Nobody has checked the labels yet. Collect labels with {visit.command('annotate')}, or compare your own "
            f"with {visit.command('validate LABELS')}. Then publish with {visit.command('run')}."
        )
        return Section(TITLE, [Empty(why), Text(PAPER)])
    kind = pl.col("kind").replace(KIND_NAMES)
    agreement = agreement.drop("annotator").with_columns(
        raters=kind + pl.when(against=LABELLER).then(pl.lit(" and the labeller")).otherwise(pl.lit(" with each other")),
        paper_kappa=pl.format("{} to {}", "paper_kappa_min", "paper_kappa_max"),
    )
    columns = [
        Column("target", "Label", TARGET_NAMES.__getitem__, beneath="raters"),
        Column("n", "Conversations", wording.number, essential=False),
        Column("kappa", "Kappa", wording.decimal),
        Column("paper_kappa", "The paper, with people"),
        Column("f1", "F1", wording.decimal, essential=False),
        Column("scope_error", "Scope error", wording.decimal, essential=False),
        Column("paper_scope_error", "The paper's error", wording.decimal, essential=False),
    ]
    note = " ".join(
        ["Kappa is 0 for chance and 1 for full agreement.", *agreement["note"].drop_nulls().unique().sort()]
    )
    blocks: list[Block] = [Table("agreement", "Agreement", agreement, columns, note), Text(PAPER)]
    return Section(TITLE, [*blocks, *_corrected(snapshot), *_details(snapshot)])


def cascade_sections(snapshot: Snapshot) -> list[Section]:
    shares = snapshot.table("cascade_shares")
    if shares.is_empty():
        return []
    shares = shares.filter(pl.col("share") > 0).sort("share", descending=True, maintain_order=True)
    columns = [Column("title", "Activity"), SIDE, Column("share", "As labelled", wording.share), CORRECTED]
    table = Table("cascade-shares", "Shares corrected by the LLM's random checks", shares, columns, rows=6)
    return [Section("Does the cascade's local model bend the shares?", [table])]


def _overall(snapshot: Snapshot) -> pl.DataFrame:
    agreement = snapshot.tables.get("agreement", Agreement.create_empty())
    return agreement.filter("overall", pl.col("level").ne_missing("gwa"))


def _corrected(snapshot: Snapshot) -> list[Block]:
    figures = snapshot.table("bias_corrected")
    if figures.is_empty():
        return []
    corrected = figures.drop_nulls("corrected")
    if corrected.is_empty():
        return [Empty(f"No figure is corrected for the labeller's bias. {figures['note'][0]}")]
    left = figures.height - corrected.height
    note = f"`workscope export bias_corrected` says why {left} more could not be corrected." if left else ""
    columns = [
        Column("title", "Figure", beneath="measure"),
        SIDE,
        Column("raw", "As labelled", wording.share),
        CORRECTED,
    ]
    return [Table("bias-corrected", "Corrected by people's labels of a random sample", corrected, columns, note, 6)]


def _details(snapshot: Snapshot) -> list[Table]:
    kind = Column("kind", "Against", KIND_NAMES.__getitem__, essential=False)
    tables = {
        "agreement_by_turns": (
            "Agreement on completion, by number of user turns",
            [
                Column("user_turns", "User turns"),
                kind,
                Column("n", "Conversations", wording.number, essential=False),
                Column("accuracy", "The labeller agrees", wording.percent),
                Column("always_full", "Always “full” would", wording.percent),
            ],
        ),
        "confusion": (
            "Completion and kind of use, answer by answer",
            [
                TARGET,
                Column("given", "The annotator said", wording.capitalised),
                Column("labeller", "The labeller said", wording.capitalised),
                kind,
                Column("ratings", "Times", wording.number),
            ],
        ),
        "labeller_comparison": (
            "The labellers on the same conversations",
            [
                Column("labeller", "Labeller", beneath="model"),
                TARGET,
                kind,
                Column("kappa", "Kappa", wording.decimal),
                Column("dollars_per_1000", "Cost a thousand", wording.cost, essential=False),
            ],
        ),
        "confused_activities": (
            "The activities most often confused",
            [
                Column("title", "The annotator chose"),
                Column("labeller_title", "The labeller chose"),
                SIDE,
                kind,
                Column("conversations", "Times", wording.number),
            ],
        ),
    }
    shown = {name: snapshot.table(name) for name in tables}
    return [
        Table(name.replace("_", "-"), title, shown[name], columns, rows=6)
        for name, (title, columns) in tables.items()
        if shown[name].height
    ]
