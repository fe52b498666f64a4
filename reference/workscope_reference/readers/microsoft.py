"""The files published with Tomlinson et al., "Working with AI"."""

import polars as pl

from workscope_reference.readers.tabular import (
    Reading,
    named_columns,
    one_row_per_occupation,
    read_text_table,
    with_numbers,
)

_SIDES = ("user", "ai")
_OUR_WORDS = {"impact_scope": "scope", "feedback_positive_fraction": "feedback", "ai_applicability_score": "score"}


def read_physical_tasks(content: bytes) -> Reading:
    rows = named_columns(read_text_table(content), task_id="Task ID", physical="Physical")
    flags = pl.col("physical").replace_strict({"True": True, "False": False})
    return Reading({"physical": rows.select(pl.col("task_id").cast(pl.Int64), flags)})


def read_activity_metrics(content: bytes) -> Reading:
    table = read_text_table(content)
    sides = [
        named_columns(
            table,
            iwa_id="IWA",
            share=f"share_{side}",
            completion=f"completion_{side}",
            scope=f"impact_scope_{side}",
            feedback=f"feedback_positive_fraction_{side}",
        ).with_columns(side=pl.lit(side))
        for side in _SIDES
    ]
    return Reading({"published_metrics": with_numbers(pl.concat(sides), "share", "completion", "scope", "feedback")})


def read_scores(content: bytes) -> Reading:
    rows = named_columns(read_text_table(content), soc_code="SOC Code", microsoft="ai_applicability_score")
    return Reading({"microsoft": one_row_per_occupation(with_numbers(rows, "microsoft"))})


def read_occupation_metrics(content: bytes) -> Reading:
    """Every numeric column of either release's `soc_metrics.csv`, under the names that Workscope uses."""
    table = read_text_table(content)
    numeric = {_our_name(column): column for column in table.columns if column not in ("SOC Code", "title")}
    rows = with_numbers(named_columns(table, soc_code="SOC Code", **numeric), *numeric, within=(0, 1 + 1e-9))
    return Reading({"occupation_metrics": one_row_per_occupation(rows)})


def read_weights(content: bytes) -> Reading:
    """A published occupation-by-activity matrix as rows of soc_code, iwa_id, weight, without its zeros."""
    rows = read_text_table(content).unpivot(index="SOC Code", variable_name="iwa_id", value_name="weight")
    rows = rows.rename({"SOC Code": "soc_code"}).cast({"weight": pl.Float64})
    return Reading({"weights": rows.filter(pl.col("weight") != 0)})


def read_pairs(content: bytes) -> Reading:
    return Reading({"pairs": named_columns(read_text_table(content), soc_code="SOC Code", iwa_id="IWA")})


def _our_name(column: str) -> str:
    quantity, _, side = column.removesuffix("_nonphysical").rpartition("_")
    return f"{_OUR_WORDS.get(quantity, quantity)}_{side}"
