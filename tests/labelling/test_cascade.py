import json
import math

import polars as pl
import pytest

from support.chats import chat, exported, write_chats
from support.commands import workscope
from support.dashboard import page_request
from support.evidence import conversation, evidence_of
from support.fake_openai import FakeOpenAI, default_answer
from workscope import open_study
from workscope.analysis.cascade import cascade_shares
from workscope.labelling.cascade.checks import least_confidence
from workscope.study.folder import StudyFolder
from workscope.tables.cascade import CascadeChecks
from workscope_dashboards.app import create_app


def checks(*groups):
    """Each group is a count, a confidence, whether the two agreed, and the chance of the check."""
    rows = [
        {"confidence": confidence, "chance": chance, "local": ["user a"], "teacher": ["user a" if agreed else "user b"]}
        for count, confidence, agreed, chance in groups
        for _ in range(count)
    ]
    return pl.DataFrame(rows)


def test_the_local_model_takes_over_only_as_far_as_the_target_holds():
    assert least_confidence(CascadeChecks.create_empty(), 0.5) == math.inf
    assert least_confidence(checks((29, 0.9, True, 1.0)), 0.5) == math.inf
    assert least_confidence(checks((40, 0.9, True, 1.0), (5, 0.6, False, 1.0), (1, 0.3, False, 1.0)), 0.88) == 0.6


def test_a_rare_check_stands_for_many_conversations():
    assert least_confidence(checks((10, 0.9, False, 1.0), (40, 0.8, True, 1.0)), 0.7) == 0.8
    assert least_confidence(checks((10, 0.9, False, 0.1), (40, 0.8, True, 1.0)), 0.7) == math.inf


def test_random_checks_correct_the_shares():
    # The local model calls all 100 "code". The teacher checks 10 of them, and finds that 4 are "write".
    study = [conversation({"write" if number < 4 else "code": 3}, {"write": 3}) for number in range(100)]
    checked = pl.DataFrame(
        {
            "conversation_id": [f"c{number:05d}" for number in range(10)],
            "chance": 0.1,
            "local": [["user code", "ai write"]] * 10,
            "teacher": [["user write", "ai write"]] * 4 + [["user code", "ai write"]] * 6,
        }
    )
    write = cascade_shares(evidence_of(study), checked).filter(side="user", iwa_id="write").row(0, named=True)
    assert (write["share"], write["corrected"]) == pytest.approx((0.04, 0.4))
    assert write["corrected_low"] < 0.4 < write["corrected_high"]


def test_the_cascade_learns_a_teacher_s_own_ways_and_remembers_them(tmp_path):
    def always_the_same(body):
        return json.dumps(default_answer({**body, "messages": [{"content": "fixed"}]}))

    study = tmp_path / "study"
    with FakeOpenAI(always_the_same) as server:
        flags = ("--study", study, "--labeller", "cascade", "--base-url", server.url)
        first = workscope("run", write_chats(tmp_path / "a.jsonl", map(chat, range(240))), *flags)
        assert first.returncode == 0, first.stderr
        calls = server.calls
        workscope("run", write_chats(tmp_path / "b.jsonl", map(chat, range(240, 280))), "--study", study)
    assert 40 < calls < 180
    assert server.calls - calls < 20
    manifest = open_study(study).manifest()
    assert manifest["labelled_by"] == {"llm": server.calls, "embedded": 280 - server.calls}
    assert (manifest["savings"]["calls"], manifest["spending"]["calls"]) == (280 - server.calls, server.calls)
    labels = exported(study, "matches").group_by("conversation_id").agg(pl.col("iwa_id").sort())["iwa_id"]
    assert labels.value_counts()["count"].max() > 250
    assert exported(study, "cascade_shares").filter(side="user")["corrected"].sum() == pytest.approx(1, abs=0.05)
    page = create_app(StudyFolder.open(study)).server.test_client()
    assert "Shares corrected" in page.post("/_dash-update-component", json=page_request("/trust")).text
