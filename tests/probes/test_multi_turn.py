import json
from itertools import cycle

import polars as pl

from support.commands import workscope
from support.fake_openai import FakeOpenAI, Response, error
from support.scripted_models import forgets_the_middle, perfect, said
from workscope.probes.store import stored_trials
from workscope.probes.tasks import read_tasks


def column(table, name):
    return dict(table.select("condition", name).rows())


def test_a_perfect_model_and_one_that_forgets_the_middle(probe, exported, sums, study):
    settings = study.settings_file.read_text()
    with FakeOpenAI(perfect) as server:
        finished = probe(server, "multi-turn", "--tasks", sums, "--runs", 2, model="perfect")
        # FULL 1, CONCAT 1, SHARDED 4, SNOWBALL 3 more after the same opening; RECAP has nothing to add.
        assert server.calls == 3 * 2 * 9
        assert {request["temperature"] for request in server.requests} == {1}
        server.respond = forgets_the_middle
        probe(server, "multi-turn", "--tasks", sums, "--runs", 2, model="forgetful")
    table = exported("probe_multi_turn")
    assert (
        table.filter(model="perfect").select("performance", "aptitude", "unreliability").rows() == [(100, 100, 0)] * 5
    )
    forgetful = table.filter(model="forgetful")
    assert column(forgetful, "performance") == {"full": 100, "concat": 100, "sharded": 0, "recap": 100, "snowball": 100}
    assert column(forgetful, "change")["sharded"] == -100
    turns = exported("probe_trials").filter(model="forgetful")
    assert column(turns, "user_turns") == {"full": 1, "concat": 1, "sharded": 4, "recap": 5, "snowball": 4}
    assert "SNOWBALL" in finished.stdout
    assert study.settings_file.read_text() == settings


def test_runs_are_separate_samples_and_a_stopped_probe_resumes(probe, exported, sums):
    coin = cycle([perfect, lambda _: "Answer: 0"])
    arguments = ("multi-turn", "--tasks", sums, "--limit", 1, "--conditions", "full")
    with FakeOpenAI(lambda body: error(429, "insufficient_quota")) as server:
        server.script = ["Answer: 0"]
        assert "9 are unfinished" in probe(server, *arguments, status=3).stdout
        server.respond, server.calls = lambda body: next(coin)(body), 0
        probe(server, *arguments)
        assert "No new call" in probe(server, *arguments).stderr
        assert server.calls == 9
    figures = exported("probe_multi_turn").select("performance", "aptitude", "unreliability", "pending")
    assert figures.rows() == [(50, 100, 100, 0)]


def test_the_budget_holds(probe, sums, study):
    study.with_settings({"llm.prices": {"scripted": {"input": 1, "output": 1}}})
    with FakeOpenAI(perfect) as server:
        assert "budget" in probe(server, "multi-turn", "--tasks", sums, "--budget", 0.0001, status=3).stderr
        assert server.calls == 0
    assert stored_trials(study).is_empty()


def test_an_endpoints_error_is_counted_apart_and_tried_again(probe, exported, sums):
    def failing(body):
        if "600" in said(body)[-1]:
            return error(500)
        return Response(content="", finish_reason="content_filter") if "900" in said(body)[-1] else perfect(body)

    arguments = ("multi-turn", "--tasks", sums, "--runs", 2, "--conditions", "sharded")
    with FakeOpenAI(failing) as server:
        for _ in range(2):
            assert "4 ended in an error" in probe(server, *arguments).stdout
        assert exported("probe_multi_turn").select("performance", "scored", "errors").rows() == [(100, 2, 4)]
        server.respond = perfect
        probe(server, *arguments)
    assert exported("probe_multi_turn").select("scored", "errors").rows() == [(4, 2)]


def test_models_can_play_the_user_and_judge(probe, sums, study):
    def respond(body):
        if body["model"] == "scripted":
            return perfect(body).replace("Answer:", "Réponse ?")
        given = json.loads(said(body)[0])
        if body["model"] == "judge":
            return {"attempt": "Réponse" in given["reply"], "answer": given["reply"].split()[-1]}
        number, fact = list(given["untold_facts"].items())[-1]
        return {"fact": number, "message": "B is heavy" if "Crate B" in fact else f"oh, {fact}"}

    with FakeOpenAI(respond) as server:
        helpers = ("--user-model", "user", "--judge-model", "judge")
        probe(server, "multi-turn", "--tasks", sums, "--runs", 1, "--conditions", "sharded", *helpers)
    trial = stored_trials(study, with_text=True).row(0, named=True)
    assert trial["outcome"] == "correct"
    assert said(trial)[1:] == ["oh, Crate C weighs 300 kg.", "Crate B weighs 20 kg.", "oh, Crate A weighs 1 kg."]


def test_sharding_keeps_only_what_loses_nothing(probe, sums, tmp_path):
    def respond(body):
        if "response_format" not in body:
            text = said(body)[0]
            confused = "weighs 3 kg" in text and not text.index("Crate A") < text.index("Crate B") < text.index(
                "Crate C"
            )
            return "Answer: 0" if confused else perfect(body)
        given = json.loads(said(body)[0])
        if "segments" not in given:
            return {"segments": given["instruction"].split(". ")}
        *details, intent = given["segments"]
        return {"intent": intent, "details": details[:2] if "600" in details[-1] else details}

    output = tmp_path / "cut.json"
    with FakeOpenAI(respond) as server:
        assert "Kept 1 of 3" in probe(server, "shard", sums, "-o", output, "--runs", 2).stdout
        assert "may hold your edits" in probe(server, "shard", sums, "-o", output, status=2).stderr
    (kept,) = read_tasks(output)
    assert (kept.task_id, kept.expected, len(kept.shards)) == ("sum-1", "321", 4)
    assert [task["set_aside"] for task in json.loads((tmp_path / "cut.set-aside.json").read_text())] == [
        "concat and shuffled below 80% of full",
        "shuffled below 80% of full",
    ]


def test_transcripts_measure_a_completion_judge(probe, sums, study, tmp_path):
    with FakeOpenAI(forgets_the_middle) as server:
        probe(server, "multi-turn", "--tasks", sums, "--runs", 2, "--conditions", "full,sharded,recap")
    assert workscope("probe", "export", "-o", tmp_path, "--study", study.root).returncode == 0
    conversations, labels = tmp_path / "probe_conversations.jsonl", tmp_path / "probe_completion.csv"
    both = pl.read_ndjson(conversations).join(pl.read_csv(labels), left_on="id", right_on="conversation_id")
    assert both.height == 9
    assert column(both, "completed") == {"full": True, "sharded": False, "recap": True}
    assert set(both["kind"]) == {"truth"}
    judge = ("--study", tmp_path / "judge")
    with FakeOpenAI() as server:
        labelled = workscope(
            "run", conversations, *judge, "--labeller", "llm", "--model", "m", "--base-url", server.url
        )
    assert labelled.returncode == 0, labelled.stderr
    validated = workscope("validate", labels, *judge)
    assert validated.returncode == 0, validated.stderr
    print(validated.stdout)
    assert "turns" in validated.stdout
