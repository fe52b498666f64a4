"""Finding a table of the study by its name."""

import polars as pl

from workscope.errors import UserError
from workscope.probes.results import probe_table
from workscope.study.folder import StudyFolder
from workscope.study.results import require_results
from workscope.study.shards import shard_names, text_path
from workscope.tables.probes import PROBE_TABLES
from workscope.tables.stored import Messages


def study_table(study: StudyFolder, name: str) -> pl.LazyFrame:
    """A published table, or `messages`, which is never copied into the results."""
    if name == "messages":
        paths = [path for shard in shard_names(study) if (path := text_path(study, shard)).exists()]
        return pl.scan_parquet(paths, glob=False, hive_partitioning=False) if paths else Messages.create_empty().lazy()
    if name in PROBE_TABLES:
        return probe_table(study, name).lazy()
    results = require_results(study)
    if name not in results.table_names():
        names = ", ".join(sorted(["messages", *PROBE_TABLES, *results.table_names()]))
        raise UserError(f"There is no table {name!r}. Choose one of: {names}.")
    return results.table(name).lazy()
