"""Activities: the two sides, how well each goes, and the occupations that each feeds."""

import polars as pl

from workscope.analysis.sides import workforce_shares
from workscope.scoring.intervals import FEW_CASES
from workscope.tables.vocabulary import SIDES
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
    NothingToShow,
    Section,
    Table,
    Text,
)
from workscope_dashboards.figures.lines import lines
from workscope_dashboards.figures.occupations import flows
from workscope_dashboards.figures.rows import PERCENT_TICKS, Series, dots
from workscope_dashboards.figures.style import NEUTRAL, SCORE, SIDE_COLOURS
from workscope_dashboards.snapshot import View
from workscope_dashboards.visit import Page, Visit

SHARES = [
    Series("share_user", "User goal", SIDE_COLOURS["user"]),
    Series("share_ai", "AI action", SIDE_COLOURS["ai"], "diamond"),
    Series("share_workforce", "US workforce", NEUTRAL, "square-open"),
]
FLOW_ACTIVITIES, FLOW_OCCUPATIONS, ONE_ACTIVITY_OCCUPATIONS = 6, 3, 12


def build(visit: Visit) -> Content:
    view = visit.labelled_view
    if view.activities.is_empty():
        raise NothingToShow(
            f"No activity has {view.snapshot.minimum} users under these filters. Widen or clear them."
            if view.filters
            else f"No conversation matched an activity. Add more with {visit.command('run FILE')}."
        )
    findings = [
        f"{opening} {wording.quoted(rows['name'][0])} ({wording.share(rows['share'][0])})"
        for side, opening in (("user", "people's commonest goal is"), ("ai", "the AI's commonest action is"))
        if (rows := view.activities.filter(side=side)).height
    ]
    detail = (
        "A conversation has two sides: the user goal is the work that the person wants done, and the AI action is the "
        "work that the assistant does. Both are O*NET work activities."
    )
    if view.filters:
        detail += f" Activities with fewer than {view.snapshot.minimum} users under these filters are hidden."
    sections = [Section("", _sides(view)), _outcomes(visit, view), _turns(view), _flows(visit, view)]
    return Content(wording.capitalised(", and ".join(findings)) + ".", detail, sections)


def _sides(view: View) -> list[Block]:
    table = view.named(
        view.snapshot.edition.activities.select("iwa_id").with_columns(share_workforce=workforce_shares(view.estimate))
    )
    for side in SIDES:
        names = {f"share{end}": f"share_{side}{end}" for end in ("", "_low", "_high")}
        table = table.join(view.activities.filter(side=side).select("iwa_id", *names).rename(names), "iwa_id", "left")
    if not view.filters:  # Then an absent activity is one that nobody had, not a hidden one.
        table = table.with_columns(pl.col("share_user", "share_ai").fill_null(0))
    either = pl.max_horizontal("share_user", "share_ai")
    top = table.filter(either > 0).sort(either, "iwa_id", descending=True).head(10)
    note = "The workforce's share is employment times each occupation's task weights, which stands in for time."
    charts = [Chart("The commonest activities", dots(top, "name", SHARES, wording.share, "Share", PERCENT_TICKS), note)]
    # Under a filter, an area's share less its shown activities would give away a hidden one.
    if not view.filters:
        areas = view.snapshot.tables["work_areas"].filter(either > 0).sort(either, descending=True).head(10)
        figure = dots(areas, "gwa_title", SHARES, wording.share, "Share", PERCENT_TICKS)
        charts.append(Chart("The commonest areas of work", figure, "An area is one of O*NET's groups of activities."))
    return [Beside(charts)]


def _outcomes(visit: Visit, view: View) -> Section:
    side = "ai" if visit.query.get("side") == "ai" else "user"
    rows = view.activities.filter(side=side)
    common = rows.head(10).drop_nulls("completion").sort("completion", descending=True, maintain_order=True)
    blocks: list[Block] = []
    if common["completion"].n_unique() > 1:
        best, worst = (common.row(index, named=True) for index in (0, -1))
        ends = [f"{wording.percent(row['completion'])} for {wording.quoted(row['name'])}" for row in (worst, best)]
        text = f"Among the {common.height} commonest, completion runs from {' to '.join(ends)}."
        thumbs = view.snapshot.tables["completion_feedback"].filter(side=side).row(0, named=True)
        if not view.filters and thumbs["r"] is not None:
            text += (
                f" Across activities, completion and thumbs correlate at {wording.estimate(thumbs, 'r')}; the paper "
                f"reports {wording.decimal(thumbs['paper'])}."
            )
        blocks.append(Text(text))
    columns = [
        Column("name", "Activity", beneath="title"),
        *(
            []
            if view.snapshot.from_paper
            else [Column("conversations", "Conversations", wording.number, essential=False)]
        ),
        Column("share", "Share", wording.share),
        Column("completion", "Completion", wording.percent),
        Column("scope", "Scope", wording.percent, essential=False),
        Column("feedback", "Thumbs up", wording.percent, essential=False),
    ]
    note = "Completion: the request was fully met. Scope: the help reached enough of the activity to count."
    table = Table("activities", f"{wording.SIDE_NAMES[side]}s", rows, columns, note, rows=12)
    blocks += [
        *map(Text, view.snapshot.labeller_caveats),
        Choices([Choice("side", "Side", wording.SIDE_NAMES, side)]),
        table if rows.height else Empty("No activity can be shown on this side."),
    ]
    return Section("How well each goes", blocks)


def _turns(view: View) -> Section:
    title, turns = "Completion by number of turns", view.completion_by_turns
    if turns.is_empty():
        why = "The published metrics hold no conversations to count turns in."
        empty = Empty(why if view.snapshot.from_paper else "Too few conversations have a completion.")
        return Section(title, [empty], in_report=False)
    steady = turns.filter(pl.col("conversations") >= min(FEW_CASES, max(turns["conversations"])))
    ends = [steady.row(index, named=True) for index in sorted({0, steady.height - 1})]
    rates = [
        f"{wording.estimate(row, 'completion', wording.percent)} with {row['user_turns']} "
        + ("user turn" if row["user_turns"] == "1" else "user turns")
        for row in ends
    ]
    series = [Series("completion", "Completion", SCORE)]
    figure = lines(turns, "user_turns", series, wording.percent, "User turns", tickformat=".0%")
    note = "People may go on because the first answer failed, so length need not be the cause."
    return Section(
        title, [Text(f"Completion is {', and '.join(rates)}."), Chart("Share fully completed", figure, note)]
    )


def _flows(visit: Visit, view: View) -> Section:
    title = "The occupations that each activity feeds"
    links = view.contributions.filter(pl.col("contribution") > 0).select("iwa_id", "name", "soc_code", "contribution")
    if links.is_empty():
        return Section(title, [Empty("No activity that can be shown adds to a score.")], in_report=False)
    links = links.join(view.occupations.select("soc_code", "title"), on="soc_code")
    totals = links.group_by("iwa_id", "name").len("occupations")
    shares = view.activities.group_by("iwa_id").agg(pl.sum("share"))
    totals = totals.join(shares, on="iwa_id").sort("share", "iwa_id", descending=True)
    options = dict(totals.select("iwa_id", "name").sort("name").rows())
    chosen = visit.query.get("activity") if visit.query.get("activity") in options else None
    shown = totals.filter(iwa_id=chosen) if chosen else totals.head(FLOW_ACTIVITIES)
    each = ONE_ACTIVITY_OCCUPATIONS if chosen else FLOW_OCCUPATIONS
    largest = links.sort("contribution", "soc_code", descending=True)
    drawn = pl.concat(largest.filter(iwa_id=iwa_id).head(each) for iwa_id in shown["iwa_id"])
    text = (
        f"{wording.quoted(shown['name'][0])} feeds {wording.count(shown['occupations'][0], 'occupation')}, "
        f"{drawn['title'][0]} most of all."
    )
    note = f"A band's width is what the activity adds to the score. Up to {each} occupations an activity are drawn."
    blocks: list[Block] = [
        Text(text),
        Choices([Choice("activity", "Activity", options, chosen, "The commonest")]),
        Chart("From activities to occupations", flows(drawn), note),
    ]
    return Section(title, blocks, in_report=False)


PAGE = Page("/activities", "Activities", "What do people ask for, and what does the AI do?", build)
