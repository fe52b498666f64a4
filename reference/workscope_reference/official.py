"""Building the official edition from whichever of the publishers' files are at hand.

The bundled edition stands in for what is missing, and a caveat says so.
"""

from collections.abc import Mapping

import polars as pl

from workscope_reference.edition import INSTALL_COMMAND, Edition, as_table, load_edition
from workscope_reference.readers.tabular import Reading
from workscope_reference.soc import infer_crosswalk, major_code, minor_code
from workscope_reference.sources import OEWS, ONET, SOURCES, Source
from workscope_reference.weights import activity_weights, weigh_tasks

Tables = Mapping[str, pl.DataFrame]


def build_official(readings: Mapping[Source, Reading]) -> Edition:
    bundled = load_edition("bundled")
    tables = {name: table for reading in readings.values() for name, table in reading.tables.items()}
    tasks = _tasks(tables, bundled) if ONET in readings else as_table("tasks")
    weights = activity_weights(tasks) if ONET in readings else bundled.weights
    scored = weights.select("soc_code").unique().sort("soc_code")
    return Edition(
        name="official",
        caveats=(*_missing_files(readings), *_gaps(tables, tasks)),
        sources=_credits(readings, bundled),
        total_employment=int(tables["total"]["employment"].item()) if OEWS in readings else bundled.total_employment,
        activities=as_table("activities", tables.get("activities", bundled.activities)),
        occupations=_occupations(scored, tables, bundled),
        weights=weights,
        tasks=tasks.join(scored, on="soc_code", how="semi", maintain_order="left"),
        indices=_indices(scored, tables, bundled),
        published_metrics=as_table("published_metrics", tables.get("published_metrics")),
    )


def _with_soc_code(rows: pl.DataFrame, tables: Tables, bundled: Edition) -> pl.DataFrame:
    crosswalk = tables.get("crosswalk")
    if crosswalk is None:
        crosswalk = infer_crosswalk(rows["onet_code"].unique(), bundled.occupations["soc_code"])
    return rows.join(crosswalk, on="onet_code", maintain_order="left")


def _tasks(tables: Tables, bundled: Edition) -> pl.DataFrame:
    tasks = _with_soc_code(weigh_tasks(tables["tasks"]), tables, bundled)
    if "physical" in tables:
        tasks = tasks.join(tables["physical"], on="task_id", how="left")
    return as_table("tasks", tasks).sort("soc_code", "task_id", "iwa_id")


def _occupations(scored: pl.DataFrame, tables: Tables, bundled: Edition) -> pl.DataFrame:
    # Later entries win. The SOC structure lacks the few codes under which BLS combines occupations.
    titles = {code[:7]: title for code, title in _titles(tables, "onet_titles") if code.endswith(".00")}
    for code, title in (("soc_code", "title"), ("minor_code", "minor_title"), ("major_code", "major_title")):
        titles.update(bundled.occupations.select(code, title).rows())
    titles.update(_titles(tables, "wages") + _titles(tables, "soc_titles"))

    own, minor, major = pl.col("soc_code"), minor_code(pl.col("soc_code")), major_code(pl.col("soc_code"))
    occupations = scored.with_columns(
        title=own.replace(titles),
        minor_code=minor,
        minor_title=minor.replace(titles),
        major_code=major,
        major_title=major.replace(titles),
    )
    wages = tables.get("wages", bundled.occupations).select("soc_code", "employment", "mean_wage")
    occupations = occupations.join(wages, on="soc_code", how="left")
    if "education" in tables:
        occupations = occupations.join(tables["education"], on="soc_code", how="left")
    return as_table("occupations", occupations).sort("soc_code")


def _titles(tables: Tables, name: str) -> list[tuple[str, str]]:
    return tables[name].select(pl.nth(0), "title").rows() if name in tables else []


def _indices(scored: pl.DataFrame, tables: Tables, bundled: Edition) -> pl.DataFrame:
    present = [tables[name] for name in ("microsoft", "anthropic") if name in tables]
    if "eloundou" in tables:
        by_onet_code = _with_soc_code(tables["eloundou"], tables, bundled)
        present.append(by_onet_code.group_by("soc_code").agg(pl.col("eloundou").mean()))
    if not present:
        return as_table("indices")
    for index in present:
        scored = scored.join(index, on="soc_code", how="left")
    return as_table("indices", scored).sort("soc_code")


def _missing_files(readings: Mapping[Source, Reading]) -> list[str]:
    missing = [source for source in SOURCES if source.if_missing and source not in readings]
    if not missing:
        return []
    effects = "; ".join(f"without {source.name} it {source.if_missing}" for source in missing)
    return [f"The official reference edition is incomplete: {effects}. `{INSTALL_COMMAND}` adds what is missing."]


def _gaps(tables: Tables, tasks: pl.DataFrame) -> list[str]:
    """What is lost when the files are of releases that do not quite fit each other."""
    gaps = []
    remedy = f"`{INSTALL_COMMAND} --from` with O*NET 29.1 and BLS's current crosswalk mends that."
    if "physical" in tables and (unflagged := tasks.filter(pl.col("physical").is_null())["task_id"].n_unique()):
        gaps.append(f"{unflagged:,} tasks have no physical-task flag and count as nonphysical. {remedy}")
    if "tasks" in tables and "crosswalk" in tables:
        unplaced = set(tables["tasks"]["onet_code"]) - set(tables["crosswalk"]["onet_code"])
        if unplaced:
            gaps.append(f"{len(unplaced):,} O*NET occupations are not in the crosswalk and are left out. {remedy}")
    return gaps


def _credits(readings: Mapping[Source, Reading], bundled: Edition) -> tuple[str, ...]:
    stand_ins = dict(zip((ONET, OEWS), bundled.sources, strict=True))
    lines = [
        source.credit(readings[source].release) if source in readings else stand_ins.get(source) for source in SOURCES
    ]
    return tuple(dict.fromkeys(filter(None, lines)))
