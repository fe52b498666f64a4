"""Our weights and scores, from O*NET's tables and the paper's activity metrics, beside what the paper published."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from workscope.scoring.estimate import Estimate
from workscope.scoring.metrics import metrics_from_frame
from workscope.scoring.occupations import Release
from workscope.scoring.tables import occupation_table
from workscope.study.settings.scoring import Scoring
from workscope_reference.edition import EDUCATION_LEVELS, Edition

TOLERANCE = 1e-9
PAPER_WAGE_RELEASE = "May 2023"

_WORKERS = "workers covered"
_WAGE = "r with log mean annual wage"
_EXPOSURE = "r with Eloundou et al., by occupation"
_GROUP_EXPOSURE = "r with Eloundou et al., by major group"
_TOP = "top occupation"
_BACHELORS = "mean score, bachelor's degree or higher"
_BELOW_BACHELORS = "mean score, below a bachelor's degree"
_PHYSICAL = "share of work in the two main physical groups"

# What the paper's published files give, with OEWS May 2023 and weighted by employment.
TARGETS: dict[Release, dict[str, str]] = {
    "current": {
        _WORKERS: "149,809,020",
        _WAGE: "0.128",
        _EXPOSURE: "0.731",
        _GROUP_EXPOSURE: "0.900",
        _TOP: "Interpreters and Translators, 0.492",
    },
    "first": {_WORKERS: "149,809,020", _WAGE: "0.072", _EXPOSURE: "0.735", _GROUP_EXPOSURE: "0.906"},
}
# The paper's own figures that rest on data or a recipe that it did not publish.
NOT_REPRODUCED = {_BACHELORS: "0.27", _BELOW_BACHELORS: "0.19", _PHYSICAL: "23%"}
_HOURS_A_YEAR = 2080
_PHYSICAL_GROUPS = ["4.A.3.a.1", "4.A.3.a.2"]


@dataclass(frozen=True)
class Check:
    name: str
    values: int
    largest_error: float
    """Infinite when a row or a value is on one side only."""

    @property
    def passed(self) -> bool:
        return self.values > 0 and self.largest_error <= TOLERANCE


def published_occupations(edition: Edition, release: Release) -> pl.DataFrame:
    """The `occupations` table that the paper's activity metrics give, by the code that scores every study."""
    metrics = metrics_from_frame(edition.published_metrics, edition.activities["iwa_id"].to_list())
    return occupation_table(Estimate(edition, Scoring(metrics="published", release=release), metrics))


def compare(
    name: str, ours: pl.DataFrame, theirs: pl.DataFrame, column: str, keys: Sequence[str] = ("soc_code",)
) -> Check:
    both = ours.select(*keys, ours=column).join(theirs.select(*keys, theirs=column), on=keys, how="full")
    errors = (both["ours"] - both["theirs"]).abs().fill_nan(None).fill_null(math.inf)
    return Check(name, both.height, float(errors.to_numpy().max(initial=0)))


def weight_checks(
    edition: Edition, pairs: pl.DataFrame, weights: pl.DataFrame, nonphysical_weights: pl.DataFrame
) -> list[Check]:
    """Against the published list of pairs, and the nonzero cells of the two published matrices."""
    keys = ("soc_code", "iwa_id")
    our_pairs, their_pairs = (frame.with_columns(linked=1.0) for frame in (edition.weights, pairs))
    checks = [compare("occupation-activity pairs", our_pairs, their_pairs, "linked", keys)]
    for column, theirs in (("weight", weights), ("nonphysical_weight", nonphysical_weights)):
        ours = edition.weights.select(*keys, weight=column).filter(pl.col("weight") != 0)
        checks.append(compare(f"{column.replace('_', ' ')}s above zero", ours, theirs, "weight", keys))
    return checks


def score_checks(ours: pl.DataFrame, scores: pl.DataFrame, metrics: pl.DataFrame) -> list[Check]:
    """Against one release's scores, and every numeric column of its `soc_metrics.csv`."""
    theirs = scores.rename({"microsoft": "score"})
    columns = metrics.drop("soc_code").columns
    return [compare("score", ours, theirs, "score"), *(compare(column, ours, metrics, column) for column in columns)]


def figures(edition: Edition, occupations: pl.DataFrame, hourly_wages: Mapping[str, float]) -> dict[str, str]:
    """Ours for `TARGETS` and `NOT_REPRODUCED`, written as those are. One that lacks its data is left out."""
    top = occupations.sort("score", descending=True).row(0, named=True)
    employed = occupations.drop_nulls("employment")
    # BLS gives no annual wage for a few performers; the target figures come out with them at full time.
    hourly = pl.col("soc_code").replace_strict(hourly_wages, default=None, return_dtype=pl.Float64)
    wage = pl.coalesce("mean_wage", hourly * _HOURS_A_YEAR)
    found = {
        _WORKERS: f"{employed['employment'].sum():,}",
        _WAGE: _correlation(employed.with_columns(wage.log()), "mean_wage"),
        _TOP: f"{top['title']}, {top['score']:.3f}",
        _PHYSICAL: f"{_physical_share(edition):.1%}",
    }
    rated = employed.join(edition.indices, on="soc_code").drop_nulls("eloundou")
    if rated.height:
        groups = rated.group_by("major_code").agg(_per_worker("score"), _per_worker("eloundou"), pl.sum("employment"))
        found |= {_EXPOSURE: _correlation(rated, "eloundou"), _GROUP_EXPOSURE: _correlation(groups, "eloundou")}
    bachelors = EDUCATION_LEVELS.index("Bachelor's degree")
    for name, levels in ((_BACHELORS, EDUCATION_LEVELS[bachelors:]), (_BELOW_BACHELORS, EDUCATION_LEVELS[:bachelors])):
        group = employed.filter(pl.col("education").is_in(list(levels)))
        if group.height:
            found[name] = f"{group.select(_per_worker('score')).item():.3f}"
    return found


def _per_worker(column: str) -> pl.Expr:
    return (pl.col(column) * pl.col("employment")).sum() / pl.col("employment").sum()


def _correlation(rows: pl.DataFrame, column: str) -> str:
    rows = rows.drop_nulls(column)
    covariance = np.cov(rows["score"].to_numpy(), rows[column].to_numpy(), aweights=rows["employment"].to_numpy())
    return f"{covariance[0, 1] / math.sqrt(covariance[0, 0] * covariance[1, 1]):.3f}"


def _physical_share(edition: Edition) -> float:
    """Employment x normalised weight stands in for the workforce's time."""
    work = (
        edition.weights.join(edition.occupations.select("soc_code", "employment"), on="soc_code")
        .join(edition.activities.select("iwa_id", "gwa_id"), on="iwa_id")
        .with_columns(workers=pl.col("employment") * pl.col("weight") / pl.col("weight").sum().over("soc_code"))
    )
    return float(work.filter(pl.col("gwa_id").is_in(_PHYSICAL_GROUPS))["workers"].sum()) / float(work["workers"].sum())
