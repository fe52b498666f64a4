"""Published results: immutable folders, and one small file that names the current one."""

import filecmp
import os
import shutil
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import polars as pl

from workscope.errors import UserError
from workscope.study.atomic import read_parquet, write_parquet, write_text
from workscope.study.folder import StudyFolder
from workscope.study.manifest import Manifest
from workscope_reference.edition import Edition

MANIFEST_FILE = "manifest.json"


@dataclass(frozen=True)
class Results:
    """One set of results, with the reference edition that it was scored on."""

    folder: Path

    @cached_property
    def manifest(self) -> Manifest:
        return Manifest.model_validate_json((self.folder / MANIFEST_FILE).read_bytes())

    @cached_property
    def edition(self) -> Edition:
        return Edition.load(self.folder / "reference")

    def table_names(self) -> list[str]:
        return sorted(path.stem for path in self.folder.glob("[a-z]*.parquet"))

    def table_path(self, name: str) -> Path:
        return self.folder / f"{name}.parquet"

    def table(self, name: str, columns: list[str] | None = None) -> pl.DataFrame:
        if name not in self.table_names():
            raise UserError(f"These results have no table {name!r}. They have: {', '.join(self.table_names())}.")
        return read_parquet(self.table_path(name), columns)

    def write_table(self, name: str, frame: pl.DataFrame) -> None:
        write_parquet(self.table_path(name), frame)


def draft_results(study: StudyFolder) -> Results:
    """Where a run assembles its tables, unseen by readers."""
    return Results(study.results / "draft")


def current_results(study: StudyFolder) -> Results | None:
    pointer = study.results / "CURRENT"
    return Results(study.results / pointer.read_text(encoding="utf-8").strip()) if pointer.exists() else None


def require_results(study: StudyFolder) -> Results:
    results = current_results(study)
    if results is None:
        raise UserError(f"The study has no results yet. Run `workscope run FILE --study {study.root}` first.")
    return results


def publish(study: StudyFolder, manifest: Manifest) -> Results:
    """Make the draft the current results in one step, then remove the oldest beyond `refresh.keep_results`."""
    current = current_results(study)
    if current and _says_the_same(current, draft_results(study), manifest):
        # Only the record of the run is new. A copy would push older, different results out.
        write_text(current.folder / MANIFEST_FILE, manifest.model_dump_json(indent=2))
        return Results(current.folder)
    earlier = sorted(study.results.glob("[0-9]*"))
    number = int(earlier[-1].name.split("-")[0]) + 1 if earlier else 1
    folder = study.results / f"{number:06d}-{manifest.published_at:%Y%m%dT%H%M%SZ}"
    shutil.copytree(draft_results(study).folder, folder, ignore=shutil.ignore_patterns(".*"), copy_function=_link)
    write_text(folder / MANIFEST_FILE, manifest.model_dump_json(indent=2))
    write_text(study.results / "CURRENT", folder.name)
    whole = [path for path in earlier if (path / MANIFEST_FILE).exists()]
    kept = whole[::-1][: study.settings.refresh.keep_results - 1]
    for path in earlier:
        if path not in kept:
            shutil.rmtree(path, ignore_errors=True)
    return Results(folder)


def withdraw_results(study: StudyFolder) -> None:
    """Remove every published set, and whatever a run left on its way to one."""
    (study.results / "CURRENT").unlink(missing_ok=True)
    for path in [*study.results.glob("[0-9]*"), *study.results.glob("draft"), *study.results.glob("scratch")]:
        shutil.rmtree(path)


def _says_the_same(current: Results, draft: Results, manifest: Manifest) -> bool:
    old, new = (
        {path.relative_to(folder) for path in folder.rglob("[!.]*") if path.is_file()} - {Path(MANIFEST_FILE)}
        for folder in (current.folder, draft.folder)
    )
    if old != new or not all(filecmp.cmp(current.folder / name, draft.folder / name, shallow=False) for name in new):
        return False
    of_the_run = {"published_at", "run"}
    return current.manifest.model_dump(exclude=of_the_run) == manifest.model_dump(exclude=of_the_run)


def _link(source: str, target: str) -> None:
    # Draft files are replaced, never changed in place, so a hard link is as good as a copy.
    try:
        os.link(source, target)
    except OSError:
        shutil.copyfile(source, target)
