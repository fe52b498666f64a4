"""95% intervals: bootstrap percentiles, and Wilson's where there are too few cases for those."""

import numpy as np

from workscope.scoring.counts import Floats
from workscope.scoring.metrics import ratio

Interval = tuple[Floats, Floats]

Z = 1.959963984540054
FEW_CASES = 30


def percentile_interval(point: Floats, replicates: Floats) -> Interval:
    """The middle 95% of the replicates (first axis) that have data, stretched to hold the estimate.

    A replicate leaves out about a third of the users, and the rare activities with them, so in a small study
    every replicate's score can lie below the estimate.
    """
    if not len(replicates):
        return np.full_like(point, np.nan), np.full_like(point, np.nan)
    ordered = np.sort(replicates, axis=0)  # NaN sorts last.
    last = np.maximum((~np.isnan(replicates)).sum(axis=0, keepdims=True) - 1, 0)
    low = np.take_along_axis(ordered, np.floor(0.025 * last).astype(int), axis=0)[0]
    high = np.take_along_axis(ordered, np.ceil(0.975 * last).astype(int), axis=0)[0]
    return np.minimum(low, point), np.maximum(high, point)


def wilson_interval(proportion: Floats, size: Floats) -> Interval:
    """Wilson (1927)."""
    correction = ratio(np.asarray(Z**2), size)
    centre = proportion + correction / 2
    half = np.sqrt(correction * np.maximum(proportion * (1 - proportion), 0) + correction**2 / 4)
    low, high = (centre - half) / (1 + correction), (centre + half) / (1 + correction)
    return np.clip(low, 0, proportion), np.clip(high, proportion, 1)


def proportion_interval(point: Floats, replicates: Floats, size: Floats, cases: Floats) -> Interval:
    """Percentiles, or with few `cases` Wilson's interval on the effective sample size (Dean and Pagano, 2015).

    A rare proportion's own design effect is noisy, and there is none at 0 or 1, so it is raised to the typical
    one along the last axis.
    """
    low, high = percentile_interval(point, replicates)
    if not len(replicates):
        return low, high
    present = (~np.isnan(replicates)).sum(axis=0)
    variance = ratio(np.nansum((replicates - point) ** 2, axis=0), present)
    effect = ratio(variance * size, point * (1 - point))
    typical = np.apply_along_axis(lambda row: np.median(row[row > 0]) if (row > 0).any() else 1.0, -1, effect)
    rare_low, rare_high = wilson_interval(point, size / np.fmax(effect, typical[..., None]))
    rare = cases < FEW_CASES
    return np.where(rare, rare_low, low), np.where(rare, rare_high, high)
