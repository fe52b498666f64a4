"""What the study remembers of the files that it has read, and of the records that it did not take."""

import hashlib
from array import array
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl
from pydantic import BaseModel

from workscope.conversations.records import Rejection
from workscope.conversations.tabular.table import unlisted
from workscope.study.atomic import read_parquet, write_parquet, write_text
from workscope.study.folder import StudyFolder
from workscope.study.manifest import InputRecord
from workscope.study.settings.intake import Reading
from workscope.tables.stored import Rejected


@dataclass(eq=False)
class Tally:
    """One file's account while it is being read."""

    source: str
    format: str = "not recognised"
    taken: int = 0
    added: int = 0
    grown: int = 0
    known: int = 0
    warnings: list[str] = field(default_factory=list)
    whole: bool = True
    """Nothing in it was left unread."""
    failure: str | None = None
    """Why it, or the rest of it, could not be read."""
    positions: "array[int]" = field(default_factory=lambda: array("q"))
    reasons: list[str] = field(default_factory=list)

    def reject(self, rejection: Rejection) -> None:
        self.positions.append(rejection.position)
        self.reasons.append(rejection.reason)
        self.whole = self.whole and not rejection.unread

    def record(self) -> InputRecord:
        rejected = len(self.positions)
        counts = {name: getattr(self, name) for name in ("taken", "added", "grown", "known")}
        return InputRecord(
            source=self.source,
            format=self.format,
            records=self.taken + rejected,
            rejected=rejected,
            warnings=list(map(unlisted, self.warnings)),
            **counts,
        )

    def rejections(self) -> pl.DataFrame:
        frame = pl.DataFrame({"position": pl.Series(self.positions.tolist(), dtype=pl.Int64), "reason": self.reasons})
        return frame.select(pl.lit(self.source).alias("source"), "position", "reason").sort(
            "position", maintain_order=True
        )


class FileEntry(BaseModel):
    """A file on disk, as it was when last read."""

    size: int
    modified_ns: int
    digest: str
    reading: Reading = Reading()
    """The settings of that time."""
    whole: bool
    repeats: bool = False
    """A copy of another file, which stands for both."""
    inputs: list[InputRecord]
    """One, or one for each file in an archive."""

    def was_read_as(self, settings: Reading) -> bool:
        """The size of shards has no bearing on what a file gives."""
        return self.reading.model_dump(exclude={"shard_size"}) == settings.model_dump(exclude={"shard_size"})


class Ledger(BaseModel):
    files: dict[str, FileEntry] = {}
    """By a hash of the path, which may hold someone's name."""


def file_key(study: StudyFolder, path: Path) -> str:
    """Relative within the study, so that moving the study changes nothing."""
    path = path.parent.resolve() / path.name
    name = path.relative_to(study.root) if path.is_relative_to(study.root) else path
    return hashlib.sha256(bytes(name)).hexdigest()[:24]


def read_ledger(study: StudyFolder) -> Ledger:
    path = study.store / "inputs.json"
    return Ledger.model_validate_json(path.read_bytes()) if path.exists() else Ledger()


def record_files(study: StudyFolder, files: dict[str, tuple[FileEntry, list[Tally]]]) -> None:
    """Replace what is known of these files. The ledger comes last: until then, they count as unread."""
    if not files:
        return
    ledger = read_ledger(study)
    owners = {entry.digest: key for key, entry in ledger.files.items() if not entry.repeats}
    replaced, frames = set(files), []
    for key, (entry, tallies) in files.items():
        owner = owners.get(entry.digest)
        earlier = ledger.files.get(owner or "")
        if earlier and earlier.digest == entry.digest and _outcome(earlier) == _outcome(entry):
            entry = entry.model_copy(update={"inputs": earlier.inputs, "repeats": owner != key})
        elif owner and earlier and earlier.digest == entry.digest:
            ledger.files[owner] = earlier.model_copy(update={"repeats": True})
            replaced.add(owner)
        ledger.files[key] = entry
        if not entry.repeats:
            owners[entry.digest] = key
            frames += [tally.rejections().with_columns(file=pl.lit(key)) for tally in tallies if tally.positions]
    kept = _rejections_by_file(study).filter(~pl.col("file").is_in(list(replaced)))
    write_parquet(study.store / "rejected.parquet", pl.concat([kept, *frames]))
    write_text(study.store / "inputs.json", ledger.model_dump_json())


def stored_inputs(study: StudyFolder) -> list[InputRecord]:
    """Every file that the study has read, once, as it was when last read."""
    return [record for entry in read_ledger(study).files.values() if not entry.repeats for record in entry.inputs]


def stored_rejections(study: StudyFolder) -> pl.DataFrame:
    """The `Rejected` rows of `stored_inputs`."""
    return _rejections_by_file(study).drop("file").sort("source", "position", maintain_order=True)


def _outcome(entry: FileEntry) -> list[tuple[str, int, int]]:
    return [(record.format, record.taken, record.rejected) for record in entry.inputs]


def _rejections_by_file(study: StudyFolder) -> pl.DataFrame:
    path = study.store / "rejected.parquet"
    return read_parquet(path) if path.exists() else Rejected.create_empty().with_columns(file=pl.lit(""))
