"""Any conversation reads back the same from any format; damaged and hostile bytes get a refusal."""

import csv
import gzip
import io
import json
import zipfile
from functools import cache

import polars as pl
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from support.intake import chat, graph_item, lines, take_content, texts
from workscope.conversations import limits
from workscope.conversations.files.sources import Source, unpacked
from workscope.conversations.formats.detection import read_source
from workscope.conversations.ledger import stored_rejections
from workscope.conversations.records import CUT_OFF, BadFile, Conversation
from workscope.errors import UserError
from workscope.study.settings.intake import Reading

HEADER = ["conversation_id", "role", "text"]


def message_rows(chats):
    return [[each["id"], message["role"], message["content"]] for each in chats for message in each["messages"]]


def delimited(chats, delimiter, encoding):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([HEADER, *message_rows(chats)])
    return text.getvalue().encode(encoding)


def workbook(chats):
    content = io.BytesIO()
    options = {"in_memory": True, "strings_to_formulas": False, "strings_to_urls": False}
    with xlsxwriter.Workbook(content, options) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate([HEADER, *message_rows(chats)]):
            for place, cell in enumerate(row):
                sheet.write_string(number, place, cell)
    return content.getvalue()


def parquet(chats):
    content = io.BytesIO()
    pl.DataFrame(chats).write_parquet(content)
    return content.getvalue()


def zipped(content):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as file:
        file.writestr(zipfile.ZipInfo("export/data"), content, zipfile.ZIP_DEFLATED)
    return archive.getvalue()


def each_as(convert):
    return lambda chats: json.dumps([convert(each["id"], each["messages"]) for each in chats], indent=1).encode()


def chatgpt(name, messages):
    nodes = [{"author": {"role": m["role"]}, "content": {"parts": [m["content"]]}} for m in messages]
    mapping = {str(n): {"parent": str(n - 1), "message": node} for n, node in enumerate(nodes)}
    return {"id": name, "mapping": mapping, "current_node": str(len(nodes) - 1)}


def open_webui(name, messages):
    tree = {str(n): {"parentId": str(n - 1), **message} for n, message in enumerate(messages)}
    return {"id": name, "chat": {"history": {"messages": tree, "currentId": str(len(tree) - 1)}}}


def studio(name, messages):
    said = [{"type": "message", "from": {"role": int(m["role"] == "user")}, "text": m["content"]} for m in messages]
    return {"name": name, "content": json.dumps({"activities": said})}


def graph(chats):
    kinds = {"user": "userPrompt", "assistant": "aiResponse"}
    items = [graph_item(name, n, kinds[role], text) for n, (name, role, text) in enumerate(message_rows(chats))]
    return json.dumps({"value": items}).encode()


WRITERS = {
    "lines": lambda chats: lines(*chats).encode(),
    "gzip": lambda chats: gzip.compress(lines(*chats).encode(), mtime=0),
    "zip": lambda chats: zipped(json.dumps({"conversations": chats}, ensure_ascii=False).encode("utf-16")),
    "csv": lambda chats: delimited(chats, ",", "utf-8"),
    "semicolons": lambda chats: delimited(chats, ";", "utf-8-sig"),
    "tsv": lambda chats: delimited(chats, "\t", "utf-16"),
    "xlsx": workbook,
    "parquet": parquet,
    "graph": graph,
    "chatgpt": each_as(chatgpt),
    "open webui": each_as(open_webui),
    "studio": each_as(studio),
    "claude": each_as(
        lambda name, said: {"uuid": name, "chat_messages": [{"sender": m["role"], "text": m["content"]} for m in said]}
    ),
    "sharegpt": each_as(
        lambda name, said: {"id": name, "conversations": [{"from": m["role"], "value": m["content"]} for m in said]}
    ),
}
LETTERS = st.sampled_from(',;\t"\n\\{}[]| ') | st.characters(categories=["L", "N", "P", "S"])
TEXTS = st.text(LETTERS, min_size=1, max_size=30).filter(str.strip)
CHATS = st.lists(st.lists(TEXTS, min_size=1, max_size=4), min_size=1, max_size=3)


def read(content):
    items = []
    for source, error in unpacked(Source("input", lambda: io.BytesIO(content))):
        if error:
            raise error
        items += read_source(source, Reading())[1]
    return items


@pytest.mark.parametrize("name", WRITERS)
@settings(max_examples=20)
@given(CHATS)
def test_any_conversation_reads_back_the_same(name, said):
    chats = [chat(*each, id=f"c{number}") for number, each in enumerate(said)]
    found = [
        [item.source_id, *pair]
        for item in read(WRITERS[name](chats))
        for pair in zip(item.roles, item.texts, strict=True)
    ]
    assert found == message_rows(chats)


@cache
def sample(name):
    return WRITERS[name]([chat("Où?", 'Here,\n"now"', id=f"c{number}") for number in range(3)])


@pytest.mark.parametrize("name", WRITERS)
@given(st.randoms(use_true_random=True))
def test_damaged_bytes_give_no_traceback(name, draw):
    content = bytearray(sample(name))
    for _ in range(draw.randint(1, 3)):
        start = draw.randrange(len(content) + 1)
        content[start : start + draw.choice([0, 1, 1, 1, 8, 10**6])] = draw.choice(
            [draw.randbytes(1), b'"', b"[", b"}", b""]
        )
    try:
        items = read(bytes(content))
    except BadFile as refusal:
        assert "Here" not in str(refusal)
    else:
        assert all(item.roles if isinstance(item, Conversation) else "Here" not in item.reason for item in items)


def test_an_array_cut_off_anywhere_gives_what_is_whole():
    record = json.dumps(chat('a "]}', "b"))
    content = f'{{"data": [{record},{record},{record}]}}'.encode()
    for length in range(10 + len(record), len(content) - 1):
        items = read(content[:length])
        assert sum(isinstance(item, Conversation) for item in items) == (length - 9) // (len(record) + 1)
        assert items[-1].reason == CUT_OFF


def test_a_long_array_is_read_across_windows_and_past_a_broken_record():
    records = [json.dumps(chat("é\\" * size + "\ud83d")) for size in (1, 200_000, 30_000, 5)]
    items = read(f'[{records[0]}, {{"messages": oops}}, {",".join(records[1:])}]'.encode())
    assert items.pop(1).position == 2
    assert [len(item.texts[0]) for item in items] == [3, 400_001, 60_001, 11]


def test_a_cut_off_gzip_gives_what_is_whole(study):
    content = gzip.compress(lines(*(chat(f"q{number}") for number in range(500))).encode())
    record = take_content(study, content[: len(content) // 2])
    assert 100 < record.taken < 500
    assert texts(study) == [[f"q{number}"] for number in range(record.taken)]
    assert record.rejected == 1


def test_a_record_over_a_limit_is_refused_and_its_neighbours_kept(study, monkeypatch):
    monkeypatch.setattr(limits, "RECORD_BYTES", 50_000)
    take_content(
        study, lines(chat("a"), chat("x" * 60_000)) + '{"a":' * 5000 + "1" + "}" * 5000 + "\n" + lines(chat("b"))
    )
    assert texts(study) == [["a"], ["b"]]
    assert stored_rejections(study)["reason"].to_list() == [limits.TOO_LARGE, limits.TOO_DEEP]


@pytest.mark.parametrize("pack", [gzip.compress, zipped, lambda content: zipped(zipped(content))])
def test_an_archive_that_expands_too_far_is_refused(study, monkeypatch, pack):
    monkeypatch.setattr(limits, "FREE_EXPANSION_BYTES", 100_000)
    with pytest.raises(UserError, match="expands beyond"):
        take_content(study, pack(b'[{"messages": "' + b"a" * 8_000_000))


def test_a_workbook_with_a_cell_in_its_far_corner_is_refused():
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "prompt")
        sheet.write("XFD9000", "far")
    with pytest.raises(BadFile, match="cells"):
        read(content.getvalue())
