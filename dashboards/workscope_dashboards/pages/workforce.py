"""Applicability and adoption in the user's own departments."""

import polars as pl

from workscope.analysis.disclosure import hide_departments
from workscope_dashboards import wording
from workscope_dashboards.blocks import Beside, Block, Chart, Column, Content, NothingToShow, Section, Table, Text
from workscope_dashboards.figures.rows import Series, dots
from workscope_dashboards.figures.style import FIRST, NEUTRAL, SCORE
from workscope_dashboards.visit import Page, Visit

MOST_DRAWN = 15
SUREST_LAST = ["unmatched", "meaning", "spelling", "name", "code"]


def build(visit: Visit) -> Content:
    snapshot = visit.view.snapshot
    if snapshot.table("workforce").is_empty():
        raise NothingToShow(
            "This page needs a headcount table, with a department, a job title or SOC code, and a headcount in each "
            f"row. Add one with {visit.command('run --headcount FILE')}."
        )
    departments = hide_departments(snapshot.table("workforce"), snapshot.minimum)
    if departments.is_empty():
        raise NothingToShow(
            f"No department has {snapshot.minimum} people, the study's minimum. Merge departments in the file, and "
            f"add it again with {visit.command('run --headcount FILE')}."
        )
    scored = departments.drop_nulls("score")
    judged = departments.drop_nulls("adoption").with_columns(expected=pl.col("expected_users") / pl.col("headcount"))
    lagging = judged.filter(adoption="lags").sort(pl.col("users_per_head") / pl.col("expected"))["department"]
    answer = (
        f"AI applies most to the jobs in {scored['department'][0]}" if scored.height else "No department has a score"
    )
    if lagging.len():
        more = [wording.count(lagging.len() - 3, "other")] * (lagging.len() > 3)
        answer += f", and use lags in {wording.listed([*lagging.head(3), *more])}"
    elif judged.height:
        answer += ", and no department with enough users to judge lags in use"
    detail = (
        "A department's score is the mean of its jobs' scores, by headcount. Lagging use is judged against the paper's "
        "published scores, since this study's own come from that same use."
    )
    charts = []
    if scored.height:
        figure = dots(scored.head(MOST_DRAWN), "department", [Series("score", "Score", SCORE)], wording.score, "Score")
        charts.append(Chart("How far AI applies", figure))
    if (used := departments.drop_nulls("users_per_head").head(MOST_DRAWN)).height:
        series = [Series("users_per_head", "Active", FIRST)]
        series += [Series("expected", "Expected from the published scores", NEUTRAL, "square-open")] * bool(
            judged.height
        )
        used = used.with_columns(expected=pl.col("expected_users") / pl.col("headcount"))
        charts.append(Chart("How far it is used", dots(used, "department", series, wording.decimal, "Users a head")))
    columns = [
        Column("department", "Department"),
        Column("headcount", "Headcount", wording.number, essential=False),
        Column("matched_share", "Jobs matched", wording.percent, essential=False),
        Column("score", "Score", wording.score),
        Column("published_score", "Published score", wording.score, essential=False),
        Column("users_per_head", "Users a head", wording.decimal),
        Column("conversations_per_user", "Conversations a user", lambda mean: f"{mean:,.1f}", essential=False),
        Column("adoption", "Use", wording.capitalised),
    ]
    columns = [column for column in columns if departments[column.key].count()]
    notes = departments.drop_nulls("note").group_by("note", maintain_order=True).agg("department")
    reasons = [
        f"{wording.listed(names) if len(names) < 4 else f'{len(names)} departments'}: {note}"
        for note, names in notes.rows()
    ]
    blocks: list[Block] = [Beside(charts), Table("workforce", "Departments", departments, columns), *map(Text, reasons)]
    return Content(f"{answer}.", detail, [Section("", blocks), _matches(visit, snapshot.table("job_titles"))])


def _matches(visit: Visit, jobs: pl.DataFrame) -> Section:
    # Without department or headcount, which would single out a job that one person holds.
    matches = (
        jobs.select("job_title", "soc_code", "occupation", "matched_by", "similarity")
        .unique()
        .sort(pl.col("matched_by").cast(pl.Enum(SUREST_LAST)), "similarity", "job_title", "soc_code")
    )
    guessed, unmatched = (matches["matched_by"].is_in(ways).sum() for ways in (["meaning", "spelling"], ["unmatched"]))
    text = (
        f"Of {wording.count(matches.height, 'job')}, {guessed:,} matched by a guess at spelling or meaning and "
        f"{unmatched:,} not at all. To correct them, run {visit.command('export job_titles -o jobs.csv')}, edit the "
        f"codes, and pass the file back with {visit.command('run --headcount jobs.csv')}."
    )
    columns = [
        Column("job_title", "Job title"),
        Column("occupation", "Occupation", link=visit.occupation_link, beneath="soc_code"),
        Column("matched_by", "Matched by", wording.capitalised),
        Column("similarity", "Similarity", wording.decimal, essential=False),
    ]
    table = Table("job-titles", "The least sure first", matches, columns)
    return Section("Job titles and their occupations", [Text(text), table], in_report=False)


PAGE = Page(
    "/workforce", "My workforce", "Where could AI help in my organisation, and is it used there?", build, filtered=False
)
