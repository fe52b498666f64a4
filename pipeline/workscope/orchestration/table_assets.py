"""Declaring an asset that is one table of the results."""

from collections.abc import Callable, Sequence

import dagster as dg
import dataframely as dy
import polars as pl

from workscope.orchestration.resources import Run
from workscope.tables.columns import conform, polars_schema

EVIDENCE = ("conversations", "matches", "reference_edition")


def table_asset(
    schema: type[dy.Schema], *, group: str, deps: Sequence[str] = EVIDENCE
) -> Callable[[Callable[[Run], pl.DataFrame]], dg.AssetsDefinition]:
    """The function's frame is checked against `schema` and written to the draft under the function's name."""

    def decorate(compute: Callable[[Run], pl.DataFrame]) -> dg.AssetsDefinition:
        @dg.asset(
            name=compute.__name__, deps=deps, group_name=group, description=schema.__doc__, metadata=described(schema)
        )
        def table(run: dg.ResourceParam[Run]) -> dg.MaterializeResult[None]:
            return write_draft_table(run, compute.__name__, compute(run), schema)

        return table

    return decorate


def write_draft_table(run: Run, name: str, frame: pl.DataFrame, schema: type[dy.Schema]) -> dg.MaterializeResult[None]:
    run.draft.write_table(name, conform(frame, schema))
    return dg.MaterializeResult(asset_key=name, metadata={"dagster/row_count": frame.height})


def described(schema: type[dy.Schema]) -> dict[str, dg.TableSchema]:
    columns = [
        dg.TableColumn(name, str(kind), schema.columns()[name].description)
        for name, kind in polars_schema(schema).items()
    ]
    return {"dagster/column_schema": dg.TableSchema(columns)}
