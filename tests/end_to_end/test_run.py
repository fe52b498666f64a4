import json
import random
import subprocess
import sys

import polars as pl
import pytest

import workscope as api
from support.chats import chat, exported, write_chats
from support.commands import workscope
from support.refreshing import running

FIXED_COLUMNS = {
    "conversations": "conversation_id source_id user_turns timestamp feedback status completion use",
    "messages": "conversation_id position role text",
    "matches": "conversation_id side iwa_id scope",
    "activities": "side iwa_id title conversations share completion scope feedback",
    "occupations": "soc_code title score score_low score_high rank rank_low rank_high score_user score_ai "
    "coverage_user coverage_ai employment mean_wage education",
    "rejected": "source position reason",
}


@pytest.mark.parametrize("table", FIXED_COLUMNS)
def test_exports_lead_with_the_documented_columns(demo_study, table):
    expected = FIXED_COLUMNS[table].split()
    assert exported(demo_study, table).columns[: len(expected)] == expected


def test_the_demo_says_that_it_is_synthetic_and_what_its_edition_lacks(demo_study):
    notices = workscope("export", "occupations", "--study", demo_study).stderr
    assert "synthetic" in notices
    assert "workscope reference install" in notices
    assert exported(demo_study, "conversations")["department"].n_unique() == 9


def test_real_conversations_are_scored_on_the_official_edition(shared, official_cache, tmp_path):
    finished = workscope(
        "run", shared / "conversations/wildchat.jsonl", "--study", tmp_path, env={"WORKSCOPE_CACHE": official_cache}
    )
    assert finished.returncode == 0, finished.stderr
    for expected in ("285 taken, 0 rejected", "Labelled  285 of 285", "Top occupations of 785 (official", "too small"):
        assert expected in finished.stdout
    occupations = exported(tmp_path, "occupations")
    assert occupations.select(pl.col("score").is_between("score_low", "score_high").sum()).item() == 785

    def pairs(frame):
        return set(frame.drop_nulls("iwa_id").select("conversation_id", "side", "iwa_id").rows())

    ours = pairs(exported(tmp_path, "matches"))
    theirs = pairs(pl.read_csv(shared / "labels/wildchat_activities.csv").filter(annotator="model-a"))
    assert 2 * len(ours & theirs) / (len(ours) + len(theirs)) > 0.45


def test_a_broken_line_is_rejected_and_failed_runs_change_nothing(tmp_path):
    study, good = tmp_path / "study", write_chats(tmp_path / "chats.jsonl", [chat(0), chat(1)])
    good.write_text(good.read_text().replace("\n", "\n{broken\n", 1))
    assert "2 taken, 1 rejected" in workscope("run", good, "--study", study).stdout
    assert exported(study, "rejected")["position"].to_list() == [2]

    before = [(study / name).read_text() for name in ("results/CURRENT", "study.toml")]
    (tmp_path / "empty.jsonl").touch()
    mistakes = {
        "nowhere.jsonl": [tmp_path / "nowhere.jsonl"],
        "empty": [tmp_path / "empty.jsonl"],
        "OPENAI_API_KEY": ["--labeller", "llm"],
        "'embedded', 'llm'": ["--labeller", "magic"],
    }
    for cause, arguments in mistakes.items():
        failed = workscope("run", *arguments, "--study", study)
        assert (failed.returncode, failed.stdout) == (2, "")
        assert cause in failed.stderr.splitlines()[-1]
        assert [(study / name).read_text() for name in ("results/CURRENT", "study.toml")] == before


@pytest.mark.parametrize(
    ("arguments", "message"), [(["run"], "The study is empty"), (["export", "occupations"], "There is no study")]
)
def test_an_empty_folder_gets_the_next_step(tmp_path, arguments, message):
    failed = workscope(*arguments, "--study", tmp_path / "none")
    assert failed.returncode == 2
    assert message in failed.stderr


def test_help_imports_nothing_heavy():
    script = (
        "import sys, workscope.cli.main; print({'polars', 'dagster', 'numpy', 'dash', 'openai'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


def test_the_python_api_runs_reads_and_scores(tmp_path):
    study = api.open_study(tmp_path / "study [2025]")
    study.run(write_chats(tmp_path / "chats.jsonl", [chat(0), chat(1, "Write a haiku about rain.")]))
    assert (study.manifest()["statuses"], study.table("messages").height) == ({"labelled": 2}, 4)
    rescored = api.score_activities(study.table("activities"))
    assert rescored["score"].to_list() == pytest.approx(study.table("occupations")["score"].to_list())
    with pytest.raises(api.UserError, match=r"an id that O\*NET 29 lacks"):
        api.score_activities(study.table("activities").with_columns(iwa_id=pl.lit("4.A.9")))


def test_a_disk_that_fills_stops_the_run_and_warnings_reach_the_user(tmp_path):
    chats = tmp_path / "chats.jsonl"
    noise = random.Random(0)
    records = [{"messages": [{"role": "user", "content": noise.randbytes(2000).hex()}]} for _ in range(1000)]
    chats.write_text("".join(json.dumps(record) + "\n" for record in records))
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (10**6, 10**6))"
    with running(tmp_path / "log", "run", chats, "--study", tmp_path / "study", before=limit) as process:
        assert process.wait(120) == 3
    assert "the disk is full" in (tmp_path / "log").read_text()

    chats.write_text(json.dumps(records[0]) + '\n{"messages": [{"ro')
    assert "chats.jsonl: The file is cut off" in workscope("run", chats, "--study", tmp_path / "study").stderr
