import json

import pytest

from support.asking import ask, asked, questions
from support.fake_openai import HANG_UP, Response, error
from workscope.errors import StoppedEarly, UserError
from workscope.llm import batch_files
from workscope.llm.batches import cancel_submitted
from workscope.llm.endpoint import Endpoint
from workscope.llm.forgetting import forget_answers
from workscope.llm.ledger import ledger_path, open_ledger
from workscope.llm.spending import spent

PRICED = {"llm.prices": {"gpt-6-luna": {"input": 0, "output": 1000}}}


def live_calls(server):
    return server.paths.count("POST /v1/chat/completions")


def test_a_later_run_collects_at_half_price_and_sends_nothing_meanwhile(study, server):
    study = study.with_settings(PRICED)
    server.respond = lambda body: Response(content=asked(body), usage={"prompt_tokens": 9, "completion_tokens": 500})
    for batch in True, True, False:
        answers, cause = ask(study, questions(5) + questions(2), batch=batch)
        assert not answers and isinstance(cause, StoppedEarly) and "5 requests wait" in str(cause)
    assert not any(b"Question" in path.read_bytes() for path in study.root.rglob("*") if path.is_file())
    server.finish_batches()
    answers, cause = ask(study, questions(5))
    assert cause is None and answers[3].text == "Question 3"
    assert (len(server.batches), live_calls(server), server.files, spent(study).dollars) == (1, 0, {}, 5 * 0.25)


@pytest.mark.parametrize(("limit", "value"), [("MOST_REQUESTS", 4), ("MOST_BYTES", 1200)])
def test_files_stay_within_the_limits(study, server, monkeypatch, tmp_path, limit, value):
    monkeypatch.setattr(batch_files, limit, value)
    ask(study, questions(10), batch=True)
    for start in 10, 15:
        ask(study, questions(5, start), export_to=str(tmp_path / "out.jsonl"), run_id="export")
    exported = [(tmp_path / name).read_bytes() for name in ("out.jsonl", "out-2.jsonl", "out-3.jsonl")]
    for files in server.files.values(), exported:
        assert [file.count(b"\n") for file in files] == [4, 4, 2] and max(map(len, files)) <= 1200


def test_an_export_s_second_file_replaces_no_answers(study, monkeypatch, tmp_path):
    monkeypatch.setattr(batch_files, "MOST_REQUESTS", 2)
    answers = tmp_path / "out-2.jsonl"
    answers.write_text('{"custom_id":"a","response":{}}')
    for start in 0, 3:
        ask(study, questions(3, start), export_to=str(tmp_path / "out.jsonl"), run_id="export")
    assert [(tmp_path / f"out{end}.jsonl").read_text().count("\n") for end in ("", "-3", "-4")] == [2, 2, 2]
    assert answers.read_text() == '{"custom_id":"a","response":{}}'


def test_the_finished_part_of_an_expired_batch_is_kept(study, server):
    ask(study, questions(5), batch=True)
    server.finish_batches("expired", first=3)
    answers, _ = ask(study, questions(5), batch=True)
    assert sorted(answers) == [0, 1, 2] and [file.count(b"\n") for file in server.files.values()] == [2]


def test_a_batch_whose_confirmation_was_lost_is_found_again(study, server):
    server.faults["POST /batches"] = [HANG_UP]
    assert "did not answer" in str(ask(study, questions(3), batch=True)[1])
    server.finish_batches()
    assert len(ask(study, questions(3), batch=True)[0]) == 3 and len(server.batches) == 1


def test_a_batch_that_never_arrived_is_submitted_again(study, server):
    server.faults["POST /batches"] = [HANG_UP]
    ask(study, questions(3), batch=True)
    server.batches.clear()
    ask(study, questions(3), batch=True)
    assert len(server.batches) == len(server.files) == 1


def test_a_failed_batch_is_not_quietly_sent_at_full_price(study, server):
    ask(study, questions(3), batch=True)
    server.batches["batch_1"] |= {"status": "failed", "errors": {"data": [{"code": "token_limit_exceeded"}]}}
    assert "token_limit_exceeded" in str(ask(study, questions(3))[1]) and live_calls(server) == 0


def test_faults_inside_a_batch_are_told_apart(study, server):
    ask(study, questions(4), batch=True)
    server.script = [error(400, "content_filter"), error(500), Response(content="{", finish_reason="length")]
    server.finish_batches()
    answers, _ = ask(study, questions(4))
    assert [answers[n].problem for n in range(4)] == ["content_filter", "server_error", "cut_off", None]


def test_the_budget_caps_what_is_submitted(study, server):
    _, cause = ask(study.with_settings(PRICED), questions(10), batch=True, budget=2)
    assert "budget" in str(cause) and [file.count(b"\n") for file in server.files.values()] == [4]


def test_an_endpoint_without_batches_says_so(study, server):
    server.faults["POST /files"] = [error(404)]
    _, cause = ask(study, questions(1), batch=True)
    assert isinstance(cause, UserError) and "has no Batch API" in str(cause)


def test_a_cancelled_batch_keeps_its_finished_part(study, server):
    ask(study, questions(3), batch=True)
    with open_ledger(study) as ledger:
        list(cancel_submitted(Endpoint(study), ledger))
    assert server.batches["batch_1"]["status"] == "cancelling"
    server.finish_batches("cancelled", first=1)
    assert len(ask(study, questions(3))[0]) == 3 and live_calls(server) == 2


def test_an_answer_that_comes_back_after_a_forget_is_not_stored(study, server):
    server.respond = lambda body: f"About {asked(body)}."
    ask(study, questions(2), batch=True)
    forget_answers(study, ["hash-1"])
    server.finish_batches()
    ask(study, questions(1))
    stored = ledger_path(study).read_bytes()
    assert b"About Question 0." in stored and b"About Question 1." not in stored and spent(study).calls == 2


def test_forgetting_rewrites_exported_files(study, tmp_path):
    ask(study, questions(3), export_to=str(tmp_path / "out.jsonl"))
    forget_answers(study, ["hash-1"])
    lines = (tmp_path / "out.jsonl").read_text().splitlines()
    assert [asked(json.loads(line)["body"]) for line in lines] == ["Question 0", "Question 2"]
