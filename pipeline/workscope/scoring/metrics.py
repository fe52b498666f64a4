"""Share, completion, scope and feedback per side and activity."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from workscope.errors import UserError
from workscope.scoring.counts import Floats, Mask, Sum, Tally
from workscope.tables.vocabulary import SIDES

RATES = {
    "completion": (Sum.FULL, Sum.JUDGED),
    "scope": (Sum.IN_SCOPE, Sum.MATCHES),
    "feedback": (Sum.THUMBS_UP, Sum.THUMBS),
}


@dataclass(frozen=True)
class Metrics:
    """Arrays of side x activity, with a leading axis for replicates. NaN stands for no data."""

    share: Floats
    completion: Floats
    scope: Floats
    feedback: Floats

    def covered(self, threshold: float) -> Mask:
        # The margin keeps a share that equals the threshold from passing it by rounding.
        return self.share > threshold + 1e-12

    def value(self, threshold: float) -> Floats:
        """The paper's covered x completion x scope."""
        return np.nan_to_num(self.covered(threshold) * self.completion * self.scope)


def ratio(numerator: NDArray[Any], denominator: NDArray[Any]) -> Floats:
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(denominator > 0, numerator / denominator, np.nan)


def metrics_from_sums(sums: Floats) -> Metrics:
    """From an array of Sum x ... x side x activity."""
    weight = sums[Sum.WEIGHT]
    rates = {name: ratio(sums[hits], sums[trials]) for name, (hits, trials) in RATES.items()}
    return Metrics(share=ratio(weight, weight.sum(axis=-1, keepdims=True)), **rates)


def bucket_draws(buckets: int, replicates: int, seed: int) -> Floats:
    """How often each replicate draws each bucket. Two slices of one study get the same draws, so they pair up."""
    drawn = np.random.default_rng(seed).multinomial(buckets, np.full(buckets, 1 / buckets), size=replicates)
    return drawn.astype(np.float64)


def replicate_metrics(counts: Tally, draws: Floats) -> Metrics:
    """The cluster bootstrap (Field and Welsh, 2007), as one matrix product."""
    sums, buckets, *cells = counts.sums.shape
    return metrics_from_sums((draws @ counts.sums.reshape(sums, buckets, -1)).reshape(sums, len(draws), *cells))


def metrics_from_frame(frame: pl.DataFrame, iwa_ids: Sequence[str]) -> Metrics:
    """From rows of `side, iwa_id, share, completion, scope` and perhaps `feedback`. An absent row has no share."""
    if "feedback" not in frame.columns:
        frame = frame.with_columns(feedback=None)
    names = ["share", *RATES]
    if missing := [name for name in ("side", "iwa_id", *names) if name not in frame.columns]:
        raise UserError(f"The activity metrics lack these columns: {', '.join(missing)}.")
    if texts := [name for name in names if not (frame[name].dtype.is_numeric() or frame[name].dtype == pl.Null)]:
        raise UserError(f"These columns of the activity metrics must hold numbers from 0 to 1: {', '.join(texts)}.")
    keys = ["side", "iwa_id"]
    frame = frame.select(pl.col(keys).cast(pl.String), pl.col(names).cast(pl.Float64).fill_nan(None))
    grid = activity_grid(iwa_ids)
    faults = {
        "a side other than user or ai, or an id that O*NET 29 lacks": frame.join(grid, on=keys, how="anti"),
        "a repeated side and activity": frame.filter(pl.struct(keys).is_duplicated()),
        "a value outside 0 to 1": frame.filter(pl.any_horizontal(~pl.col(names).is_between(0, 1 + 1e-9))),
    }
    for fault, rows in faults.items():
        if rows.height:
            raise UserError(f"The activity metrics hold {fault}: see {rows['side'][0]}, {rows['iwa_id'][0]}.")
    full = grid.join(frame, on=keys, how="left", maintain_order="left").with_columns(pl.col("share").fill_null(0))
    return Metrics(**{name: full[name].to_numpy().reshape(len(SIDES), -1) for name in names})


def activity_grid(iwa_ids: Sequence[str]) -> pl.DataFrame:
    """`side` and `iwa_id` in the order of a flattened metrics array."""
    return pl.DataFrame({"side": [side for side in SIDES for _ in iwa_ids], "iwa_id": list(iwa_ids) * len(SIDES)})
