"""Gathering the publishers' files in the cache folder, and installing the edition that they make."""

import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from workscope_reference.cache import downloads_folder, official_archive
from workscope_reference.download import Downloader
from workscope_reference.edition import INSTALL_COMMAND, Edition
from workscope_reference.errors import ReferenceDataError
from workscope_reference.official import build_official
from workscope_reference.readers import onet
from workscope_reference.readers.tabular import Reading
from workscope_reference.sources import ONET, SOURCES, Source

_SEARCH_DEPTHS = ("", "*/", "*/*/")


@dataclass(frozen=True)
class Installation:
    edition: Edition
    problems: Mapping[Source, str]
    """Why a file is missing, or why the one that was offered was not taken."""


def install_official(
    source: Path | None = None, *, contact: str | None = None, report: Callable[[str], None] = lambda line: None
) -> Installation:
    """Take the files in `source` (a folder or one file), or else download those not yet kept; then build.

    With a `source`, nothing is downloaded. A file is kept only once it has been read without fault.
    """
    if source is not None and not source.exists():
        raise ReferenceDataError(f"{source} does not exist. Give the folder that holds the publishers' files.")
    offered = {} if source is None else {each: path for each in SOURCES if (path := _find(each, source))}
    if source is not None and not offered:
        names = ", ".join(each.name for each in SOURCES)
        raise ReferenceDataError(f"{source} has none of the publishers' files. They are named {names}.")

    downloads_folder().mkdir(parents=True, exist_ok=True)
    with FileLock(official_archive().with_suffix(".lock")):
        downloader = Downloader(contact)
        readings: dict[Source, Reading] = {}
        problems: dict[Source, str] = {}
        for each, path in offered.items():
            try:
                readings[each] = _take(each, path)
                report(f"Read {path}")
            except ReferenceDataError as error:
                problems[each] = f"{path} was not taken: {error}"
        if offered and not readings:
            raise ReferenceDataError(f"Nothing was changed.\n{what_to_fetch(problems)}")

        for each in (each for each in SOURCES if each not in readings):
            try:
                readings[each] = (
                    read_kept(each) if source is not None else _kept_or_downloaded(each, downloader, report)
                )
            except ReferenceDataError as error:
                problems.setdefault(each, str(error))
        if not any(each.if_missing for each in readings):
            raise ReferenceDataError(f"The official edition was not installed.\n{what_to_fetch(problems)}")

        edition = build_official(readings)
        with _scratch() as scratch:
            edition.save(scratch / "tables")
            Path(shutil.make_archive(str(scratch / "edition"), "zip", scratch / "tables")).replace(official_archive())
    return Installation(edition, {each: problems[each] for each in SOURCES if each in problems})


def read_kept(source: Source) -> Reading:
    """The copy in the downloads folder."""
    path = _find_kept(source)
    if path is None:
        raise ReferenceDataError("it was not found")
    try:
        return source.read(_content(path))
    except ReferenceDataError as error:
        raise ReferenceDataError(f"{path} was not taken: {error}") from error


def what_to_fetch(problems: Mapping[Source, str]) -> str:
    lines = [f"  {source.name}: {problem}.\n    {source.url}" for source, problem in problems.items()]
    return "\n".join(
        [
            "Fetch these files by hand, with a browser:",
            *lines,
            f"Put them in {downloads_folder()} and run `{INSTALL_COMMAND}` again, "
            f"or run `{INSTALL_COMMAND} --from FOLDER`.",
        ]
    )


def _kept_or_downloaded(source: Source, downloader: Downloader, report: Callable[[str], None]) -> Reading:
    try:
        return read_kept(source)
    except ReferenceDataError as error:
        earlier = f"{error}; " if _find_kept(source) else ""
    report(f"Downloading {source.name} ({source.publisher})")
    try:
        content = downloader.fetch(source)
        reading = source.read(content, downloaded=True)
    except ReferenceDataError as error:
        raise ReferenceDataError(f"{earlier}{error}") from error
    _keep(source.name, content)
    return reading


def _take(source: Source, path: Path) -> Reading:
    content = _content(path)
    reading = source.read(content)
    # Under the usual name, whatever its release, so that it is the one that later installs find.
    _keep(source.name, content)
    return reading


def _find_kept(source: Source) -> Path | None:
    # Other folders there, such as the paper's first release, hold other files of the same names.
    return _find(source, downloads_folder(), _SEARCH_DEPTHS if source is ONET else ("",))


def _find(source: Source, place: Path, depths: tuple[str, ...] = _SEARCH_DEPTHS) -> Path | None:
    """The shallowest match. The paper's release comes before any other, and a later one before an earlier."""
    patterns = (source.name, *source.other_releases)
    if place.is_file():
        return place if any(place.match(pattern) for pattern in patterns) else None
    for depth in depths:
        for pattern in patterns:
            if found := [path for path in place.glob(depth + pattern) if path.is_file()]:
                return max(found)
        if source is ONET and (found := list(place.glob(depth + onet.LANDMARK))):
            return max((path.parent for path in found), key=lambda folder: (folder.name in ONET.name, folder))
    return None


def _content(path: Path) -> bytes:
    try:
        return onet.zip_folder(path) if path.is_dir() else path.read_bytes()
    except OSError as error:
        raise ReferenceDataError(f"it cannot be read ({error.strerror})") from error


def _keep(name: str, content: bytes) -> None:
    with _scratch() as scratch:
        (scratch / name).write_bytes(content)
        (scratch / name).replace(downloads_folder() / name)


@contextmanager
def _scratch() -> Iterator[Path]:
    """A folder on the cache's own file system, so that a move out of it is atomic."""
    with tempfile.TemporaryDirectory(dir=official_archive().parent, prefix=".partial-") as folder:
        yield Path(folder)
