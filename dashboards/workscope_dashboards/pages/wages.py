"""The score against wages and education."""

import math

import polars as pl

from workscope_dashboards import wording
from workscope_dashboards.blocks import Block, Chart, Column, Content, Empty, NothingToShow, Row, Section, Table, Text
from workscope_dashboards.figures import occupations as figures
from workscope_dashboards.figures.rows import Series, dots
from workscope_dashboards.figures.style import SCORE
from workscope_dashboards.snapshot import View
from workscope_dashboards.visit import Page, Visit
from workscope_reference.edition import INSTALL_COMMAND

WEAK, STRONG = 0.3, 0.6
WEIGHTINGS = {"employment": "By employment", "none": "None"}


def build(visit: Visit) -> Content:
    view = visit.scored_view
    fitted = view.models.drop_nulls("estimate")
    wage = fitted.filter(model="wage", weighting="employment")
    if wage.is_empty():
        raise NothingToShow(f"This edition has no wages. Run `{INSTALL_COMMAND}`, then {visit.command('run')}.")
    intercept, slope = wage.iter_rows(named=True)
    doubling = {key: slope[key] * math.log(2) for key in ("estimate", "estimate_low", "estimate_high")}
    change = wording.estimate(doubling, "estimate", wording.signed_score)
    detail = (
        f"Twice the wage goes with a change in score of {change}, "
        f"across {slope['occupations']:,} occupations weighted by employment."
    )
    note = "Each circle is an occupation, sized by US employment. The line is the employment-weighted fit."
    chart = Chart(
        "Score against mean wage", figures.wages(view.occupations, intercept["estimate"], slope["estimate"]), note
    )
    columns = [
        Column("model", "Model", wording.capitalised, beneath="term"),
        Column("weighting", "Weighting", WEIGHTINGS.__getitem__),
        Column("estimate", "Coefficient", wording.signed_score),
        Column("r", "Correlation", wording.decimal, essential=False),
        Column("occupations", "Occupations", wording.number, essential=False),
    ]
    fitted = fitted.with_columns(pl.when(pl.col("term") != "intercept").then("r"))
    method = (
        "Least squares across occupations. An interval adds the robust (HC3) variance across occupations to the "
        "variance from sampling conversations. These are associations, not effects."
    )
    sections = [
        Section("", [chart]),
        Section("Education", _education(visit, view, fitted)),
        Section("The fitted models", [Table("models", "Coefficients", fitted, columns, method)], in_report=False),
    ]
    return Content(_answer(slope), detail, sections)


def _answer(slope: Row) -> str:
    r = f"the correlation with log wage is {wording.decimal(slope['r'])}"
    if slope["estimate_low"] <= 0 <= slope["estimate_high"] or slope["r"] is None:
        return f"Pay says little about how far AI applies: {r}, and the slope cannot be told from zero."
    strength = "weakly" if abs(slope["r"]) < WEAK else "moderately" if abs(slope["r"]) < STRONG else "strongly"
    return f"Scores {'rise' if slope['r'] > 0 else 'fall'} {strength} with pay: {r}."


def _education(visit: Visit, view: View, fitted: pl.DataFrame) -> list[Block]:
    degree = fitted.filter(pl.col("term") != "intercept", model="education", weighting="employment")
    if degree.is_empty():
        return [Empty(f"This edition has no education data. Run `{INSTALL_COMMAND}`, then {visit.command('run')}.")]
    gap = wording.estimate(degree.row(0, named=True), "estimate", wording.signed_score)
    figure = dots(
        view.education_levels, "education", [Series("score", "Mean score", SCORE)], wording.score, "Mean score"
    )
    return [
        Text(f"Occupations that typically need a bachelor's degree or more differ from the rest by {gap}."),
        Chart("Score by typical education at entry", figure, "Weighted by employment."),
    ]


PAGE = Page("/wages", "Wages and education", "Does AI apply more to better-paid or better-educated work?", build)
