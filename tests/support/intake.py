"""Writing small inputs, importing them, and looking at what was stored."""

import json

from workscope.conversations.intake import take_in
from workscope.study.run_options import RunOptions
from workscope.study.shards import read_all_rows, read_messages


def chat(*texts, **fields):
    """A native record whose messages alternate, starting with the user."""
    roles = ["user", "assistant"]
    return {**fields, "messages": [{"role": roles[n % 2], "content": text} for n, text in enumerate(texts)]}


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    content = content if isinstance(content, str | bytes) else json.dumps(content)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def take(study, *paths, **options):
    return take_in(study, RunOptions(inputs=tuple(map(str, paths)), **options))


def take_content(study, content, name="input", **options):
    """Import one file, whose name says nothing of its format, and return its record."""
    (record,) = take(study, write(study.root.parent / name, content), **options)
    return record


def transcripts(study):
    """By conversation id, the (role, text) pairs, in order of arrival."""
    rows = read_all_rows(study)
    found = {name: [] for name in rows["conversation_id"]}
    for shard in rows["shard"].unique():
        for name, _, role, text in read_messages(study, shard).sort("position").iter_rows():
            found[name].append((role, text))
    return found


def texts(study):
    return [[text for _, text in messages] for messages in transcripts(study).values()]


def column(study, name):
    return read_all_rows(study)[name].to_list()


def graph_item(session, second, kind, text, **fields):
    sender = {"user": {"id": "u1"}} if kind == "userPrompt" else {"application": {"id": "bot"}, "user": None}
    return {
        "id": None,
        "sessionId": session,
        "interactionType": kind,
        "appClass": "IPM.SkypeTeams.Message.Copilot.Word",
        "createdDateTime": f"2025-03-04T10:00:{second:02d}Z",
        "from": sender,
        "body": {"contentType": "text", "content": text},
        **fields,
    }
