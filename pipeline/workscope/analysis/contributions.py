"""How each occupation's score adds up from its activities."""

import numpy as np
import polars as pl

from workscope.scoring.estimate import Estimate
from workscope.scoring.tables import as_series
from workscope.tables.vocabulary import SIDES


def contributions(estimate: Estimate) -> pl.DataFrame:
    edition, threshold = estimate.edition, estimate.scoring.threshold
    occupation, activity = np.nonzero(estimate.weights.all_tasks)
    value, covered = estimate.metrics.value(threshold), estimate.metrics.covered(threshold)
    if estimate.conversations == 0:
        value = np.full_like(value, np.nan)
    user, ai = (
        matrix[occupation, activity] * value[side, activity] / 2
        for side, matrix in enumerate(estimate.weights.by_side(estimate.scoring.release))
    )
    columns = {
        "work_share": estimate.weights.all_tasks[occupation, activity],
        "contribution_user": user,
        "contribution_ai": ai,
        "contribution": user + ai,
    }
    return (
        edition.activities.select("iwa_id", "title")[activity]
        .with_columns(
            edition.occupations["soc_code"][occupation],
            *as_series(columns),
            *(pl.Series(f"covered_{side}", covered[index, activity]) for index, side in enumerate(SIDES)),
        )
        .sort("soc_code", "contribution", "work_share", "iwa_id", descending=[False, True, True, False])
    )
