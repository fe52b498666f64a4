"""Small studies that are labelled by a fake model, for tests of how runs start, stop and share a study."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import psutil

from workscope.study.folder import StudyFolder
from workscope.study.results import current_results

# A dead process's calls count as in flight for a minute, which no test can wait for.
SHORT_LEASE = "import workscope.llm.allowance as allowance; allowance.LEASE_SECONDS = 3"


def llm_study(root, server, settings=None):
    chosen = {"labelling.labeller": "llm", "llm.base_url": server.url, "reading.shard_size": 10}
    return StudyFolder.open(root, create=True).with_settings(chosen | {"scoring.replicates": 20} | (settings or {}))


def chat_lines(numbers):
    def chat(number):
        turns = {"user": f"Summarise memo number {number}.", "assistant": f"Memo {number} is about stock."}
        messages = [{"role": role, "content": text} for role, text in turns.items()]
        return {"id": f"c{number}", "user_id": f"u{number % 7}", "messages": messages}

    return "".join(json.dumps(chat(number)) + "\n" for number in numbers)


def write_chats(path, numbers):
    """As a file that was finished an hour ago."""
    path.write_text(chat_lines(numbers))
    os.utime(path, (time.time() - 3600,) * 2)
    return path


def labelled(study):
    results = current_results(study)
    return results.manifest.statuses.get("labelled", 0) if results else 0


def published_tables(study):
    results = current_results(study)
    return {name: results.table(name).rows() for name in results.table_names()}


def assert_same_tables(study, expected):
    tables = published_tables(study)
    assert list(tables) == list(expected)
    assert [name for name in tables if repr(tables[name]) != repr(expected[name])] == []


def shard_files(study):
    """Changes when any shard's rows, text or labels are written again."""
    paths = [path for part in ("rows", "text", "labels") for path in (study.store / part).rglob("*.parquet")]
    return {path: (path.stat().st_ino, path.stat().st_mtime_ns) for path in paths}


def wait_for(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.2)
    return value


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@contextmanager
def running(log, *arguments, env=None, before="", **options):
    """`workscope` in a process of its own, after the Python statements `before`. Its output goes to `log`."""
    code = f"import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n{before}\n"
    command = [sys.executable, "-c", code + "from workscope.cli.main import main; main()", *map(str, arguments)]
    with log.open("w") as output:
        process = subprocess.Popen(command, stdout=output, stderr=output, env=os.environ | (env or {}), **options)
    try:
        yield process
    finally:
        if process.poll() is None:
            for member in [*psutil.Process(process.pid).children(recursive=True), process]:
                with suppress(psutil.NoSuchProcess):
                    member.kill()
        process.wait()
