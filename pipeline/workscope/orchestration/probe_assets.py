"""The probes' tables. The commands make the calls; these assets only tabulate what is stored, and cost nothing."""

from collections.abc import Callable

import dagster as dg
import polars as pl

from workscope.orchestration.resources import Run
from workscope.orchestration.table_assets import described
from workscope.probes.metrics import labeller_table, multi_turn_table, poisoning_table
from workscope.probes.results import probe_table, probe_table_path
from workscope.probes.store import stored_trials
from workscope.study.atomic import write_parquet
from workscope.study.folder import StudyFolder
from workscope.tables.columns import conform
from workscope.tables.probes import PROBE_TABLES

TRIALS = "probe_trials"


def _asset(name: str, compute: Callable[[StudyFolder], pl.DataFrame], deps: list[str]) -> dg.AssetsDefinition:
    schema = PROBE_TABLES[name]

    @dg.asset(name=name, deps=deps, group_name="probes", description=schema.__doc__, metadata=described(schema))
    def table(run: dg.ResourceParam[Run]) -> dg.MaterializeResult[None]:
        frame = conform(compute(run.study), schema)
        write_parquet(probe_table_path(run.study, name), frame)
        return dg.MaterializeResult(metadata={"dagster/row_count": frame.height})

    return table


def _from_trials(name: str, tabulate: Callable[[pl.DataFrame], pl.DataFrame]) -> dg.AssetsDefinition:
    return _asset(name, lambda study: tabulate(probe_table(study, TRIALS)), [TRIALS])


ASSETS = [
    _asset(TRIALS, stored_trials, []),
    _from_trials("probe_multi_turn", multi_turn_table),
    _from_trials("probe_poisoning", poisoning_table),
    _from_trials("probe_labeller", labeller_table),
]

JOB = dg.define_asset_job("probes", ASSETS, description="Tabulate what `workscope probe` has stored. Calls no model.")
