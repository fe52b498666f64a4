"""The paper's analyses and ours, each a table of the results."""

import polars as pl

from workscope.analysis import completion, indices, sides, wages
from workscope.analysis.cascade import cascade_shares as cascade_share_table
from workscope.analysis.contributions import contributions as contribution_table
from workscope.analysis.sensitivity import sensitivity as sensitivity_table
from workscope.analysis.sensitivity import stability as stability_table
from workscope.analysis.workforce import workforce_table
from workscope.labelling.cascade.checks import read_checks
from workscope.orchestration.resources import Run
from workscope.orchestration.table_assets import table_asset
from workscope.study.label_sets import label_set_folder
from workscope.tables import analyses
from workscope.tables.cascade import CascadeShares
from workscope.tables.workforce import JobTitles, Workforce
from workscope.workforce.headcount import stored_headcount

GROUP = "analyses"


@table_asset(analyses.WorkAreas, group=GROUP, deps=["activities"])
def work_areas(run: Run) -> pl.DataFrame:
    return sides.work_areas(run.evidence.overall)


@table_asset(analyses.ActivitySides, group=GROUP, deps=["activities"])
def activity_sides(run: Run) -> pl.DataFrame:
    return sides.activity_sides(run.evidence.overall)


@table_asset(analyses.Overlap, group=GROUP, deps=["activities"])
def overlap(run: Run) -> pl.DataFrame:
    return sides.overlap(run.evidence, run.evidence.overall)


@table_asset(analyses.CompletionByTurns, group=GROUP, deps=["activities"])
def completion_by_turns(run: Run) -> pl.DataFrame:
    return completion.completion_by_turns(run.evidence, run.evidence.overall)


@table_asset(analyses.CompletionFeedback, group=GROUP, deps=["activities"])
def completion_feedback(run: Run) -> pl.DataFrame:
    return completion.completion_against_feedback(run.evidence.overall)


@table_asset(analyses.Leanings, group=GROUP, deps=["occupations"])
def leanings(run: Run) -> pl.DataFrame:
    return sides.leanings(run.evidence.overall)


@table_asset(analyses.Contributions, group=GROUP, deps=["occupations"])
def contributions(run: Run) -> pl.DataFrame:
    return contribution_table(run.evidence.overall)


@table_asset(analyses.Models, group=GROUP, deps=["occupations"])
def models(run: Run) -> pl.DataFrame:
    return wages.fitted_models(run.evidence.overall)


@table_asset(analyses.EducationLevels, group=GROUP, deps=["occupations"])
def education_levels(run: Run) -> pl.DataFrame:
    return wages.education_levels(run.evidence.overall)


@table_asset(analyses.IndexComparison, group=GROUP, deps=["occupations"])
def index_comparison(run: Run) -> pl.DataFrame:
    return indices.index_comparison(run.evidence.overall)


@table_asset(analyses.IndexDifferences, group=GROUP, deps=["occupations"])
def index_differences(run: Run) -> pl.DataFrame:
    return indices.index_differences(run.evidence.overall)


@table_asset(analyses.Sensitivity, group=GROUP, deps=["occupations"])
def sensitivity(run: Run) -> pl.DataFrame:
    return sensitivity_table(run.evidence, run.evidence.overall)


@table_asset(analyses.Stability, group=GROUP, deps=["occupations"])
def stability(run: Run) -> pl.DataFrame:
    return stability_table(run.evidence.overall)


@table_asset(CascadeShares, group=GROUP, deps=["activities"])
def cascade_shares(run: Run) -> pl.DataFrame:
    checks = read_checks(label_set_folder(run.study, run.label_set))
    return cascade_share_table(
        run.evidence, checks.join(run.population, on=["conversation_id", "content_hash"], how="semi")
    )


@table_asset(JobTitles, group="workforce", deps=[])
def job_titles(run: Run) -> pl.DataFrame:
    return stored_headcount(run.study)


@table_asset(Workforce, group="workforce", deps=["job_titles", "occupations"])
def workforce(run: Run) -> pl.DataFrame:
    return workforce_table(run.draft.table("job_titles"), run.evidence, run.evidence.overall)
