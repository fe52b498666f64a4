"""The probes' published tables. They sit beside the study's results, and change apart from them."""

from pathlib import Path

import polars as pl

from workscope.study.atomic import read_parquet
from workscope.study.folder import StudyFolder
from workscope.tables.probes import PROBE_TABLES


def probe_table_path(study: StudyFolder, name: str) -> Path:
    return study.results / "probes" / f"{name}.parquet"


def probe_table(study: StudyFolder, name: str) -> pl.DataFrame:
    """Empty until a probe has run."""
    path = probe_table_path(study, name)
    return read_parquet(path) if path.exists() else PROBE_TABLES[name].create_empty()
