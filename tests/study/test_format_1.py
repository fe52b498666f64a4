"""`format-1/` is a study as the first release wrote it, with made-up text and scripted labels. Never rewrite it."""

import shutil
from pathlib import Path

import pytest
from polars.testing import assert_frame_equal

from support.commands import workscope
from workscope import open_study
from workscope.study.folder import StudyFolder

TABLES = ("conversations", "messages", "matches", "activities", "occupations", "rejected", "workforce", "agreement")


@pytest.fixture
def root(tmp_path):
    return shutil.copytree(Path(__file__).parent / "format-1", tmp_path / "study")


def test_its_results_open_as_they_are(root, tmp_path):
    study = open_study(root)
    assert (study.manifest()["statuses"], study.manifest()["spending"]["calls"]) == ({"labelled": 12}, 13)
    assert [study.table(name).height for name in ("messages", "rejected", "occupations")] == [24, 1, 785]
    assert workscope("report", "-o", tmp_path / "report.html", "--study", root).returncode == 0


def test_its_store_gives_the_same_tables_and_knows_its_inputs(root):
    study = open_study(root)
    before = {name: study.table(name) for name in TABLES}
    pinned = next((root / "store/labels").glob("llm-*")).name  # A later prompt must not matter.
    StudyFolder.open(root).with_settings({"labelling.label_set": pinned})
    study.run(root / "inbox/chats.jsonl")
    assert "forgotten" in study.table("rejected")["reason"][0]
    for name in set(TABLES) - {"rejected"}:
        assert_frame_equal(study.table(name).select(before[name].columns), before[name])
    assert study.manifest()["spending"]["calls"] == 13
