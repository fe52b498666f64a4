"""The Trust page's sections on how far the ranking depends on the method, and how it stands beside others."""

import polars as pl

from workscope.analysis.sensitivity import THRESHOLDS, TOP, ranking_agreement, rescored
from workscope.scoring.occupations import ranks
from workscope.scoring.tables import as_series
from workscope_dashboards import wording
from workscope_dashboards.blocks import Beside, Block, Chart, Column, Empty, Section, Slider, Table, Text
from workscope_dashboards.figures.lines import lines
from workscope_dashboards.figures.rows import Series, dots
from workscope_dashboards.figures.style import NEUTRAL, SCORE
from workscope_dashboards.snapshot import View
from workscope_dashboards.visit import Visit
from workscope_reference.edition import INSTALL_COMMAND

AGREEMENT = "Correlation with this ranking"


def sensitivity_sections(visit: Visit) -> list[Section]:
    view = visit.view
    changes = view.snapshot.table("sensitivity").drop_nulls("spearman")
    title = "Does the ranking depend on the method?"
    if changes.is_empty():
        return [
            Section(
                title, [Empty(f"No occupation scores above 0. Add conversations with {visit.command('run FILE')}.")]
            )
        ]
    if not view.snapshot.disclosure.allows(view.snapshot.evidence.where(pl.col("use") == "work")):
        changes = changes.filter(pl.col("change") != "conversations")
    columns = [
        Column("variant", "Change"),
        Column("spearman", AGREEMENT, wording.decimal),
        Column("top_kept", f"Top {TOP} kept", wording.percent),
        Column("mean_score", "Mean score", wording.score, essential=False),
    ]
    others = changes.filter(pl.col("change") != "threshold").with_columns(
        variant=pl.format(
            "{}: {}", pl.col("change").str.head(1).str.to_uppercase() + pl.col("change").str.slice(1), "value"
        )
    )
    blocks = [*_threshold(visit, view, changes), Table("sensitivity", "Other changes to the method", others, columns)]
    return [Section(title, blocks), Section("Does it agree with the published indices?", _indices(visit, view))]


def _as_share(threshold: float) -> str:
    return f"{threshold * 100:g}%"


def _threshold(visit: Visit, view: View, changes: pl.DataFrame) -> list[Block]:
    base, own = view.estimate, view.snapshot.settings.scoring.threshold
    steps = {f"{threshold:g}": _as_share(threshold) for threshold in sorted({*THRESHOLDS, own})}
    chosen = visit.query["threshold"] if visit.query.get("threshold") in steps else f"{own:g}"
    variant = rescored(base, threshold=float(chosen))
    agreement, covered = ranking_agreement(base, variant), variant.metrics.covered(float(chosen)).sum(axis=1)
    text = (
        f"An activity is covered when its share is above a threshold. At {steps[chosen]}, {covered[0]} user goals and "
        f"{covered[1]} AI actions are covered"
    )
    if float(chosen) == own:
        text += ". That is this study's setting."
    elif "spearman" in agreement:
        text += (
            f"; the ranking correlates with the study's at {agreement['spearman']:.2f}, and keeps "
            f"{agreement['top_kept']:.0%} of its top {TOP}."
        )
    else:
        text += ", and no occupation scores above 0."
    figures = {"score": variant.scores, "rank": ranks(variant.scores), "study_rank": ranks(base.scores)}
    ranking = base.edition.occupations.select("soc_code", "title").with_columns(as_series(figures))
    ranking = ranking.cast({"rank": pl.Int32, "study_rank": pl.Int32}).sort("rank", "soc_code")
    columns = [
        Column("rank", "Rank", wording.number),
        Column("title", "Occupation", link=visit.occupation_link),
        Column("score", "Score", wording.score, essential=False),
        Column("study_rank", "Study's rank", wording.number),
    ]
    curve = changes.filter(change="threshold")
    curve = curve.with_columns(
        threshold=pl.Series([_as_share(float(value)) for value in curve["value"]], dtype=pl.String)
    )
    figure = lines(curve, "threshold", [Series("spearman", AGREEMENT, SCORE)], wording.decimal, "Threshold")
    return [
        Text(text),
        Slider("threshold", "Threshold", steps, chosen),
        Beside(
            [Table("threshold", f"The ranking at {steps[chosen]}", ranking, columns, rows=7), Chart(AGREEMENT, figure)]
        ),
    ]


def _indices(visit: Visit, view: View) -> list[Block]:
    compared = view.snapshot.table("index_comparison").drop_nulls("spearman")
    if compared.is_empty():
        return [Empty(f"This edition has no published index. Run `{INSTALL_COMMAND}`, then {visit.command('run')}.")]
    compared = compared.with_columns(name=pl.col("index").replace(wording.INDEX_NAMES))
    better = compared.filter(pl.col("spearman") > pl.col("baseline_spearman")).height
    text = (
        "An occupation's share of nonphysical work needs no conversation at all, so it is the baseline to beat. "
        f"This study's ranking is closer than that baseline to {better or 'none'} of the {compared.height} indices."
    )
    series = [Series("spearman", "This study", SCORE), Series("baseline_spearman", "Baseline", NEUTRAL, "square-open")]
    return [
        Text(text),
        Chart("Rank correlation with each index", dots(compared, "name", series, wording.decimal, "Spearman")),
    ]
