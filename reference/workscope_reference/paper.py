"""The paper's published results, which `workscope reproduce` compares with and nothing is built from."""

from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from workscope_reference import sources
from workscope_reference.cache import downloads_folder
from workscope_reference.errors import ReferenceDataError
from workscope_reference.install import read_kept, what_to_fetch
from workscope_reference.sources import Source

FIRST_RELEASE_FOLDER = "working-with-ai-v1.0"
_FIRST_RELEASE_FILES = {
    "soc_ai_applicability_scores.csv": replace(
        sources.SCORES, sha256="2a077dbe90ff377813adac04b2acef6aee51c4b13505a4760ea84ca3efc9039a"
    ),
    "soc_metrics.csv": replace(
        sources.OCCUPATION_METRICS, sha256="111390f0a0d60e287dfa694b299d144f88eaebf2c4c41e910ae258f17d364a04"
    ),
}
_NEEDED = (
    sources.ONET,
    sources.PHYSICAL_TASKS,
    sources.ACTIVITY_METRICS,
    sources.SCORES,
    sources.OCCUPATION_METRICS,
    sources.PAIRS,
    sources.WEIGHTS,
    sources.NONPHYSICAL_WEIGHTS,
)


@dataclass(frozen=True)
class PublishedScores:
    scores: pl.DataFrame
    metrics: pl.DataFrame


@dataclass(frozen=True)
class CurrentRelease(PublishedScores):
    pairs: pl.DataFrame
    weights: pl.DataFrame
    nonphysical_weights: pl.DataFrame


def current_release() -> CurrentRelease:
    """From the installed files. The error lists every file that a reproduction needs and lacks."""
    tables: dict[Source, pl.DataFrame] = {}
    problems: dict[Source, str] = {}
    for source in _NEEDED:
        try:
            tables[source] = next(iter(read_kept(source).tables.values()))
        except ReferenceDataError as error:
            problems[source] = str(error)
    if problems:
        raise ReferenceDataError(f"The reproduction needs files that are not installed.\n{what_to_fetch(problems)}")
    return CurrentRelease(
        scores=tables[sources.SCORES],
        metrics=tables[sources.OCCUPATION_METRICS],
        pairs=tables[sources.PAIRS],
        weights=tables[sources.WEIGHTS],
        nonphysical_weights=tables[sources.NONPHYSICAL_WEIGHTS],
    )


def hourly_wages() -> dict[str, float]:
    """Mean hourly wage by SOC code; empty when OEWS is not installed."""
    try:
        return dict(read_kept(sources.OEWS).tables["wages"].select("soc_code", "hourly_wage").drop_nulls().rows())
    except ReferenceDataError:
        return {}


def first_release(folder: Path | None = None) -> PublishedScores | None:
    """From `folder`, or else from `FIRST_RELEASE_FOLDER` among the downloads, if that exists."""
    if folder is None:
        folder = downloads_folder() / FIRST_RELEASE_FOLDER
        if not folder.is_dir():
            return None
    tables: list[pl.DataFrame] = []
    for name, source in _FIRST_RELEASE_FILES.items():
        path = folder / name
        try:
            tables += source.read(path.read_bytes()).tables.values()
        except (OSError, ReferenceDataError) as error:
            raise ReferenceDataError(
                f"{path} was not taken: {getattr(error, 'strerror', error)}. Give a folder with "
                f"{' and '.join(_FIRST_RELEASE_FILES)} of release 1.0 of github.com/microsoft/working-with-ai."
            ) from error
    return PublishedScores(*tables)
