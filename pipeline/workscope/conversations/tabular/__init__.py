"""Tables as people save them: CSV, TSV, xlsx and Parquet. `read_table` reads one whole."""

from workscope.conversations.tabular.table import ROW, read_table

__all__ = ["ROW", "read_table"]
