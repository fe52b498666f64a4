"""A file as something that can be opened again and again, be it on disk or inside an archive."""

import gzip
import io
import lzma
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any, Self

from workscope.conversations import limits
from workscope.conversations.records import BadFile

DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)
ZIP_DAMAGE = (*DAMAGE, NotImplementedError, ValueError)


@dataclass
class Source:
    name: str
    opener: Callable[[], Any]
    """Gives a context manager of a binary file."""
    path: Path | None = None
    """Only where the bytes lie on disk as they are."""
    sibling: Callable[[str], "Source | None"] = lambda name: None
    """The file of that name beside this one."""
    doubts: Counter[str] = field(default_factory=Counter)
    """Warnings for the user, with how often each applied."""
    damaged: bool = False
    """The stream ended before it should have."""

    @classmethod
    def on_disk(cls, path: Path, name: str | None = None) -> Self:
        def sibling(other: str) -> Source | None:
            return cls.on_disk(path.with_name(other)) if path.with_name(other).is_file() else None

        return cls(name or str(path), partial(path.open, "rb"), path, sibling)

    @contextmanager
    def open(self) -> Iterator[io.BufferedIOBase]:
        try:
            with self.opener() as file:
                yield file
        except DAMAGE as error:
            cause = getattr(error, "strerror", None) or "it is damaged or cut off"
            raise BadFile(f"cannot be read: {cause}. Check the file, or export it again") from None

    def start(self) -> bytes:
        with self.open() as file:
            return file.read(8)

    def whole(self) -> Path | bytes:
        """For formats that cannot be read from front to back."""
        if self.path:
            return self.path
        with self.open() as file:
            content = io.BytesIO()
            while chunk := file.read(limits.MEGABYTE):
                if content.write(chunk) and content.tell() > limits.IN_MEMORY_BYTES:
                    raise BadFile("is over the limit of 1 GB for a table inside an archive. Unpack it first")
            return content.getvalue()

    def warn(self, text: str) -> None:
        self.doubts[text] += 1


def is_hidden(name: str) -> bool:
    return name.startswith((".", "~$", "__MACOSX")) or name.lower() in ("thumbs.db", "desktop.ini")


def unpacked(source: Source, depth: int = 0, packed: int | None = None) -> Iterator[tuple[Source, BadFile | None]]:
    """The file itself, or each file that it holds; with the error, where one cannot be opened."""
    try:
        start = source.start()
        if not start.startswith((b"\x1f\x8b", b"PK\x03\x04", b"PK\x05\x06")):
            yield source, None
        elif depth >= limits.ARCHIVE_DEPTH:
            raise BadFile(f"is packed deeper than the limit of {limits.ARCHIVE_DEPTH} archives. Unpack it first")
        elif start.startswith(b"\x1f\x8b"):
            inner = Source(source.name, partial(_gunzipped, source, packed), sibling=source.sibling)
            yield from unpacked(inner, depth + 1, packed or (source.path.stat().st_size if source.path else None))
        else:
            yield from _members(source, depth, packed)
    except BadFile as error:
        yield source, error


def _members(source: Source, depth: int, packed: int | None) -> Iterator[tuple[Source, BadFile | None]]:
    with source.open() as file:
        try:
            size = packed or file.seek(0, io.SEEK_END)
            archive = zipfile.ZipFile(file)
        except ZIP_DAMAGE:
            raise BadFile("is a zip archive that is damaged or cut off. Download it again") from None
        if len(archive.infolist()) > limits.ARCHIVE_MEMBERS:
            raise BadFile(f"holds more than the limit of {limits.ARCHIVE_MEMBERS:,} files. Unpack it first")
        members: dict[str, zipfile.ZipInfo] = {}
        for number, member in enumerate(archive.infolist(), 1):
            if not member.filename.endswith("/"):
                name = str(PurePosixPath(member.filename))  # An archive can hold one name twice.
                members[f"{name} (file {number})" if name in members else name] = member
        if limits.expands_too_far(size, sum(member.file_size for member in members.values())):
            raise BadFile(limits.TOO_EXPANDED)
        if "xl/workbook.xml" in members:
            yield source, None
            return
        if "[Content_Types].xml" in members or "mimetype" in members:
            raise BadFile("is an office document, but not an xlsx workbook. Save its table as xlsx or CSV")

        def inside(path: PurePosixPath) -> Source | None:
            if str(path) not in members:
                return None
            opener = partial(_open_member, archive, members[str(path)])
            return Source(f"{source.name}/{path}", opener, sibling=lambda name: inside(path.with_name(name)))

        for path in sorted(map(PurePosixPath, members)):
            if path.name and not any(map(is_hidden, path.parts)) and (inner := inside(path)):
                # An inner archive is measured against its packed size here, so that ratios do not multiply.
                yield from unpacked(inner, depth + 1, min(size, members[str(path)].compress_size or 1))


def _open_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[bytes]:
    if member.flag_bits & 1:
        raise BadFile("needs a password. Unpack it first")
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise BadFile("is packed by an unusual method. Unpack it first")
    try:
        return archive.open(member)
    except ZIP_DAMAGE:
        raise BadFile("is damaged in its archive. Download it again") from None


@contextmanager
def _gunzipped(source: Source, packed: int | None) -> Iterator[gzip.GzipFile]:
    with source.open() as file:

        class Guarded(gzip.GzipFile):
            def read(self, size: int | None = -1) -> bytes:
                return self._checked(super().read(-1 if size is None else size))

            def read1(self, size: int = -1) -> bytes:
                return self._checked(super().read1(size))

            def _checked(self, chunk: bytes) -> bytes:
                if limits.expands_too_far(min(file.tell(), packed or file.tell()), self.tell()):
                    raise BadFile(limits.TOO_EXPANDED)
                return chunk

        with Guarded(fileobj=file) as stream:
            yield stream
