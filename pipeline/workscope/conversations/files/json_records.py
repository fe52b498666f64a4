"""The records of JSON Lines, of a JSON array or of an API's pages, one at a time."""

import io
import json
import re
from collections.abc import Iterator
from typing import Any

import orjson

from workscope.conversations import limits
from workscope.conversations.files.encoding import CHUNK_BYTES, open_utf8
from workscope.conversations.files.sources import Source
from workscope.conversations.records import CUT_OFF, BadFile, BadRecord, Rejection

Record = tuple[int, Any]
"""A position, and what stands there: a JSON value or a `Rejection`."""

NOT_JSON = "it is not valid JSON"
WRAPPERS = ("value", "data", "conversations", "chats", "items", "records", "results")
_DECODER = json.JSONDecoder(strict=False)
_SPACE = re.compile(r"[\s\ufeff]*")
_TOKENS = re.compile(r'"(?:[^"\\]++|\\.)*+(?P<closed>")?|[\[\]{}]', re.DOTALL)
_PLAIN_FIELD = r'"[^"]*+"\s*:\s*(?:"(?:[^"\\]++|\\.)*+"|[\w.+-]++|\{[^{}\[\]]*+\})\s*'
_WRAPPER_START = re.compile(rf'\{{\s*(?:{_PLAIN_FIELD},\s*)*?"(?:{"|".join(WRAPPERS)})"\s*:\s*\[\s*(?=[{{\]])')
_WRAPPER_END = re.compile(rf"\s*(?:,\s*{_PLAIN_FIELD})*\}}")


def looks_like_json(head: str) -> bool:
    return bool(re.match(r'\s*(?:\{\s*(?:["}]|$)|\[\s*(?:[\[\]{"\d]|null|$))', head)) or _is_lines(head)


def json_records(source: Source, head: str) -> Iterator[Record]:
    with open_utf8(source) as stream:
        if _is_lines(head) or (head.lstrip()[:1] == "{" and _named_lines(source) and not head.startswith("{\n")):
            yield from _lines(stream)
        else:
            yield from _Document(io.TextIOWrapper(stream, encoding="utf-8", newline="")).records()


def parse_json(text: str | bytes) -> Any:
    """Also takes what JSON forbids and programs write: NaN, raw tabs, half an emoji."""
    if len(text) > limits.RECORD_VALUES:
        _check_size(text if isinstance(text, str) else text.decode("latin-1"))
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError:
        pass
    try:
        return _mended(_DECODER.decode((text if isinstance(text, str) else text.decode()).lstrip("\ufeff")))
    except RecursionError:
        raise BadRecord(limits.TOO_DEEP) from None
    except ValueError:
        raise BadRecord(NOT_JSON) from None


def _named_lines(source: Source) -> bool:
    return source.name.lower().removesuffix(".gz").endswith((".jsonl", ".ndjson"))


def _is_lines(head: str) -> bool:
    lines = [line.rstrip() for line in head.split("\n", 200)[:200] if line.strip()]
    whole = sum(line[0] + line[-1] == "{}" or (line[:2] == "[{" and line[-1] == "]") for line in lines)
    return len(lines) > 1 and whole >= len(lines) / 2 and lines[0] != "["


def _wrapped(value: Any) -> list[Any] | None:
    """The records of a page such as `{"value": [...]}`. ShareGPT's `conversations` are messages, not records."""
    if isinstance(value, dict) and "messages" not in value:
        for name in WRAPPERS:
            items = value.get(name)
            if isinstance(items, list) and (_is_record(items[0]) if items else name == "value"):
                return items
    return None


def _is_record(item: Any) -> bool:
    return isinstance(item, dict) and "role" not in item and not ("from" in item and "value" in item)


def _lines(stream: io.BufferedReader) -> Iterator[Record]:
    number = 0
    while line := stream.readline(limits.RECORD_BYTES + 1):
        number += 1
        if len(line) > limits.RECORD_BYTES:
            while line and not line.endswith(b"\n"):
                line = stream.readline(CHUNK_BYTES)
            yield number, Rejection(number, limits.TOO_LARGE)
        elif not line.isspace():
            try:
                value = parse_json(line)
            except BadRecord as error:
                cut_off = str(error) == NOT_JSON and not line.endswith((b"\n", b"}"))
                yield number, Rejection(number, CUT_OFF if cut_off else str(error))
                continue
            if (items := _wrapped(value)) is None:
                yield number, value
            else:
                yield from ((number, item) for item in items)


def _check_size(text: str) -> None:
    if len(text) > limits.RECORD_BYTES or sum(map(text.count, "[{,")) > limits.RECORD_VALUES:
        raise BadRecord(limits.TOO_LARGE)


def _mended(value: Any, depth: int = 0) -> Any:
    if depth > limits.NESTING:
        raise BadRecord(limits.TOO_DEEP)
    if isinstance(value, str):
        return value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    if isinstance(value, dict):
        return {_mended(name): _mended(item, depth + 1) for name, item in value.items()}
    if isinstance(value, list):
        return [_mended(item, depth + 1) for item in value]
    return None if value != value else value


class _Document:
    """A window that slides over the text, and widens only for a record that does not fit."""

    def __init__(self, stream: io.TextIOWrapper) -> None:
        self._stream = stream
        self._text = ""
        self._at = 0
        self._number = 0

    def records(self) -> Iterator[Record]:
        while sign := self._peek():
            if sign == "[":
                self._at += 1
                yield from self._items()
            elif self._enter_wrapper():
                yield from self._items()
                self._peek()
                if end := _WRAPPER_END.match(self._text, self._at):
                    self._at = end.end()
                elif self._peek():  # Let what follows the records be read as an object of its own, and dropped.
                    self._text, self._at = '{"":0' + self._text[self._at :], 0
                    self._record()
                    self._number -= 1
            elif sign == "{":
                number, value = self._record()
                items = _wrapped(value)
                yield from [(number, value)] if items is None else enumerate(items, number)
                self._number += len(items) - 1 if items is not None else 0
            elif sign == ",":
                self._at += 1
            else:
                raise BadFile(f"is not valid JSON after record {self._number:,}. Export it again")

    def _enter_wrapper(self) -> bool:
        start = _WRAPPER_START.match(self._text, self._at)
        if not start:
            return False
        try:
            first = _DECODER.raw_decode(self._text, start.end())[0]
        except (ValueError, RecursionError):  # Empty, or longer than the window.
            opening = self._text[start.end() : start.end() + 40]
            if re.match(r'\{\s*"(?:from|role|value|content)"', opening) or re.match(r'.*"id"', start[0], re.DOTALL):
                return False
        else:
            if not _is_record(first):
                return False
        self._at = start.end()
        return True

    def _items(self) -> Iterator[Record]:
        while (sign := self._peek()) != "]":
            if sign == ",":
                self._at += 1
            elif sign:
                number, value = self._record()
                items = _wrapped(value)
                yield from [(number, value)] if items is None else ((number, item) for item in items)
                if isinstance(value, Rejection) and value.reason == CUT_OFF:
                    return
            else:
                yield self._number + 1, Rejection(self._number + 1, CUT_OFF)
                return
        self._at += 1

    def _peek(self) -> str:
        while True:
            self._at = _SPACE.match(self._text, self._at).end()  # type: ignore[union-attr]
            if len(self._text) - self._at >= CHUNK_BYTES // 4 or not self._widen(CHUNK_BYTES):
                return self._text[self._at : self._at + 1]

    def _widen(self, size: int) -> bool:
        if more := self._stream.read(size):
            self._text, self._at = self._text[self._at :] + more, 0
        return bool(more)

    def _record(self) -> Record:
        self._number += 1
        try:
            return self._number, self._value()
        except BadRecord as error:
            return self._number, Rejection(self._number, str(error))

    def _value(self) -> Any:
        if len(self._text) - self._at <= limits.RECORD_VALUES:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
                orjson.dumps(value)  # Fails on half an emoji and on deep nesting, which the slow path sees to.
            except (ValueError, RecursionError, TypeError):
                pass
            else:
                self._at = end
                return value
        end = self._end_of_record()
        text, self._at = self._text[self._at : end], end
        return parse_json(text)

    def _end_of_record(self) -> int:
        """By counting brackets, so that the records after a broken one are still found."""
        if self._text[self._at] not in '[{"':
            raise BadFile(f"is not valid JSON from record {self._number:,} on. Export it again")
        depth = scanned = tokens = 0
        while True:
            for token in _TOKENS.finditer(self._text, self._at + scanned):
                sign = self._text[token.start()]
                if sign == '"' and not token["closed"]:
                    break
                depth += (sign in "[{") - (sign in "]}")
                tokens += 1
                scanned = token.end() - self._at
                if depth <= 0:
                    return token.end()
                if depth > 100 * limits.NESTING or tokens > limits.RECORD_VALUES:
                    break
            held = len(self._text) - self._at
            if depth > 100 * limits.NESTING:
                raise BadFile(f"cannot be read from record {self._number:,} on: {limits.TOO_DEEP}")
            if held > limits.RECORD_BYTES or tokens > limits.RECORD_VALUES:
                raise BadFile(f"cannot be read from record {self._number:,} on: {limits.TOO_LARGE}")
            if not self._widen(min(held, limits.RECORD_BYTES - held) + CHUNK_BYTES):
                self._at = len(self._text)
                raise BadRecord(CUT_OFF)
