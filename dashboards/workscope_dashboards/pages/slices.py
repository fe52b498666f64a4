"""Trends by month, and one slice against another."""

import polars as pl

from workscope.analysis import slices
from workscope.publishing.manifest import small_sample_warning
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
from workscope_dashboards.figures.lines import columns, lines
from workscope_dashboards.figures.rows import PERCENT_TICKS, Format, Series, dots
from workscope_dashboards.figures.style import FIRST, NEUTRAL, SCORE, SECOND, SIDE_COLOURS
from workscope_dashboards.filters import MONTH
from workscope_dashboards.snapshot import View
from workscope_dashboards.visit import Page, Visit

RATE_NAMES = {"completion": "Completed", "feedback": "Thumbs up", "work": "For work"}
RATE_COLUMNS = [
    Column("conversations", "Conversations", wording.number),
    Column("users", "Users", wording.number, essential=False),
    *(Column(key, name, wording.percent, essential=key == "completion") for key, name in RATE_NAMES.items()),
]
GOAL_STYLES = [(SIDE_COLOURS["user"], "circle"), ("#6db7e3", "square"), ("#0b2f4a", "triangle-up"), (NEUTRAL, "x")]
CHANCE = "Intervals are 95%, each on its own. “Beyond chance” also allows for the number of rows."


def build(visit: Visit) -> Content:
    view = visit.labelled_view
    if view.snapshot.from_paper:
        raise NothingToShow(
            "The paper's published metrics have no dates or slices. See this page with `workscope demo`, or on your "
            "own conversations with `workscope run FILE`."
        )
    dimensions = {
        name: dimension
        for name, dimension in view.snapshot.dimensions.items()
        if (view.users_by(dimension) >= view.snapshot.minimum).sum() > 1
    }
    if not dimensions:
        advice = (
            "Widen or clear the filters."
            if view.filters
            else "Add conversations that have a timestamp, or a field such as department, app or model, with "
            f"{visit.command('run FILE')}."
        )
        raise NothingToShow(f"No two months or slices have {view.snapshot.minimum} users each. {advice}")
    usual = "in.department" if "in.department" in dimensions else next(iter(dimensions))
    by = visit.query["by"] if visit.query.get("by") in dimensions else usual
    rates = _rates(view, by)
    largest = rates.sort("conversations", descending=True, maintain_order=True)["value"].to_list()
    order = [rates["value"][-1], *rates["value"]] if by == MONTH else largest
    first = visit.query["first"] if visit.query.get("first") in order else order[0]
    others = [value for value in order if value != first]
    second = visit.query["second"] if visit.query.get("second") in others else others[0]

    names = {value: wording.value_name(by, value) for value in rates["value"]}
    menus = [
        Choice("by", "Compare by", {name: wording.dimension_name(name) for name in dimensions}, by),
        Choice("first", "This", names, first),
        Choice("second", "Against", {value: name for value, name in names.items() if value != first}, second),
    ]
    a, b = (view.snapshot.view(view.filters.narrowed(by, value)) for value in (first, second))
    answer, detail, blocks = _comparison(a, b, names[first], names[second])
    sections = [Section("", [Choices(menus), *blocks]), _equal_size(a, b, names[first], names[second])]
    if by != MONTH:
        label = Column("value", wording.dimension_name(by), names.__getitem__)
        table = Table("slices", "Size and rates", rates.sort("conversations", descending=True), [label, *RATE_COLUMNS])
        sections.append(Section(f"By {wording.dimension_name(by).lower()}", [table]))
    no_trend = Empty(f"A trend needs conversations with timestamps, and two months with {view.snapshot.minimum} users.")
    sections.append(Section("By month", _months(view) if MONTH in dimensions else [no_trend]))
    return Content(answer, detail, sections)


def _rates(view: View, name: str) -> pl.DataFrame:
    dimension = view.snapshot.dimensions[name]
    return slices.rates_by(
        view.snapshot.disclosure, view.estimate.draws, dimension.numbers, dimension.values, view.keep
    )


def _gap_columns(first: str, second: str, level: Format, gap: Format, gap_label: str) -> list[Column]:
    return [
        Column("first", first, level, essential=False),
        Column("second", second, level, essential=False),
        Column("difference", gap_label, gap),
        Column("beyond_chance", "Beyond chance", wording.yes_no),
    ]


def _comparison(a: View, b: View, first: str, second: str) -> tuple[str, str, list[Block]]:
    shares = a.named(slices.share_differences(a.part, b.part))
    rates = slices.rate_differences(a.snapshot.disclosure, a.estimate.draws, a.kept, b.kept)
    clear = shares.filter("beyond_chance")
    if clear.height:
        row = clear.row(0, named=True)
        answer = (
            f"{first} and {second} differ most in {wording.quoted(row['name'])}: {wording.share(row['first'])} of "
            f"{'user goals' if row['side'] == 'user' else 'AI actions'} against {wording.share(row['second'])}."
        )
    else:
        answer = _commonest_goals(shares, first, second)
    compared = shares["difference"].count()
    detail = f"That rests on {a.conversations:,} and {b.conversations:,} conversations. "
    if compared:
        detail += (
            f"Of the {wording.count(compared, 'share')} with enough users in both to compare, {clear.height or 'none'} "
            f"{'differ' if clear.height > 1 else 'differs'} beyond chance."
        )
    else:
        detail += f"No activity has {a.snapshot.minimum} users in both, so no share can be compared."
    series = [Series("first", first, FIRST), Series("second", second, SECOND, "diamond")]
    gaps = _gap_columns(first, second, wording.share, wording.points, "Difference, points")
    hidden = f"A share with fewer than {a.snapshot.minimum} users is hidden, so its dot is missing."
    charts = []
    for side in SIDES:
        rows = shares.filter(side=side).sort(pl.max_horizontal("first", "second"), descending=True).head(8)
        if rows.height:
            figure = dots(rows, "name", series, wording.share, "Share", PERCENT_TICKS)
            charts.append(
                Chart(f"{wording.SIDE_NAMES[side]}s", figure, hidden if rows["difference"].has_nulls() else "")
            )
    blocks: list[Block] = [Beside(charts)]
    if compared:
        shares = shares.drop_nulls("difference").with_columns(side_name=pl.col("side").replace(wording.SIDE_NAMES))
        activity = Column("name", "Activity", beneath="side_name")
        blocks.append(Table("share-differences", "Differences in share", shares, [activity, *gaps], CHANCE, rows=8))
    if rates.height:
        measure = Column("measure", "Rate", RATE_NAMES.__getitem__)
        blocks.append(Table("rate-differences", "Differences in rate", rates, [measure, *gaps]))
    return answer, detail, blocks


def _commonest_goals(shares: pl.DataFrame, first: str, second: str) -> str:
    goals = [
        shares.filter(side="user").drop_nulls(key).sort(key, "iwa_id")["name"].last() for key in ("first", "second")
    ]
    if None in goals:
        return f"{first} and {second} have too few users to compare their goals."
    a, b = (wording.quoted(str(goal)) for goal in goals)
    if a == b:
        return f"{first} and {second} have the same commonest goal, {a}."
    return f"The commonest goal that can be shown is {a} for {first}, and {b} for {second}."


def _equal_size(a: View, b: View, first: str, second: str) -> Section:
    scores = slices.equal_size_scores(a.part, b.part)
    size, clear = scores["conversations"][0], int(scores["beyond_chance"].sum())
    text = (
        "A larger sample scores higher, whatever people do, so these scores are means over samples of "
        f"{wording.count(size, 'conversation')} from each. Of {scores.height} groups, {clear or 'none'} "
        f"{'differ' if clear > 1 else 'differs'} beyond chance."
    )
    if small_sample_warning(size, a.snapshot.settings.scoring.threshold):
        text += " Samples this small give low and unsteady scores: read the differences, not the levels."
    gaps = _gap_columns(first, second, wording.score, wording.signed_score, "Difference")
    group = Column("title", "Group of occupations", wording.group_name)
    table = Table("score-differences", "Differences in score", scores, [group, *gaps], CHANCE, rows=6)
    return Section("Scores at equal size", [Text(text), table], in_report=False)


def _months(view: View) -> list[Block]:
    dimension, rates = view.snapshot.dimensions[MONTH], _rates(view, MONTH)
    goals = view.activities.filter(side="user").head(len(GOAL_STYLES))
    shares = slices.shares_by(
        view.snapshot.disclosure, dimension.numbers, dimension.values, goals["iwa_id"].to_list(), view.keep
    )
    start, end = pl.Series([rates["value"][0], rates["value"][-1]]).str.to_date("%Y-%m")
    every = pl.date_range(start, end, "1mo", eager=True).dt.to_string("%Y-%m")
    months = pl.DataFrame({"value": every, "month": [wording.month_name(month) for month in every]})
    months = months.join(rates, on="value", how="left", maintain_order="left")
    series = []
    for (iwa_id, name), (colour, symbol) in zip(goals.select("iwa_id", "name").rows(), GOAL_STYLES, strict=False):
        one = shares.filter(iwa_id=iwa_id).select("value", pl.col("share").alias(iwa_id))
        months = months.join(one, on="value", how="left", maintain_order="left")
        if months[iwa_id].count() * 2 >= rates.height:  # A line that is mostly gaps shows no trend.
            series.append(Series(iwa_id, name, colour, symbol))
    busiest = months.sort("conversations", descending=True, nulls_last=True).row(0, named=True)
    text = (
        f"There were {rates['conversations'][0]:,} conversations in {months['month'][0]} and "
        f"{rates['conversations'][-1]:,} in {months['month'][-1]}; the busiest month was {busiest['month']}. The "
        "first and last months may be incomplete. Months are in UTC."
    )
    gap = f"A gap is a month with fewer than {view.snapshot.minimum} users."
    completion = lines(months, "month", [Series("completion", "Completion", SCORE)], wording.percent, tickformat=".0%")
    volume = Chart(
        "Conversations",
        columns(months, "month", "conversations", "conversations"),
        gap * (months.height > rates.height),
    )
    blocks: list[Block] = [Text(text), Beside([volume, Chart("Share fully completed", completion)])]
    if series:
        title = "The commonest user goals" if len(series) > 1 else f"The share of {wording.quoted(series[0].name)}"
        blocks.append(Chart(title, lines(months, "month", series, wording.share, tickformat=PERCENT_TICKS), gap))
    month = Column("value", "Month", wording.month_name)
    return [*blocks, Table("months", "Size and rates by month", rates, [month, *RATE_COLUMNS], rows=12)]


PAGE = Page("/slices", "Trends and slices", "How does use differ between groups, and over time?", build)
