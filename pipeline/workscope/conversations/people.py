"""The table of people: slices for each user, stored by user hash alone."""

from pathlib import Path

import polars as pl

from workscope.conversations import limits
from workscope.conversations.identity import user_hash
from workscope.conversations.names import USUAL_NAMES, slice_name, squeezed
from workscope.conversations.redaction import Redactor
from workscope.conversations.tabular.table import ROW, listed, read_table
from workscope.conversations.tombstones import Tombstones, checked_hash_key
from workscope.conversations.values import person
from workscope.errors import UserError
from workscope.progress import notice
from workscope.study.atomic import read_parquet, write_parquet
from workscope.study.folder import StudyFolder
from workscope.tables.stored import SLICE_PREFIX

_KEY_NAMES = [*USUAL_NAMES["user"], *USUAL_NAMES["email"], "id", "object_id", "employee_number", "login"]
_USUAL_SLICES = ["department", "job_title", "title", "team", "country", "office", "role"]


def store_people(study: StudyFolder, path: Path) -> None:
    """Replace the study's people table. Each id and address in a row finds that person's conversations."""
    key_names = [*filter(None, [study.settings.reading.columns.get("user")]), *_KEY_NAMES]
    table = read_table(path, [*key_names, *_USUAL_SLICES])
    keys = [name for name in dict.fromkeys(key_names) if name in table.columns]
    headers = [name for name in table.columns if name != ROW]
    if not keys:
        raise UserError(f"{path} has no column of users. {listed(headers)}. Name one user_id or email.")
    slices = {
        SLICE_PREFIX + name: header
        for header in headers
        if header not in keys and (name := "job_title" if squeezed(header) == "title" else slice_name(header))
    }
    if not slices or table.is_empty():
        raise UserError(f"{path} says nothing to slice by, such as a department. {listed(headers)}.")
    redactor, key = Redactor(study.settings.privacy.patterns), checked_hash_key(study)
    values = [
        redactor.column(table[header]).str.head(limits.SLICE_CHARACTERS).alias(name)
        for name, header in list(slices.items())[: limits.SLICES]
    ]
    people = pl.concat(
        pl.DataFrame([_hashes(table[column], key), table[ROW].alias("person"), *values]) for column in keys
    ).drop_nulls("user_hash")
    _refuse_contradictions(people, path)
    forgotten = people.filter(pl.col("user_hash").is_in(list(Tombstones.load(study).users)))
    people = people.join(forgotten, on="person", how="anti").unique("user_hash", keep="first", maintain_order=True)
    write_people(study, people)
    names = ", ".join(column.name.removeprefix(SLICE_PREFIX) for column in values)
    notice(f"{path}: {people['person'].n_unique():,} people, by {' or '.join(keys)}, with the slices {names}.")


def read_people(study: StudyFolder) -> pl.DataFrame:
    """`user_hash`, `person` (the same for one person's several ids) and the slices."""
    path = study.store / "people.parquet"
    return read_parquet(path) if path.exists() else pl.DataFrame(schema={"user_hash": pl.String, "person": pl.Int64})


def write_people(study: StudyFolder, people: pl.DataFrame) -> None:
    write_parquet(study.store / "people.parquet", people)


def with_people(rows: pl.DataFrame, people: pl.DataFrame) -> pl.DataFrame:
    """Where both give a slice, the people table's value is used."""
    names = [name for name in people.columns if name.startswith(SLICE_PREFIX)]
    if not names:
        return rows
    found = [
        rows.select(user_hash=key).join(people, on="user_hash", how="left", maintain_order="left")
        for key in ("user_hash", "email_hash")
    ]
    return rows.with_columns(
        pl.coalesce(frame[name] for frame in (*found, rows) if name in frame.columns).alias(name) for name in names
    )


def _hashes(ids: pl.Series, key: bytes) -> pl.Series:
    return pl.Series("user_hash", [name and user_hash(key, name) for name in map(person, ids)], pl.String)


def _refuse_contradictions(people: pl.DataFrame, path: Path) -> None:
    distinct = people.unique(pl.exclude("person"), keep="first", maintain_order=True)
    clashes = distinct.filter(pl.col("user_hash").is_duplicated())
    if clashes.height:
        first, second = clashes.filter(user_hash=clashes["user_hash"][0])["person"].sort()[:2]
        raise UserError(f"{path}: rows {first} and {second} are the same user with different values. Keep one of them.")
