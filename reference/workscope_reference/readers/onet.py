"""The O*NET database in its text form."""

import io
import zipfile
from pathlib import Path, PurePosixPath

import polars as pl

from workscope_reference.errors import ReferenceDataError
from workscope_reference.guide import activity_guide
from workscope_reference.readers.tabular import (
    Reading,
    first_match,
    named_columns,
    one_row_per_occupation,
    read_text_table,
    require,
    with_numbers,
)
from workscope_reference.weights import iwa_of

LANDMARK = "Task Statements.txt"
_READ_ME = "Read Me.txt"
_TASK_KEY = {"onet_code": "O*NET-SOC Code", "task_id": "Task ID"}
_COLUMNS = {
    "IWA Reference.txt": {"iwa_id": "IWA ID", "title": "IWA Title", "gwa_id": "Element ID"},
    "Content Model Reference.txt": {"gwa_id": "Element ID", "gwa_title": "Element Name"},
    "Occupation Data.txt": {"onet_code": "O*NET-SOC Code", "title": "Title"},
    LANDMARK: {**_TASK_KEY, "task": "Task"},
    "Task Ratings.txt": {**_TASK_KEY, "scale": "Scale ID", "value": "Data Value"},
    "Tasks to DWAs.txt": {**_TASK_KEY, "dwa_id": "DWA ID"},
}
_FIRST_RENUMBERED_RELEASE = (30, 3)
# Release 29.1 rates 94% of its tasks and links 98%.
_LEAST_RATED, _LEAST_LINKED = 0.9, 0.95


def zip_folder(folder: Path) -> bytes:
    """An unpacked database as the archive that `read_database` takes."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive:
        for name in (_READ_ME, *_COLUMNS):
            if (folder / name).is_file():
                archive.write(folder / name, name)
    return buffer.getvalue()


def read_database(content: bytes) -> Reading:
    """`activities`, `onet_titles`, and `tasks` with one row per task and distinct IWA."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        members = {PurePosixPath(name).name: name for name in archive.namelist()}
        read_me = archive.read(members[_READ_ME]).decode(errors="replace") if _READ_ME in members else ""
        version = first_match(r"O\*NET\D{1,3}(\d+\.\d+)", read_me)
        require(
            not version or tuple(map(int, version.split("."))) < _FIRST_RENUMBERED_RELEASE,
            f"it is O*NET {version}, and releases from 30.3 on renumber the activities; Workscope needs those of 29.1",
        )
        missing = [name for name in _COLUMNS if name not in members]
        require(not missing, f"it lacks {', '.join(missing)}, which the text form of O*NET 29.1 has")
        iwas, elements, titles, statements, ratings, links = (
            _read_member(name, archive.read(members[name])) for name in _COLUMNS
        )
    activities = iwas.join(elements, on="gwa_id").sort("iwa_id")
    require(
        activities["iwa_id"].equals(activity_guide()["iwa_id"]),
        "its activities are not the 332 of O*NET 29.1 (releases from 30.3 on renumber them)",
    )
    tasks = _tasks(statements, ratings, links)
    require(set(tasks["iwa_id"]) <= set(iwas["iwa_id"]), "Tasks to DWAs.txt names activities that O*NET 29.1 lacks")
    year = first_match(r"(\w+ \d{4}) Release", read_me)
    return Reading(
        {"activities": activities, "onet_titles": one_row_per_occupation(titles, "onet_code"), "tasks": tasks},
        ", ".join(filter(None, [version, year])) or "release not stated",
    )


def _read_member(name: str, content: bytes) -> pl.DataFrame:
    try:
        frame = named_columns(read_text_table(content, "\t"), **_COLUMNS[name])
        require(frame.null_count().sum_horizontal().item() == 0, "a row is incomplete")
    except (ReferenceDataError, pl.exceptions.PolarsError) as error:
        raise ReferenceDataError(f"in {name}, {str(error).splitlines()[0]}") from error
    return frame


def _tasks(statements: pl.DataFrame, ratings: pl.DataFrame, links: pl.DataFrame) -> pl.DataFrame:
    key = list(_TASK_KEY)
    tasks = statements
    for name, scale, bounds in (("importance", "IM", (1, 5)), ("relevance", "RT", (0, 100))):
        rated = with_numbers(ratings.filter(scale=scale).select(*key, **{name: "value"}), name, within=bounds)
        require(rated.height >= _LEAST_RATED * statements.height, f"Task Ratings.txt lacks many {scale} ratings")
        tasks = tasks.join(rated, on=key, how="left")
    require(tasks.select(key).is_unique().all(), "it lists or rates a task more than once")
    require(links.join(statements, on=key, how="anti").is_empty(), f"{LANDMARK} lacks tasks that other tables name")
    tasks = tasks.join(links.select(*key, iwa_id=iwa_of(pl.col("dwa_id"))).unique(), on=key)
    require(tasks["task_id"].n_unique() >= _LEAST_LINKED * statements.height, "Tasks to DWAs.txt lacks many tasks")
    return tasks.with_columns(pl.col("task_id").cast(pl.Int64)).sort(*key, "iwa_id")
