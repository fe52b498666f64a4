"""The AI applicability score, and the other weighted means per occupation."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
import polars as pl

from workscope.scoring.counts import Floats
from workscope.scoring.metrics import RATES, Metrics, ratio
from workscope.tables.vocabulary import SIDES
from workscope_reference.edition import Edition

Release = Literal["current", "first"]


@dataclass(frozen=True)
class Weights:
    """Occupation x activity, in the order of the edition's tables, each over the occupation's total W."""

    all_tasks: Floats
    nonphysical: Floats

    @classmethod
    def of(cls, edition: Edition) -> Self:
        row, column = (
            edition.weights[key].cast(pl.Enum(table[key])).to_physical().to_numpy()
            for key, table in (("soc_code", edition.occupations), ("iwa_id", edition.activities))
        )
        matrices = np.zeros((2, edition.occupations.height, edition.activities.height))
        matrices[:, row, column] = edition.weights.select("weight", "nonphysical_weight").to_numpy().T
        return cls(*(matrices / matrices[0].sum(axis=1, keepdims=True)))

    def by_side(self, release: Release) -> tuple[Floats, Floats]:
        """What multiplies an activity's value on the user side and on the AI side."""
        return self.all_tasks, self.nonphysical if release == "current" else self.all_tasks


def side_scores(metrics: Metrics, weights: Weights, threshold: float, release: Release) -> Floats:
    """... x side x occupation. The score is the mean of the two sides."""
    value = metrics.value(threshold)
    return np.stack([value[..., side, :] @ matrix.T for side, matrix in enumerate(weights.by_side(release))], axis=-2)


def weighted_means(metrics: Metrics, weights: Weights, threshold: float, *, blanks_as_zero: bool) -> dict[str, Floats]:
    """`coverage_user`, `completion_ai` and so on. The published table counts a blank rate as 0."""
    means = {"coverage": metrics.covered(threshold) @ weights.all_tasks.T}
    for name in RATES:
        rate = getattr(metrics, name)
        total = np.nan_to_num(rate) @ weights.all_tasks.T
        means[name] = total if blanks_as_zero else ratio(total, ~np.isnan(rate) @ weights.all_tasks.T)
    return {f"{name}_{side}": mean[index] for name, mean in means.items() for index, side in enumerate(SIDES)}


def ranks(scores: Floats) -> Floats:
    """Along the last axis, 1 for the highest. Ties share the best rank, and NaN stays NaN."""
    keys = -np.round(scores, 12)
    order = np.argsort(keys, axis=-1)
    ordered = np.take_along_axis(keys, order, axis=-1)
    starts_run = np.diff(ordered, axis=-1, prepend=-np.inf) != 0
    places = np.maximum.accumulate(starts_run * np.arange(1.0, scores.shape[-1] + 1), axis=-1)
    ranked = np.empty_like(scores)
    np.put_along_axis(ranked, order, places, axis=-1)
    return np.where(np.isnan(scores), np.nan, ranked)
