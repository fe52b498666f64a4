"""The activity guide: a plain name and a distinguishing line (both model-written) for each of O*NET's 332 IWAs."""

from importlib.resources import files

import polars as pl


def activity_guide() -> pl.DataFrame:
    """One row per IWA, sorted by id: iwa_id, name, description, gwa_id, gwa_title."""
    guide = files("workscope_reference") / "data" / "activity_guide.tsv"
    return pl.read_csv(guide.read_bytes(), separator="\t", quote_char=None, infer_schema=False)
