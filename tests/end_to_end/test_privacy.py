import zipfile

import pytest
from polars.testing import assert_frame_equal

from support.chats import chat, exported, files_holding, write_chats
from support.commands import workscope
from support.fake_openai import FakeOpenAI, default_answer, text_of
from workscope import StoppedEarly, open_study
from workscope.study.folder import StudyFolder
from workscope.study.results import require_results


def quoting(body):
    """A labeller whose reason repeats the private word, as a real one may."""
    answer = default_answer(body)
    return {**answer, "reason": "About quokkas."} if "quokka" in text_of(body["messages"][-1]) else answer


@pytest.fixture
def server():
    with FakeOpenAI(quoting) as server:
        yield server


def succeeds(*arguments):
    finished = workscope(*arguments)
    assert finished.returncode == 0, finished.stderr
    return finished.stdout


def test_a_forgotten_user_leaves_no_trace_and_does_not_come_back(study, server):
    others = [chat(number, user_id="kept") for number in range(3)]
    private = chat("private", "Is a quokka a good pet?", user_id="ada@example.com")
    grown = {**private, "messages": private["messages"] + chat(9)["messages"]}
    write_chats(study.inbox / "monday.jsonl", [*others, private])
    succeeds("run", "--study", study.root, "--labeller", "llm", "--base-url", server.url)
    (study.inbox / "monday.jsonl").unlink()
    write_chats(study.inbox / "tuesday.jsonl", [grown])
    succeeds("run", "--study", study.root)
    assert "store/llm/ledger.sqlite" in files_holding(study.root, "quokka")

    assert "tuesday.jsonl" in succeeds("forget", "--user", "Ada@Example.com", "--study", study.root)
    for trace in ("quokka", "chat-private", "ada@example.com"):
        assert files_holding(study.root, trace) == ["inbox/tuesday.jsonl"]
    write_chats(study.inbox / "wednesday.jsonl", [grown, chat(7, user_id="ada@example.com")])
    succeeds("run", "--study", study.root)
    assert exported(study.root, "conversations")["conversation_id"].to_list() == ["chat-0", "chat-1", "chat-2"]
    assert server.calls == 5

    mistyped = workscope("forget", "--conversation", "chat-0", "--conversation", "chat-x", "--study", study.root)
    assert (mistyped.returncode, exported(study.root, "conversations").height) == (2, 3)


def test_a_bundle_has_no_text_and_gives_the_same_tables_elsewhere(study, server, official_cache, tmp_path):
    chats = [
        chat(n, f"Quiz {n} on the quokka", user_id=f"u{n % 7}", department=f"D{n % 2}", feedback="up")
        for n in range(30)
    ]
    study.with_settings(
        {"scoring.threshold": 0.01, "population.max_per_user": 4, "seed": 3, "llm.guidance": "A quokka is our product."}
    )
    (tmp_path / "staff.csv").write_text("user_id,site\nu1,Perth\nnever-chatted,quokka island\n")
    (tmp_path / "labels.csv").write_text(
        "conversation_id,annotator,kind,completed\nchat-1,a,model,true\nchat-2,a,model,false\n"
    )
    bundle, official = tmp_path / "bundle.zip", {"WORKSCOPE_CACHE": official_cache}
    for arguments in (
        [
            "run",
            write_chats(tmp_path / "chats.jsonl", chats),
            "--labeller",
            "llm",
            "--base-url",
            server.url,
            "--people",
            tmp_path / "staff.csv",
        ],
        ["validate", tmp_path / "labels.csv"],
        ["export", "bundle", "-o", bundle],
    ):
        assert workscope(*arguments, "--study", study.root, env=official).returncode == 0
    zipfile.ZipFile(bundle).extractall(tmp_path / "opened")
    assert files_holding(tmp_path / "opened", "quokka") == []
    assert files_holding(tmp_path / "opened", study.hash_key().decode()) == []

    calls = server.calls
    succeeds("run", bundle, "--study", tmp_path / "copy")
    for name in require_results(StudyFolder.open(study.root)).table_names():
        assert_frame_equal(open_study(tmp_path / "copy").table(name), open_study(study.root).table(name))
    assert server.calls == calls
    assert "already holds one" in workscope("run", bundle, "--study", study.root).stderr
    assert "came from a bundle" in workscope("run", tmp_path / "chats.jsonl", "--study", tmp_path / "copy").stderr
    assert "pins the labels" in workscope("run", "--model", "other", "--study", tmp_path / "copy").stderr


def test_a_new_pattern_reaches_the_model_s_reasons_and_costs_nothing(study, server, tmp_path):
    chats = write_chats(tmp_path / "chats.jsonl", [chat(0, "Is a quokka a good pet?"), chat(1)])
    succeeds("run", chats, "--study", study.root, "--labeller", "llm", "--base-url", server.url)
    study.with_settings({"privacy.patterns": ["quokka"]})
    assert "Labelled  2 of 2" in succeeds("run", "--study", study.root)
    assert (files_holding(study.root, "quokka"), server.calls) == (["study.toml"], 2)


def test_text_waits_for_its_batch_and_then_goes(study, server, tmp_path):
    study.with_settings({"privacy.keep_text_days": 0, "labelling.labeller": "llm", "llm.base_url": server.url})
    assert (
        workscope("run", write_chats(tmp_path / "chats.jsonl", [chat(0)]), "--batch", "--study", study.root).returncode
        == 3
    )
    server.finish_batches()
    assert "Labelled  1 of 1" in succeeds("run", "--study", study.root)
    assert open_study(study.root).table("messages").is_empty()


def test_python_obeys_the_environment_and_a_study_s_own_endpoint(study, server, tmp_path, monkeypatch):
    monkeypatch.setenv("WORKSCOPE_BUDGET", "0")
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    with pytest.raises(StoppedEarly, match="budget"):
        open_study(study.root).run(write_chats(tmp_path / "chats.jsonl", [chat(0)]), labeller="llm")
    assert server.calls == 0
    assert study.settings.llm.address == server.url
    assert (
        study.with_settings({"llm.base_url": "http://127.0.0.1:9/v1"}).settings.llm.address == "http://127.0.0.1:9/v1"
    )
