"""One occupation: how its score adds up, and what lies beneath."""

import polars as pl

from workscope.analysis.indices import INDICES
from workscope.tables.vocabulary import SIDES
from workscope_dashboards import wording
from workscope_dashboards.blocks import (
    Block,
    Chart,
    Column,
    Content,
    Empty,
    NothingToShow,
    Row,
    Section,
    Stat,
    Stats,
    Table,
    Text,
)
from workscope_dashboards.figures.rows import Format, Series, stacked_bars
from workscope_dashboards.figures.style import SIDE_COLOURS
from workscope_dashboards.snapshot import View
from workscope_dashboards.visit import Visit
from workscope_reference.edition import INSTALL_COMMAND

ACTIVITY = Column("name", "Activity", beneath="title")
WORK_SHARE = Column("work_share", "Share of the work", wording.share)


def build(visit: Visit) -> Content:
    view, code = visit.labelled_view, visit.path.rpartition("/")[2]
    found = view.occupations.filter(soc_code=code)
    if found.is_empty():
        raise NothingToShow("This edition has no occupation with that code. Search for it under Occupations.")
    row, parts = found.row(0, named=True), view.contributions.filter(soc_code=code)
    adding = parts.filter(pl.col("contribution") > 0)
    if row["score"]:
        place = f"{row['rank']:,} of {view.occupations.height:,}"
        answer = f"{row['title']} rank {place}, with a score of {wording.score(row['score'])}."
    else:
        answer = f"{row['title']} score 0: none of their activities is covered, completed and of wide enough scope."
    detail = ""
    if adding.height:
        portion = wording.percent(adding["contribution"][0] / row["score"])
        part = "part shown" if view.filters else "part"
        detail = f"The largest {part}, {portion}, comes from {wording.quoted(adding['name'][0])}."
    sections = [
        Section("", [_stats(row)]),
        Section("How the score adds up", _adding_up(view, row, adding)),
        Section("What is not covered", _uncovered(view, parts)),
        Section("The tasks beneath", [_tasks(view, code, parts)]),
        Section("In the published indices", [_indices(view, code)]),
    ]
    question = f"{row['soc_code']} · {wording.group_name(row['major_title'])}"
    return Content(answer, detail, sections, question)


def _stats(row: Row) -> Stats:
    def ranged(label: str, key: str, format: Format) -> Stat:
        known = row[f"{key}_low"] is not None
        return Stat(label, format(row[key]), f"{format(row[f'{key}_low'])} to {format(row[f'{key}_high'])}" * known)

    education = f"Typical entry: {row['education'].lower()}" if row["education"] else "Education: not in this edition"
    return Stats(
        [
            ranged("Rank", "rank", wording.number),
            ranged("Score", "score", wording.score),
            ranged("For user goals", "score_user", wording.score),
            ranged("For AI actions", "score_ai", wording.score),
            Stat("US workers", wording.number(row["employment"])),
            Stat("Mean wage", wording.dollars(row["mean_wage"]), education),
        ]
    )


def _adding_up(view: View, row: Row, adding: pl.DataFrame) -> list[Block]:
    text = "Each activity adds its share of the work, times its completion and scope, averaged over the two sides."
    if view.filters:
        text += (
            f" The parts shown add up to {wording.score(float(adding['contribution'].sum()))} of "
            f"{wording.score(row['score'])}: any with fewer than {view.snapshot.minimum} users is hidden, but counts."
        )
    if adding.is_empty():
        return [Text(text), Empty("No activity can be shown here." if view.filters else "No activity adds anything.")]
    series = [Series(f"contribution_{side}", wording.SIDE_NAMES[side], SIDE_COLOURS[side]) for side in SIDES]
    columns = [
        ACTIVITY,
        WORK_SHARE,
        Column("contribution_user", "As a user goal", wording.score, essential=False),
        Column("contribution_ai", "As an AI action", wording.score, essential=False),
        Column("contribution", "Adds", wording.score),
    ]
    return [
        Text(text),
        Chart(
            f"What makes the score of {row['title']}",
            stacked_bars(adding.head(10), "name", series, "Added to the score"),
        ),
        Table("contributions", "Every activity that adds to it", adding, columns, rows=10),
    ]


def _uncovered(view: View, parts: pl.DataFrame) -> list[Block]:
    rest = parts.filter(pl.col("contribution").fill_null(0) == 0).sort("work_share", descending=True)
    if rest.is_empty():
        return [Text("Every activity of this occupation adds to its score.")]
    why = (
        pl.when(pl.col("covered_user") | pl.col("covered_ai"))
        .then(pl.lit("Seen, but incomplete, narrow or physical"))
        .otherwise(pl.lit("Not seen, or too few users to show" if view.filters else "Not seen, or too rarely"))
    )
    rest = rest.select("soc_code", "iwa_id", "name", "title", "work_share", why=why)
    text = (
        f"{wording.percent(float(rest['work_share'].sum()))} of this work is in activities that add nothing"
        f"{' that can be shown' * bool(view.filters)}. The largest is {wording.quoted(rest['name'][0])}."
    )
    return [
        Text(text),
        Table("uncovered", "The rest of the work", rest, [ACTIVITY, WORK_SHARE, Column("why", "Why")], rows=8),
    ]


def _tasks(view: View, code: str, parts: pl.DataFrame) -> Block:
    tasks = view.snapshot.edition.tasks.filter(soc_code=code)
    if tasks.is_empty():
        return Empty(f"This edition has no task text. Run `{INSTALL_COMMAND}`, then `workscope run` again.")
    tasks = (
        tasks.join(parts.select("iwa_id", "name", "contribution"), on="iwa_id", maintain_order="left")
        .group_by("task_id", maintain_order=True)
        .agg(
            pl.col("task", "physical").first(),
            activities=pl.col("name").str.join(" · "),
            work_share=pl.col("weight").sum() / tasks["weight"].sum(),
            adds_to_score=pl.when(pl.col("contribution").gt(0).any())
            .then(True)
            .otherwise(None if view.filters else False),
        )
        .sort("work_share", descending=True, maintain_order=True)
    )
    columns = [
        Column("task", "Task, and its activities", beneath="activities"),
        WORK_SHARE,
        Column("physical", "Physical", wording.yes_no, essential=False),
        Column("adds_to_score", "Adds to the score", wording.yes_no),
    ]
    return Table("tasks", "O*NET's tasks, by weight", tasks, columns, rows=10)


def _indices(view: View, code: str) -> Block:
    published = view.snapshot.edition.indices
    table = view.occupations.select("soc_code", study="score").join(published, on="soc_code", how="left")
    rows = [
        table.select(
            "soc_code",
            index=pl.lit(wording.INDEX_NAMES.get(name, "This study")),
            value=name,
            rank=pl.col(name).round(12).rank("min", descending=True),
            occupations=pl.col(name).count(),
        ).filter(soc_code=code)
        for name in ("study", *INDICES)
        if table[name].count()
    ]
    if len(rows) == 1:
        return Empty(f"This edition has no published index. Run `{INSTALL_COMMAND}`, then `workscope run` again.")
    columns = [
        Column("index", "Index"),
        Column("value", "Value", wording.score),
        Column("rank", "Rank", wording.number),
        Column("occupations", "Out of", wording.number),
    ]
    return Table("indices", "Where others place it", pl.concat(rows), columns, "Each has its own scale: compare ranks.")
