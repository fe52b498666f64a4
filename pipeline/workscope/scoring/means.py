"""Means and correlations that carry the bootstrap through."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from workscope.scoring.counts import Floats, Mask, Observations
from workscope.scoring.metrics import ratio


def conversation_mean(observed: Observations, draws: Floats, values: ArrayLike, among: Mask) -> tuple[Floats, Floats]:
    """The mean of a value per conversation over those that `among` marks, and its replicates."""
    totals = np.bincount(observed.bucket, among * np.asarray(values, np.float64), minlength=observed.buckets)
    counts = np.bincount(observed.bucket, among, minlength=observed.buckets)
    draws = draws.reshape(len(draws), observed.buckets)
    return ratio(np.asarray(totals.sum()), np.asarray(counts.sum())), ratio(draws @ totals, draws @ counts)


def correlation(x: Floats, y: Floats, weights: Floats | float = 1.0) -> Floats:
    """Weighted Pearson's r along the last axis, over the entries that both have. NaN where one is constant."""
    weight = np.where(np.isnan(x + y + weights), 0.0, weights)

    def mean(values: Floats) -> Floats:
        return ratio(np.nansum(weight * values, axis=-1, keepdims=True), weight.sum(axis=-1, keepdims=True))

    dx, dy = x - mean(x), y - mean(y)
    spreads = mean(dx * dx), mean(dy * dy)
    varies = np.minimum(*spreads) > 1e-24  # A constant's spread is rounding error, not always 0.
    return ratio(mean(dx * dy), varies * np.sqrt(spreads[0] * spreads[1]))[..., 0]


def percentiles(values: Floats, ties: Literal["average", "min"] = "average") -> Floats:
    """From 0 for the lowest to 100 along the last axis."""
    from scipy.stats import rankdata

    return np.asarray((rankdata(np.round(values, 12), ties, axis=-1) - 1) * 100 / max(values.shape[-1] - 1, 1))


def spearman(x: Floats, y: Floats) -> Floats:
    return correlation(percentiles(x), percentiles(y))
