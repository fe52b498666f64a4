"""Recognising a file's format by its content."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice
from pathlib import PurePath
from typing import NamedTuple

from workscope.conversations.files.encoding import head
from workscope.conversations.files.json_records import Record, json_records, looks_like_json
from workscope.conversations.files.sources import Source
from workscope.conversations.formats.chatgpt import CHATGPT
from workscope.conversations.formats.claude import CLAUDE
from workscope.conversations.formats.copilot_graph import COPILOT_GRAPH
from workscope.conversations.formats.copilot_studio import COPILOT_STUDIO
from workscope.conversations.formats.messages import LIST_NAMES, MESSAGES, SHAREGPT, WILDCHAT
from workscope.conversations.formats.open_webui import OPEN_WEBUI
from workscope.conversations.formats.reader import Fields, Format, Item, converted
from workscope.conversations.formats.rows import RowReader
from workscope.conversations.names import USUAL_NAMES, squeezed
from workscope.conversations.records import BadFile, Rejection
from workscope.conversations.tabular.grids import FOREIGN, parquet_records
from workscope.conversations.tabular.table import Table, find_tables
from workscope.conversations.values import Values
from workscope.study.settings.intake import Reading

FORMATS = (COPILOT_GRAPH, COPILOT_STUDIO, CHATGPT, CLAUDE, OPEN_WEBUI, WILDCHAT, SHAREGPT, MESSAGES)
SAMPLE_RECORDS = 200
PURVIEW = (
    "holds Purview audit records, which say that Copilot was used but have no message text. The text is in Microsoft "
    "Graph's aiInteraction export: docs/copilot-export.md has the steps"
)
UNREAD_SHEET = "it is on a sheet whose columns were not recognised"
_HEADERS = [*(name for names in USUAL_NAMES.values() for name in names), *LIST_NAMES, "audit_data", "operation"]
_NOT_CONVERSATIONS = re.compile(
    r"(?i)(?:users?|user_settings|message_feedback|model_comparisons|shared_conversations|group_chats|shopping|sora"
    r"|projects|memories|export_manifest)\.json|chat\.html|file[-_].*|(?:licen[cs]e|readme).*"
    r"|.*\.(?:png|jpe?g|webp|gif|svg|wav|mp3|mp4|m4a)"
)
Records = Callable[[], Iterator[Record]]
Read = Callable[[Values], Iterator[Item]]


class RecordSet(NamedTuple):
    """A file, or one sheet of a workbook."""

    kind: str
    records: Records
    sheet: str | None = None
    headers: Sequence[str] = ()


def read_source(source: Source, settings: Reading) -> tuple[str, Iterator[Item]]:
    """The format's name, and every record of the file: in a conversation or as a rejection."""
    readers, refusals = [], []
    for part in _record_sets(source, settings):
        try:
            readers.append((part.kind, *_reader(source, part, settings)))
        except BadFile as refusal:
            refusals.append((part, refusal))
    if not readers:
        raise refusals[0][1]
    left_out = []
    for part, reason in refusals:
        source.warn(f"The sheet {part.sheet} was left out: it {reason}")
        if len(part.headers) > 1:  # Not a cover or a page of notes.
            left_out.append(part)

    def read(values: Values) -> Iterator[Item]:
        for _, _, reader in readers:
            yield from reader(values)
        for part in left_out:
            yield from (Rejection(position, UNREAD_SHEET) for position, _ in part.records())

    kind, name, _ = readers[0]
    return f"{name} in {kind}", read(Values(settings, source.warn, read))


def is_beside_the_point(source: Source) -> bool:
    """One of the pictures and account files that come with an export. Asked only of a file that gave nothing."""
    return bool(_NOT_CONVERSATIONS.fullmatch(PurePath(source.name).name))


def _record_sets(source: Source, settings: Reading) -> list[RecordSet]:
    start = source.start()
    if start.startswith(b"PAR1"):
        return [RecordSet("Parquet", partial(parquet_records, source))]
    if not start.startswith((b"PK\x03\x04", *FOREIGN)) and looks_like_json(text := head(source)):
        return [RecordSet("JSON", partial(json_records, source, text))]
    tables = find_tables(source, [*_HEADERS, *settings.columns.values()])
    return [RecordSet(table.kind, partial(_table_records, table), table.sheet, table.headers) for table in tables]


def _table_records(table: Table) -> Iterator[Record]:
    for number, cells in table.rows():
        yield number, cells if isinstance(cells, Rejection) else dict(zip(table.headers, cells, strict=True))


def _reader(source: Source, part: RecordSet, settings: Reading) -> tuple[str, Read]:
    records, names, broken = part.records, dict.fromkeys(part.headers), None
    for position, record in islice(records(), SAMPLE_RECORDS):
        record = {"messages": record} if isinstance(record, list) else record
        if not isinstance(record, dict):
            reason = record.reason if isinstance(record, Rejection) else "it is not a JSON object"
            broken = broken or f"record {position:,}: {reason}"
            continue
        if _is_audit_record(record):
            raise BadFile(PURVIEW)
        if found := next((each for each in FORMATS if each.recognises(record)), None):
            return found.name, partial(_read_records, source, records, found)
        names |= dict.fromkeys(record)
    if not names and not broken:
        return "no records", lambda values: iter(())  # Such as the Graph page of a user who has not used Copilot.
    if not names:
        raise BadFile(f"has no record that can be read ({broken}). docs/inputs.md lists the formats")
    name = RowReader(list(names), Values(settings, source.warn)).name
    return name, lambda values: RowReader(list(names), values).read(partial(_objects, records))


def _read_records(source: Source, records: Records, found: Format, values: Values) -> Iterator[Item]:
    return converted(records(), found.converter(source, values), found.name)


def _objects(records: Records) -> Iterator[Record]:
    for position, record in records():
        yield position, record if isinstance(record, dict | Rejection) else Rejection(position, "it is not an object")


def _is_audit_record(record: Fields) -> bool:
    names = set(map(squeezed, record))
    return bool({"copiloteventdata", "auditdata"} & names) or {"operation", "recordtype"} <= names
