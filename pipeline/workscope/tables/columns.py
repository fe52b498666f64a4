"""Column types that several tables share, and bringing a frame into a schema's shape."""

from collections.abc import Sequence

import dataframely as dy
import polars as pl


def choice(values: Sequence[str], *, nullable: bool = False, primary_key: bool = False) -> dy.String:
    # Plain strings, not enums, so that frames join with any other and a later release can add a value.
    return dy.String(nullable=nullable, primary_key=primary_key, check=lambda column: column.is_in(list(values)))


def fraction() -> dy.Float64:
    """From 0 to 1, give or take rounding; blank where there is no data."""
    return dy.Float64(nullable=True, min=0, max=1 + 1e-9)


def polars_schema(schema: type[dy.Schema]) -> pl.Schema:
    return schema.create_empty().schema


def conform(frame: pl.DataFrame, schema: type[dy.Schema]) -> pl.DataFrame:
    """Cast and validate the schema's columns, and put them first. Other columns (slices) follow unchanged."""
    declared = schema.column_names()
    validated: pl.DataFrame = schema.validate(frame.select(declared), cast=True)
    return validated.hstack(frame.drop(declared).get_columns())
