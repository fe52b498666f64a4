"""Text in any usual encoding, as a stream of valid UTF-8."""

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from workscope.conversations.files.sources import DAMAGE, Source
from workscope.conversations.records import BadFile

CHUNK_BYTES = 2**18
NOT_UTF8 = "It is not all UTF-8; the other bytes were read as Windows-1252"
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_STRAY = re.compile("[\udc80-\udcff]")
_WINDOWS = {chr(0xDC00 + byte): bytes([byte]).decode("cp1252", "replace") for byte in range(128, 256)}


@contextmanager
def open_utf8(source: Source) -> Iterator[io.BufferedReader]:
    """Without a BOM. A stream that breaks off ends there, and marks its source as damaged."""
    with source.open() as file:
        yield io.BufferedReader(_Chunks(_transcoded(source, file)), CHUNK_BYTES)


def head(source: Source, size: int = CHUNK_BYTES) -> str:
    with open_utf8(source) as stream:
        return stream.read(size).decode(errors="ignore")


def _raw_chunks(source: Source, file: io.BufferedIOBase) -> Iterator[bytes]:
    try:
        while chunk := file.read1(CHUNK_BYTES):
            yield chunk
    except DAMAGE:
        source.damaged = True


def _transcoded(source: Source, file: io.BufferedIOBase) -> Iterator[bytes]:
    decoder = None
    for chunk in _raw_chunks(source, file):
        if decoder is None:
            encoding = _encoding(chunk)
            decoder = codecs.getincrementaldecoder(encoding)("surrogateescape" if "8" in encoding else "replace")
        elif "8" in encoding and chunk.isascii() and not decoder.getstate()[0]:
            yield chunk
            continue
        yield _valid(source, decoder.decode(chunk))
    if decoder:
        yield _valid(source, decoder.decode(b"", final=True))


def _valid(source: Source, text: str) -> bytes:
    try:
        return text.encode()
    except UnicodeEncodeError:
        stray = len(_STRAY.findall(text))
        in_runs = sum(map(len, re.findall("[\udc80-\udcff]{4,}", text)))
        if stray > 20 and in_runs > stray / 3:  # Western text has an accent here and there; other scripts, runs.
            raise BadFile("is not text in UTF-8, UTF-16 or Windows-1252. If it is text, save it as UTF-8") from None
        source.doubts[NOT_UTF8] = 1
        return _STRAY.sub(lambda match: _WINDOWS[match[0]], text).encode()


def _encoding(start: bytes) -> str:
    for mark, encoding in _MARKS:
        if start.startswith(mark):
            return encoding
    even, odd = start[0:200:2], start[1:200:2]
    if odd.count(0) > len(odd) / 2 > even.count(0):
        return "utf-16-le"
    if even.count(0) > len(even) / 2 > odd.count(0):
        return "utf-16-be"
    return "utf-8-sig"


class _Chunks(io.RawIOBase):
    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks = filter(None, chunks)
        self._rest = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if not self._rest:
            self._rest = memoryview(next(self._chunks, b""))
        size = min(len(buffer), len(self._rest))
        buffer[:size] = self._rest[:size]
        self._rest = self._rest[size:]
        return size
