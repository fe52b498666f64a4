"""Agreement between pairs of ratings. Each measure is a function of sums, so a replicate is a matrix product."""

from dataclasses import dataclass
from functools import lru_cache
from math import isqrt

import numpy as np
import polars as pl
import polars.selectors as cs

from workscope.scoring.counts import Floats
from workscope.scoring.intervals import FEW_CASES, percentile_interval
from workscope.scoring.metrics import bucket_draws, ratio
from workscope.study.settings import Settings
from workscope.tables.vocabulary import MODERATE, SIDES, USES
from workscope.validation.ratings import match_rows

Row = dict[str, object]

_draws = lru_cache(maxsize=8)(bucket_draws)


def pair_up(given: pl.DataFrame, others: pl.DataFrame, target: str) -> pl.DataFrame:
    """Each rating of `target` (`first`) beside each other rating of the same conversation (`second`, by `against`)."""
    firsts = given.select("conversation_id", "bucket", "user_turns", "annotator", "kind", first=target)
    seconds = others.select("conversation_id", against="annotator", second=target)
    pairs = firsts.drop_nulls("first").join(seconds.drop_nulls("second"), on="conversation_id")
    return pairs.filter(pl.col("annotator") != pl.col("against"))


def with_cells(pairs: pl.DataFrame, target: str, level: str | None, activities: pl.DataFrame) -> pl.DataFrame:
    """Add each pair's confusion table, row by row, as columns `cell:N`. Yes comes before no."""
    if target == "use":
        return pairs.with_columns(_cells("cell", pl.col("first"), pl.col("second"), USES))
    if target == "completion":
        return pairs.with_columns(_cells("cell", pl.col("first") == "full", pl.col("second") == "full"))
    unit = pl.element().struct.field("iwa_id")
    if level == "gwa":
        unit = unit.replace(activities["iwa_id"], activities["gwa_id"])
    first, second = (pl.col(name).list.eval(unit).list.unique() for name in ("first", "second"))
    both, either = first.list.set_intersection(second).list.len(), first.list.set_union(second).list.len()
    cells = [both, first.list.len() - both, second.list.len() - both, activities[f"{level}_id"].n_unique() - either]
    pairs = pairs.with_columns(cell.cast(pl.Int64).alias(f"cell:{place}") for place, cell in enumerate(cells))
    return _with_scope(pairs) if level == "iwa" else pairs


def _cells(
    name: str, first: pl.Expr, second: pl.Expr, classes: tuple[str | bool, ...] = (True, False)
) -> list[pl.Expr]:
    cells = [first.eq(one) & second.eq(other) for one in classes for other in classes]
    return [cell.cast(pl.Int64).alias(f"{name}:{place}") for place, cell in enumerate(cells)]


def _with_scope(pairs: pl.DataFrame) -> pl.DataFrame:
    pairs = pairs.with_row_index("pair")
    first, second = pl.col("scope"), pl.col("scope_right")
    sums = (
        match_rows(pairs, "first", "pair")
        .join(match_rows(pairs, "second", "pair"), on=["pair", "iwa_id"])
        .drop_nulls()
        .select("pair", *_cells("scope", first >= MODERATE, second >= MODERATE), gap=(first - second).abs())
        .group_by("pair")
        .sum()
    )
    return pairs.join(sums, on="pair", how="left").with_columns(cs.starts_with("scope:", "gap").fill_null(0))


def kappa(tables: Floats) -> Floats:
    """Cohen (1960), of confusion tables along the last two axes. NaN where both raters only ever give one answer."""
    total = tables.sum(axis=(-2, -1))
    chance = (tables.sum(axis=-1) * tables.sum(axis=-2)).sum(axis=-1)
    return ratio(total * np.trace(tables, axis1=-2, axis2=-1) - chance, np.round(total**2 - chance, 6))


def accuracy(tables: Floats) -> Floats:
    return ratio(np.trace(tables, axis1=-2, axis2=-1), tables.sum(axis=(-2, -1)))


@dataclass(frozen=True)
class Resampled:
    """Pairs, as from `with_cells`, and the bootstrap of their users. Arrays hold the estimate, then the replicates."""

    pairs: pl.DataFrame
    settings: Settings

    def sums(self, prefix: str, weight: pl.Expr | int = 1) -> Floats:
        weighted = self.pairs.select("bucket", cs.starts_with(prefix).as_expr() * weight)
        buckets = weighted.group_by("bucket").sum().sort("bucket").drop("bucket").to_numpy().astype(np.float64)
        replicates = self.settings.scoring.replicates if len(buckets) > 1 else 0
        return np.vstack([buckets.sum(axis=0), _draws(len(buckets), replicates, self.settings.seed) @ buckets])

    def tables(self, prefix: str = "cell:", weight: pl.Expr | int = 1) -> Floats:
        sums = self.sums(prefix, weight)
        return sums.reshape(len(sums), isqrt(sums.shape[1]), -1)


def bounded(name: str, values: Floats) -> Row:
    """The columns `name`, `name_low` and `name_high`, from an estimate followed by its replicates."""
    figures = (values[0], *percentile_interval(np.asarray(values[0]), values[1:]))
    names = (name, f"{name}_low", f"{name}_high")
    return {key: None if np.isnan(figure) else float(figure) for key, figure in zip(names, figures, strict=True)}


def measure(pairs: pl.DataFrame, target: str, settings: Settings, *, among_many: bool = False) -> Row:
    """The figures of an `agreement` row. With `among_many`, neither rater of a pair is the reference."""
    resampled = Resampled(pairs, settings)
    tables = resampled.tables()
    row: Row = {"n": pairs["conversation_id"].n_unique(), "pairs": pairs.height}
    row |= bounded("kappa", kappa(tables))
    if among_many:
        # Fleiss (1971) for any number of raters: each conversation weighs the same, however many pairs it has.
        weighted = resampled.tables(weight=1 / pl.len().over("conversation_id"))
        row |= bounded("fleiss_kappa", kappa(weighted + weighted.swapaxes(-2, -1)))
    if target not in SIDES:
        row |= bounded("accuracy", accuracy(tables))
    if target != "use":
        both, first, second = tables[:, 0, 0], tables[:, 0].sum(axis=-1), tables[:, :, 0].sum(axis=-1)
        row |= bounded("f1", ratio(2 * both, first + second))
        if not among_many:
            row |= bounded("precision", ratio(both, second)) | bounded("recall", ratio(both, first))
        if target == "completion" and not among_many:
            row["always_full"] = float(first[0] / tables[0].sum())
    if "gap" in pairs.columns:
        scopes = resampled.tables("scope:")
        row["scope_pairs"] = int(scopes[0].sum())
        row |= bounded("scope_error", ratio(resampled.sums("gap")[:, 0], scopes.sum(axis=(-2, -1))))
        row |= bounded("scope_agreement", accuracy(scopes)) | bounded("scope_kappa", kappa(scopes))
    if row["kappa"] is None:
        row["note"] = "Kappa is undefined: both always gave the same one answer."
    elif pairs["bucket"].n_unique() < FEW_CASES:
        row["note"] = f"Fewer than {FEW_CASES} independent conversations: the intervals may be too narrow."
    return row
