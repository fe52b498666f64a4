"""An edition: the reference tables that scoring needs, with their credits and what they lack."""

import io
import json
import zipfile
from dataclasses import dataclass
from importlib.resources import files
from importlib.resources.abc import Traversable
from pathlib import Path

import polars as pl

from workscope_reference.cache import official_archive
from workscope_reference.errors import ReferenceDataError

INSTALL_COMMAND = "workscope reference install"

EDUCATION_LEVELS = (
    "No formal educational credential",
    "High school diploma or equivalent",
    "Some college, no degree",
    "Postsecondary nondegree award",
    "Associate's degree",
    "Bachelor's degree",
    "Master's degree",
    "Doctoral or professional degree",
)

_TEXT, _NUMBER = pl.String(), pl.Float64()
SCHEMAS: dict[str, dict[str, pl.DataType]] = {
    "activities": dict.fromkeys(["iwa_id", "title", "gwa_id", "gwa_title"], _TEXT),
    "occupations": {
        **dict.fromkeys(["soc_code", "title", "minor_code", "minor_title", "major_code", "major_title"], _TEXT),
        "employment": pl.Int64(),
        "mean_wage": _NUMBER,
        "education": _TEXT,
    },
    "weights": {"soc_code": _TEXT, "iwa_id": _TEXT, "weight": _NUMBER, "nonphysical_weight": _NUMBER},
    "tasks": {
        "soc_code": _TEXT,
        "task_id": pl.Int64(),
        "task": _TEXT,
        "iwa_id": _TEXT,
        "weight": _NUMBER,
        "physical": pl.Boolean(),
    },
    "indices": {"soc_code": _TEXT, **dict.fromkeys(["microsoft", "eloundou", "anthropic"], _NUMBER)},
    "published_metrics": {
        "side": _TEXT,
        "iwa_id": _TEXT,
        **dict.fromkeys(["share", "completion", "scope", "feedback"], _NUMBER),
    },
}
_DESCRIPTION_FILE = "edition.json"


@dataclass(frozen=True, eq=False)
class Edition:
    """Reference tables in the shapes of `SCHEMAS`. What an edition lacks is an empty frame, or nulls."""

    name: str
    caveats: tuple[str, ...]
    sources: tuple[str, ...]
    total_employment: int | None
    activities: pl.DataFrame
    occupations: pl.DataFrame
    weights: pl.DataFrame
    tasks: pl.DataFrame
    indices: pl.DataFrame
    published_metrics: pl.DataFrame

    def save(self, folder: Path) -> None:
        """Write one Parquet file a table, and one JSON file for the rest."""
        folder.mkdir(parents=True, exist_ok=True)
        for table in SCHEMAS:
            getattr(self, table).write_parquet(folder / f"{table}.parquet")
        description = {key: getattr(self, key) for key in ("name", "caveats", "sources", "total_employment")}
        (folder / _DESCRIPTION_FILE).write_text(json.dumps(description, indent=2) + "\n", encoding="utf-8")

    @classmethod
    def load(cls, folder: Traversable) -> "Edition":
        """Read what `save` wrote, from a folder on disk or inside an archive."""
        try:
            description = json.loads((folder / _DESCRIPTION_FILE).read_bytes())
            return cls(
                name=description["name"],
                caveats=tuple(description["caveats"]),
                sources=tuple(description["sources"]),
                total_employment=description["total_employment"],
                **{
                    table: pl.read_parquet(io.BytesIO((folder / f"{table}.parquet").read_bytes())).select(*schema)
                    for table, schema in SCHEMAS.items()
                },
            )
        except (OSError, ValueError, KeyError, pl.exceptions.PolarsError) as error:
            raise ReferenceDataError(f"The reference tables in {folder} cannot be read ({error}).") from error


def as_table(table: str, frame: pl.DataFrame | None = None) -> pl.DataFrame:
    """`frame` in the shape of an edition's table, with nulls for the columns it lacks. Empty without a frame."""
    if frame is None:
        return pl.DataFrame(schema=SCHEMAS[table])
    return frame.select(
        (pl.col(name) if name in frame.columns else pl.lit(None)).cast(dtype).alias(name)
        for name, dtype in SCHEMAS[table].items()
    )


def official_installed() -> bool:
    return official_archive().is_file()


def load_edition(name: str = "auto") -> Edition:
    """`bundled`, `official`, or `auto`: official once it is installed."""
    if name not in ("auto", "bundled", "official"):
        raise ReferenceDataError(f"There is no reference edition {name!r}. Choose auto, bundled or official.")
    if name == "bundled" or (name == "auto" and not official_installed()):
        return Edition.load(files("workscope_reference") / "data" / "bundled")
    if not official_installed():
        raise ReferenceDataError(f"The official reference edition is not installed. Run `{INSTALL_COMMAND}`.")
    try:
        with zipfile.ZipFile(official_archive()) as archive:
            return Edition.load(zipfile.Path(archive))
    except (OSError, zipfile.BadZipFile, ReferenceDataError) as error:
        raise ReferenceDataError(
            f"The official reference edition in {official_archive()} is damaged. Run `{INSTALL_COMMAND}` to rebuild it."
        ) from error
