"""How much each activity weighs in each occupation, by the recipe of Tomlinson et al. (arXiv 2507.07935)."""

import polars as pl


def iwa_of(dwa_id: pl.Expr) -> pl.Expr:
    """A detailed work activity's id begins with that of its IWA."""
    return dwa_id.str.replace(r"\.D\d+$", "")


def weigh_tasks(tasks: pl.DataFrame) -> pl.DataFrame:
    """Add `weight` to rows of onet_code, importance, relevance.

    An unrated task weighs 1 in an occupation that has no rated task, and 0 in any other.
    """
    rated = pl.lit(2.0).pow(pl.col("importance")) * pl.col("relevance") / 100
    unrated = rated.is_null().all().over("onet_code").cast(pl.Float64)
    return tasks.with_columns(weight=rated.fill_null(unrated))


def activity_weights(tasks: pl.DataFrame) -> pl.DataFrame:
    """Sum rows of soc_code, iwa_id, weight, physical, one per task and distinct IWA. No flag means nonphysical.

    A pair that only unrated tasks link stays, with weight 0, as in the paper's list of pairs.
    """
    return (
        tasks.group_by("soc_code", "iwa_id")
        .agg(
            pl.col("weight").sum(),
            nonphysical_weight=pl.col("weight").filter(~pl.col("physical").fill_null(False)).sum(),
        )
        .filter(pl.col("weight").sum().over("soc_code") > 0)
        .sort("soc_code", "iwa_id")
    )
