"""The ranking of occupations, their groups, and assistance against delegation."""

import polars as pl

from workscope_dashboards import wording
from workscope_dashboards.blocks import (
    Beside,
    Block,
    Chart,
    Choice,
    Choices,
    Column,
    Content,
    Empty,
    Section,
    Table,
    Text,
)
from workscope_dashboards.figures import occupations as figures
from workscope_dashboards.search import find_occupations
from workscope_dashboards.snapshot import View
from workscope_dashboards.visit import Page, Visit


def build(visit: Visit) -> Content:
    view = visit.scored_view
    top = view.occupations.filter(pl.col("score") > 0).head(3)
    first = top.row(0, named=True)
    detail = f"{first['title']} score {wording.score(first['score'])}"
    if first["rank_high"] is not None:
        low, high = wording.score(first["score_low"]), wording.score(first["score_high"])
        place = "first" if first["rank_high"] == 1 else f"anywhere from 1 to {first['rank_high']:,}"
        detail += f" ({low} to {high}), and in another sample like this one would rank {place}"
    detail += (
        f". Each of the {view.occupations.height:,} scores weighs how much of the occupation's work turns up in "
        "conversations, how often it is completed, and how much of the activity the AI covers."
    )
    sections = [Section("", [_ranking(visit, view)]), _groups(visit, view), _leanings(visit, view)]
    return Content(f"AI applies most to the work of {wording.listed(top['title'])}.", detail, sections)


def _ranking(visit: Visit, view: View) -> Block:
    query = visit.query.get("q", "").strip()
    found = find_occupations(view.occupations, query)
    if found.is_empty():
        return Empty("No occupation has a title or code like that. Try fewer words: titles are those of the US SOC.")
    columns = [
        Column("rank", "Rank", wording.number),
        Column("title", "Occupation", link=visit.occupation_link, beneath="soc_code"),
        Column("score", "Score", wording.score),
        Column("score_user", "For user goals", wording.score, essential=False),
        Column("score_ai", "For AI actions", wording.score, essential=False),
        Column("employment", "US workers", wording.number, essential=False),
        Column("mean_wage", "Mean wage", wording.dollars, essential=False),
    ]
    title = f"{wording.count(found.height, 'occupation')} found" if query else "The ranking"
    note = "" if view.snapshot.from_paper else "Beneath each rank and score is its 95% interval."
    return Table("occupations", title, found, columns, note)


def _groups(visit: Visit, view: View) -> Section:
    level = "minor" if visit.query.get("groups") == "minor" else "major"
    groups = view.groups.filter(level=level).drop_nulls("score")
    groups = groups.with_columns(pl.coalesce("title", "code"))
    best, worst = (groups.row(index, named=True) for index in (0, -1))
    text = (
        f"Weighted by employment, {wording.group_name(best['title'])} scores highest ({wording.score(best['score'])}) "
        f"and {wording.group_name(worst['title'])} lowest ({wording.score(worst['score'])})."
    )
    columns = [
        Column("title", "Group", wording.group_name, beneath="code"),
        Column("score", "Score", wording.score),
        Column("score_user", "For user goals", wording.score, essential=False),
        Column("score_ai", "For AI actions", wording.score, essential=False),
        Column("employment", "US workers", wording.number),
    ]
    note = "Each tile is an occupation: its area is US employment and its colour the score."
    blocks: list[Block] = [
        Text(text),
        Chart("The US workforce, coloured by score", figures.treemap(view.occupations), note),
        Choices([Choice("groups", "Level of detail", {"major": "Major groups", "minor": "Minor groups"}, level)]),
        Table("groups", f"{level.capitalize()} groups", groups, columns, rows=11),
    ]
    return Section("Groups of occupations", blocks)


def _leanings(visit: Visit, view: View) -> Section:
    leanings = view.leanings
    sides = {
        "assistance": leanings.filter(leaning="assistance"),
        "delegation": leanings.filter(leaning="delegation").reverse(),
    }
    text = (
        "An occupation leans to assistance when it ranks higher for what people want help with, and to delegation when "
        f"it ranks higher for what the AI itself does. Here {sides['assistance'].height:,} lean to assistance and "
        f"{sides['delegation'].height:,} to delegation"
    )
    unclear = leanings.filter(leaning="unclear").height
    text += f"; for {unclear:,} the data cannot tell." if unclear else "."
    columns = [
        Column("title", "Occupation", link=visit.occupation_link),
        Column("difference", "Percentile gap", lambda gap: wording.number(gap, "+,.0f")),
    ]
    tables = [Table(name, f"Leaning to {name}", rows, columns, rows=5) for name, rows in sides.items() if rows.height]
    chart = Chart("Each occupation's standing on the two sides", figures.leanings(leanings))
    return Section("Assistance against delegation", [Text(text), chart, Beside(tables)], in_report=False)


PAGE = Page("/occupations", "Occupations", "Whose work does AI apply to most?", build)
