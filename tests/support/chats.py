"""Small input files, and looking at what a study made of them."""

import io
import json

import polars as pl

from support.commands import workscope


def chat(number, prompt=None, **fields):
    messages = [
        {"role": "user", "content": prompt or f"Please tidy up paragraph {number} of my report."},
        {"role": "assistant", "content": f"Here is paragraph {number}, tidied."},
    ]
    return {"id": f"chat-{number}", "messages": messages, **fields}


def write_chats(path, chats):
    path.write_text("".join(json.dumps(one) + "\n" for one in chats), encoding="utf-8")
    return path


def exported(study, table):
    finished = workscope("export", table, "--study", study)
    assert finished.returncode == 0, finished.stderr
    return pl.read_csv(io.StringIO(finished.stdout), infer_schema_length=None)


def files_holding(root, text):
    """The files under `root` in which `text` can be found, Parquet files unpacked."""

    def content(path):
        return str(pl.read_parquet(path).rows()).encode() if path.suffix == ".parquet" else path.read_bytes()

    return [
        path.relative_to(root).as_posix()
        for path in root.rglob("*")
        if path.is_file() and text.encode() in content(path)
    ]
