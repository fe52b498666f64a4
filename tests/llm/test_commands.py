import json
import re
import signal
import subprocess
import threading

import pytest

from support.asking import asked, write_conversations
from support.commands import start_workscope, workscope
from workscope.llm.spending import spent
from workscope.study.folder import StudyFolder
from workscope.study.results import require_results
from workscope.study.shards import shard_names


def llm_row(finished):
    assert finished.returncode == 0, finished.stderr
    return re.search(r"^llm .*", finished.stdout, re.MULTILINE)[0].replace(",", "").split()


def test_a_killed_run_ends_with_the_tables_of_an_undisturbed_one(study, server, tmp_path):
    chats = write_conversations(tmp_path / "chats.jsonl", 80)
    arguments = ["run", chats, "--labeller", "llm", "--base-url", server.url, "--study"]
    assert workscope(*arguments, tmp_path / "calm").returncode == 0 and server.calls == 80

    half_done, killed = threading.Event(), threading.Event()

    def stall_halfway(body):
        if server.calls > 80 + 40:
            half_done.set()
            killed.wait(60)

    server.respond = stall_halfway
    with start_workscope(*arguments, study.root, stderr=subprocess.DEVNULL) as process:
        reached = half_done.wait(120)
        process.send_signal(signal.SIGKILL)
    killed.set()
    assert reached and workscope(*arguments, study.root).returncode == 0
    assert 80 < server.calls - 80 <= 80 + 8
    for table in "conversations", "matches", "activities", "occupations":
        calm, resumed = (workscope("export", table, "--study", root).stdout for root in (tmp_path / "calm", study.root))
        assert calm == resumed and calm.count("\n") > 50


def test_estimate_stores_nothing_and_counts_only_what_is_unanswered(study, server, tmp_path):
    chats = write_conversations(tmp_path / "chats.jsonl", 12)
    twin = json.loads(chats.read_text().splitlines()[0]) | {"id": "twin", "user_id": "someone"}
    (study.inbox / "twin.jsonl").write_text(json.dumps(twin))
    study.with_settings({"privacy.remove_inbox_files": True})
    before = study.settings_file.read_text()
    finished = workscope("estimate", chats, "--study", study.root, "--model", "gpt-6-sol")
    assert llm_row(finished)[1:3] == ["13", "12"] and re.search(r"two-stage +13 +432 ", finished.stdout)
    assert not server.paths and not shard_names(study) and study.settings_file.read_text() == before
    (study.inbox / "twin.jsonl").unlink()

    stopped = workscope("run", chats, "--study", study.root, "--labeller", "llm", "--budget", 0.003)
    paid = spent(study)
    assert stopped.returncode == 3 and require_results(study).manifest.partial
    assert 0 < paid.calls < 12 and paid.dollars <= 0.003
    left = llm_row(workscope("estimate", "--study", study.root))
    assert int(left[2]) == 12 - paid.calls
    assert int(left[3]) / int(left[2]) == pytest.approx(paid.input_tokens / paid.calls, rel=0.2)


def test_estimate_needs_a_price_only_with_a_budget(tmp_path):
    chats = write_conversations(tmp_path / "chats.jsonl", 2)
    arguments = ["estimate", chats, "--study", tmp_path / "new", "--model", "home-made"]
    assert "unknown" in llm_row(workscope(*arguments)) and workscope(*arguments, "--budget", 1).returncode == 2
    assert not (tmp_path / "new").exists()


def test_export_and_import_label_what_the_preview_showed_with_no_connection(study, server, tmp_path):
    chats, requests, output = write_conversations(tmp_path / "chats.jsonl", 5), tmp_path / "in.jsonl", tmp_path / "out"
    chats.write_text(chats.read_text().replace("project 3", "ann@example.org"))
    preview = workscope("estimate", chats, "--preview", "--study", study.root).stdout
    assert workscope("batch", "export", chats, "-o", requests, "--study", study.root).returncode == 0
    lines = requests.read_text().splitlines()
    bodies = [sorted((json.loads(x)["body"] for x in text), key=asked) for text in (lines, preview.splitlines())]
    assert bodies[0] == bodies[1] and len(lines) == 5 and "ann@" not in preview
    assert "5 requests" in workscope("batch", "status", "--study", study.root).stdout
    assert "holds requests" in workscope("batch", "import", requests, "--study", study.root).stderr
    assert "no batch output" in workscope("batch", "import", chats, "--study", study.root).stderr

    answers = server.answer_lines(lines)
    output.write_text("\r\n".join([*answers[:4], answers[0], "", answers[4][:50]]), encoding="utf-16")
    imported = workscope("batch", "import", output, "--study", study.root)
    assert "4 answers stored; 1 already stored; 1 unreadable (first at line 7)" in imported.stderr
    statuses = require_results(study).manifest.statuses
    assert (statuses["labelled"], statuses["pending"], spent(study).calls, server.paths) == (4, 1, 4, [])
    assert "1 requests" in workscope("batch", "export", "-o", requests, "--study", study.root).stdout
    assert "no longer waits for 1" in workscope("batch", "cancel", "--study", study.root).stdout


def test_a_change_of_model_asks_for_a_flag_while_a_batch_waits(study, server, tmp_path):
    chats = write_conversations(tmp_path / "chats.jsonl", 3)
    assert workscope("run", chats, "--study", study.root, "--labeller", "llm", "--batch").returncode == 3
    changed = workscope("run", "--study", study.root, "--model", "gpt-6-sol")
    assert (changed.returncode, server.calls) == (2, 0)
    assert re.search("relabel 3 conversations.*--relabel.*not saved", changed.stderr)


def test_a_new_pattern_does_not_strand_the_answers_to_an_export(study, server, tmp_path):
    chats, requests, output = write_conversations(tmp_path / "chats.jsonl", 3), tmp_path / "in.jsonl", tmp_path / "out"
    workscope("batch", "export", chats, "-o", requests, "--study", study.root)
    output.write_text(answers := "\n".join(server.answer_lines(requests.read_text().splitlines())))
    refused = workscope("batch", "export", "-o", output, "--study", study.root)
    assert (refused.returncode, output.read_text()) == (2, answers)

    StudyFolder.open(study.root).with_settings({"privacy.patterns": ["project"]})
    assert workscope("batch", "import", output, "--study", study.root).returncode == 0
    assert require_results(study).manifest.statuses == {"labelled": 3}
    assert "project" not in workscope("export", "messages", "--study", study.root).stdout


def test_a_small_run_in_which_every_answer_fails_is_no_success(study, server, tmp_path):
    server.respond = lambda body: {"not": "a label"}
    chats = write_conversations(tmp_path / "chats.jsonl", 6)
    finished = workscope("run", chats, "--study", study.root, "--labeller", "llm")
    assert (finished.returncode, require_results(study).manifest.statuses) == (3, {"failed": 6})
    assert "all 6 conversations" in finished.stderr
