"""Taking named inputs and the inbox into a study."""

import gc
import hashlib
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from workscope.conversations.files.listing import files_in, files_named
from workscope.conversations.files.sources import Source, unpacked
from workscope.conversations.formats.detection import is_beside_the_point, read_source
from workscope.conversations.ledger import FileEntry, Ledger, Tally, file_key, read_ledger, record_files
from workscope.conversations.new_patterns import apply_new_patterns
from workscope.conversations.records import CUT_OFF, BadFile, Rejection
from workscope.conversations.redaction import Redactor
from workscope.conversations.rereading import withdraw_misread
from workscope.conversations.shelf import sweep
from workscope.conversations.storing import Store
from workscope.conversations.tabular.table import unlisted
from workscope.conversations.tombstones import FORGOTTEN
from workscope.errors import UserError
from workscope.progress import notice, progress
from workscope.study.folder import StudyFolder
from workscope.study.manifest import InputRecord
from workscope.study.run_options import RunOptions

FEEDBACK_ONLY_FOLDER = "feedback-only"
BROKEN_OFF = "The file is cut off or damaged; the records that are whole were read."


def take_in(study: StudyFolder, options: RunOptions, inbox: list[Path] | None = None) -> list[InputRecord]:
    """Read, redact and store the inputs and `inbox`, by default all that waits there. The caller holds the lock.

    A file enters the ledger only when all its conversations are on disk, so after a crash it is read again, and what
    was stored is found to be known. Raises `UserError` for a named input that gives nothing; the others are kept.
    """
    named = {name: files_named(name) for name in options.inputs}
    sweep(study)
    apply_new_patterns(study)
    ledger = read_ledger(study)
    work = {
        file_key(study, path): (path, str(path), options.feedback_only) for paths in named.values() for path in paths
    }
    for path in _waiting(study, ledger) if inbox is None else inbox:
        feedback_only = FEEDBACK_ONLY_FOLDER in path.relative_to(study.inbox).parts[:-1]
        key, name = file_key(study, path), path.relative_to(study.root).as_posix()
        work[key] = (path, name, feedback_only or (key in work and options.feedback_only))

    for key, (path, name, _) in work.items():
        _withdraw_earlier_reading(study, path, name, ledger.files.get(key))
    read = _read_files(study, work) if work else {}
    faults = []
    for name, paths in named.items():
        keys = [file_key(study, path) for path in paths]
        if fault := _fault(name, [tally for key in keys if key in read for tally in read[key][1]]):
            faults.append(fault)
            read = {key: outcome for key, outcome in read.items() if key not in keys}
    record_files(study, read)
    if study.settings.privacy.remove_inbox_files:
        _remove_read_files(study)
    records = [record for entry, _ in read.values() for record in entry.inputs]
    _tell_warnings([tally for _, tallies in read.values() for tally in tallies])
    if faults:
        kept = ["The other inputs are stored, and the next run goes on with them."] * any(r.taken for r in records)
        raise UserError("\n".join(faults + kept))
    return records


def waiting_inbox_files(study: StudyFolder) -> list[Path]:
    """The files that are new or changed, or that were not read whole and may be under the present settings."""
    return _waiting(study, read_ledger(study))


def _waiting(study: StudyFolder, ledger: Ledger) -> list[Path]:
    return [
        path
        for path in files_in(study.inbox)
        if not (entry := ledger.files.get(file_key(study, path)))
        or not _is_unchanged(path, entry)
        or not (entry.whole or entry.was_read_as(study.settings.reading))
    ]


def _withdraw_earlier_reading(study: StudyFolder, path: Path, name: str, earlier: FileEntry | None) -> None:
    if earlier is None or earlier.was_read_as(study.settings.reading):
        return
    if count := withdraw_misread(study, Source.on_disk(path), earlier.reading):
        shown = Redactor(study.settings.privacy.patterns).text(name)
        notice(f"{shown} was read before under other settings. {count:,} conversations that differ are replaced.")


def _read_files(
    study: StudyFolder, work: dict[str, tuple[Path, str, bool]]
) -> dict[str, tuple[FileEntry, list[Tally]]]:
    store = Store(study)
    read = {}
    with progress("Reading conversations") as advance, _rare_collections():
        for key, (path, name, feedback_only) in work.items():
            try:
                status = path.stat()  # Before reading, so that a file which is still growing is read again.
            except FileNotFoundError:
                continue
            entry = FileEntry(
                size=status.st_size,
                modified_ns=status.st_mtime_ns,
                digest=_digest(path),
                reading=study.settings.reading,
                whole=False,
                inputs=[],
            )
            read[key] = (entry, _read_file(study, store, Source.on_disk(path, name), feedback_only, advance))
        store.finish()
    for entry, tallies in read.values():
        entry.whole = bool(tallies) and all(tally.whole for tally in tallies)
        entry.inputs = [tally.record() for tally in tallies]
    return read


@contextmanager
def _rare_collections() -> Iterator[None]:
    """A batch is many small objects without cycles, which the garbage collector would walk again and again."""
    thresholds = gc.get_threshold()
    gc.set_threshold(200_000)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)


def _read_file(
    study: StudyFolder, store: Store, file: Source, feedback_only: bool, advance: Callable[[int], None]
) -> list[Tally]:
    redactor = Redactor(study.settings.privacy.patterns)
    tallies = []
    for source, error in unpacked(file):
        tally = Tally(redactor.text(source.name.encode(errors="replace").decode()))
        last = count = 0
        try:
            if error:
                raise error
            tally.format, items = read_source(source, study.settings.reading)
            for item in items:
                if isinstance(item, Rejection):
                    tally.reject(item)
                    last = max(last, item.position)
                    continue
                store.add(item, tally, feedback_only)
                last = max(last, item.positions[-1])
                count += 1
                if count % 500 == 0:
                    advance(500)
        except BadFile as fault:
            tally.failure = redactor.text(str(fault))
            tally.reject(Rejection(last + 1, f"the file {unlisted(tally.failure)}"))
            tally.warnings.append(f"The file {tally.failure}.")
        if not last and is_beside_the_point(source):
            continue
        advance(count % 500)
        cut_off = any(reason.startswith(CUT_OFF) for reason in tally.reasons)
        if source.damaged and not cut_off and not tally.failure:
            tally.reject(Rejection(last + 1, CUT_OFF))
        tally.warnings += [BROKEN_OFF] * (cut_off or source.damaged)
        tally.warnings += [
            redactor.text(doubt) + (f" ({times:,} times)." if times > 1 else ".")
            for doubt, times in source.doubts.items()
        ]
        tallies.append(tally)
    return tallies


def _tell_warnings(tallies: list[Tally]) -> None:
    """A line for each kind, since an export can be thousands of files with one fault."""
    kinds: dict[str, list[str]] = {}
    for tally in tallies:
        for warning in tally.warnings:
            kinds.setdefault(re.sub(r" \([\d,]+ times\)", "", warning), []).append(f"{tally.source}: {warning}")
    for first, *others in kinds.values():
        notice(f"Warning: {first}" + (f" Other files with this warning: {len(others):,}." if others else ""))


def _fault(name: str, tallies: list[Tally]) -> str | None:
    """Why a named input is of no use, if it is not."""
    if len(tallies) == 1 and tallies[0].failure and not tallies[0].taken:
        return f"{tallies[0].source} {tallies[0].failure}."
    if any(tally.taken or FORGOTTEN in tally.reasons for tally in tallies):
        return None
    causes = [
        f"{tally.source} {tally.failure}."
        if tally.failure
        else f"{tally.source}, record {tally.positions[0]:,}: {tally.reasons[0]}."
        for tally in sorted(tallies, key=lambda tally: tally.format == Tally.format)
        if tally.reasons
    ]
    return " ".join(
        [f"{name} holds no conversation that can be read.", *causes[:3], "docs/inputs.md lists the formats."]
    )


def _remove_read_files(study: StudyFolder) -> None:
    ledger = read_ledger(study)
    for path in files_in(study.inbox):
        entry = ledger.files.get(file_key(study, path))
        if entry and entry.whole and _is_unchanged(path, entry):
            path.unlink(missing_ok=True)


def _is_unchanged(path: Path, entry: FileEntry) -> bool:
    try:
        status = path.stat()
    except FileNotFoundError:
        return True
    if not entry.digest:  # It could not be opened; that may have been put right.
        return not _digest(path)
    return status.st_size == entry.size and (status.st_mtime_ns == entry.modified_ns or _digest(path) == entry.digest)


def _digest(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:32]
    except OSError:
        return ""
