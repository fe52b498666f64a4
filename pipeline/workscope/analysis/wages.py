"""The score against wages and education, across occupations."""

from typing import Any

import numpy as np
import polars as pl

from workscope.scoring.counts import Floats
from workscope.scoring.estimate import Estimate
from workscope.scoring.intervals import Z
from workscope.scoring.means import correlation
from workscope.scoring.tables import as_series, bootstrapped, employment_means
from workscope.tables.analyses import Models
from workscope.tables.columns import polars_schema
from workscope_reference.edition import EDUCATION_LEVELS, INSTALL_COMMAND

DEGREES = EDUCATION_LEVELS[EDUCATION_LEVELS.index("Bachelor's degree") :]
PREDICTORS = {
    "wage": ("log mean wage", pl.col("mean_wage").log()),
    "education": ("bachelor's degree or above", pl.col("education").is_in(DEGREES).cast(pl.Float64)),
}


def fitted_models(estimate: Estimate) -> pl.DataFrame:
    """An interval adds two variances: across occupations (HC3), and across replicates of the conversations."""
    occupations = estimate.edition.occupations
    weightings = {
        "employment": occupations["employment"].cast(pl.Float64).to_numpy(),
        "none": np.ones(occupations.height),
    }
    rows = []
    for model, (term, predictor) in PREDICTORS.items():
        x = occupations.select(predictor).to_series().to_numpy()
        for weighting, weights in weightings.items():
            rows += [{"model": model, "weighting": weighting, **row} for row in _fit(estimate, term, x, weights)]
    return pl.DataFrame(rows, schema=polars_schema(Models)).fill_nan(None)


def education_levels(estimate: Estimate) -> pl.DataFrame:
    levels, mean = employment_means(estimate.edition.occupations, "education")
    columns = bootstrapped("score", estimate.scores @ mean, estimate.replicate_scores @ mean)
    return levels.with_columns(as_series(columns)).sort(pl.col("education").cast(pl.Enum(EDUCATION_LEVELS)))


def _fit(estimate: Estimate, term: str, x: Floats, weights: Floats) -> list[dict[str, Any]]:
    from statsmodels.regression.linear_model import WLS

    known = ~np.isnan(x + weights)
    if np.isnan(estimate.scores).any():
        return [{"term": term, "occupations": 0, "note": "No conversation is labelled."}]
    if len(np.unique(x[known])) < 2:
        return [{"term": term, "occupations": 0, "note": f"This edition lacks the data. Run `{INSTALL_COMMAND}`."}]
    x, weights, scores = x[known], weights[known], estimate.scores[known]
    model = WLS(scores, np.column_stack([np.ones_like(x), x]), weights)
    with np.errstate(divide="ignore", invalid="ignore"):
        fit = model.fit(cov_type="HC3")
    # The coefficients are linear in the scores, so one product refits every replicate.
    replicates = (estimate.replicate_scores[:, known] * np.sqrt(weights)) @ model.pinv_wexog.T
    sampling = np.nanstd(replicates, axis=0) if len(replicates) else np.full(2, np.nan)
    margin = Z * np.hypot(fit.bse, np.nan_to_num(sampling))
    return [
        {
            "term": name,
            "estimate": fit.params[index],
            "estimate_low": fit.params[index] - margin[index],
            "estimate_high": fit.params[index] + margin[index],
            "robust_error": fit.bse[index],
            "sampling_error": sampling[index],
            "r": float(correlation(x, scores, weights)),
            "occupations": len(x),
        }
        for index, name in enumerate(("intercept", term))
    ]
