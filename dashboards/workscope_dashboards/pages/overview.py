"""The study in one screen."""

import polars as pl

from workscope.tables.vocabulary import SIDES
from workscope_dashboards import wording
from workscope_dashboards.blocks import Beside, Block, Bullets, Chart, Content, Empty, Link, Section, Stat, Stats
from workscope_dashboards.figures.rows import PERCENT_TICKS, Series, dots
from workscope_dashboards.figures.style import SCORE, SIDE_COLOURS
from workscope_dashboards.pages import trust
from workscope_dashboards.snapshot import View
from workscope_dashboards.visit import Page, Visit

SIDE_TITLES = {"user": "What people want done", "ai": "What the AI does"}
TOP = 8


def build(visit: Visit) -> Content:
    view = visit.labelled_view
    goals, actions = (view.activities.filter(side=side) for side in SIDES)
    ranked = view.occupations.filter(pl.col("score") > 0)
    size = wording.count(view.conversations, "conversation")
    opening = "In the paper's published data" if view.snapshot.from_paper else f"In {size}"
    findings = []
    if goals.height:
        findings.append(f"the commonest goal is {wording.quoted(goals['name'][0])}")
    if ranked.height:
        findings.append(f"AI applies most to the work of {ranked['title'][0]}")
    answer = f"{opening}, {', and '.join(findings) or 'no occupation scores above 0'}."
    details = []
    if goals.height:
        details.append(f"That goal makes up {wording.share(goals['share'][0])} of what people ask for.")
    if actions.height:
        action = f"{wording.quoted(actions['name'][0])} ({wording.share(actions['share'][0])})"
        details.append(f"The AI's commonest action is {action}.")
    if ranked.height and (ranked["rank_high"][0] or 1) > 1:
        details.append(f"In another sample, {ranked['title'][0]} could rank as low as {ranked['rank_high'][0]:,}.")
    if view.filters:
        details.append(f"Activities with fewer than {view.snapshot.minimum} users under these filters are hidden.")
    work: list[Block] = [
        Beside([_side_chart(view, side) for side in SIDES]),
        Link("All activities", visit.filters.link("/activities")),
    ]
    sections = [Section("", [_stats(view), *work])]
    if ranked.height:
        chart = dots(ranked.head(10), "title", [Series("score", "Score", SCORE)], wording.score, "Score")
        note = "The dot is the estimate and the band its 95% interval. Where bands overlap, the order is uncertain."
        blocks: list[Block] = [
            Chart("The occupations with the highest scores", chart, "" if view.snapshot.from_paper else note),
            Link(f"All {view.occupations.height:,} occupations", visit.filters.link("/occupations")),
        ]
        sections.append(Section("Whose work it applies to", blocks))
    verdicts: list[Block] = [
        Bullets([*trust.verdicts(view.snapshot), *view.snapshot.labeller_caveats, *view.snapshot.edition.caveats]),
        Link("Validation and sensitivity", visit.filters.link("/trust")),
    ]
    sections.append(Section("How far to trust this study", verdicts, in_report=False))
    return Content(answer, " ".join(details), sections)


def _stats(view: View) -> Stats:
    snapshot = view.snapshot
    if snapshot.from_paper:
        covered = view.activities.filter("covered")
        return Stats(
            [
                Stat("Occupations scored", wording.number(view.occupations.height)),
                Stat("US workers in them", wording.number(int(view.occupations["employment"].sum()))),
                *(
                    Stat(f"{wording.SIDE_NAMES[side]}s covered", str(covered.filter(side=side).height))
                    for side in SIDES
                ),
            ]
        )
    evidence = snapshot.evidence
    observed, read = evidence.observations, snapshot.manifest.conversations
    stats = [Stat("Conversations", wording.number(view.conversations), "" if view.filters else f"of {read:,} read")]
    if users := evidence.conversations["user_number"].filter(view.counted).drop_nulls().n_unique():
        stats.append(Stat("Users", wording.number(users), f"{view.conversations / view.users:.1f} conversations each"))
    rates = [
        ("For work", evidence.where(pl.col("use") == "work"), observed.counted, "not study or personal use"),
        ("Completed", observed.full, observed.judged, "by the labeller's judgement"),
        ("Thumbs up", observed.thumbed_up, observed.thumbed, "of the thumbs that users gave"),
    ]
    for label, hit, base, note in rates:
        if (rate := view.rate(hit, base)) is not None:
            stats.append(Stat(label, wording.percent(rate), note))
    return Stats(stats)


def _side_chart(view: View, side: str) -> Block:
    rows, name = view.activities.filter(side=side).head(TOP), wording.SIDE_NAMES[side]
    if rows.is_empty():
        hidden = f"No activity has {view.snapshot.minimum} users under these filters."
        return Empty(f"{SIDE_TITLES[side]}: {hidden if view.filters else 'No conversation matched an activity.'}")
    series = Series("share", name, SIDE_COLOURS[side])
    title = "Share of user goals" if side == "user" else "Share of AI actions"
    return Chart(SIDE_TITLES[side], dots(rows, "name", [series], wording.share, title, PERCENT_TICKS))


PAGE = Page("/", "Overview", "Which work is AI being used for?", build)
