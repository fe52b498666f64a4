import errno
import socket
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from support.asking import ask, asked, questions
from support.fake_openai import HANG_UP, Response, error
from workscope.errors import StoppedEarly, UserError
from workscope.llm import allowance
from workscope.llm.client import Client
from workscope.llm.forgetting import forget_answers
from workscope.llm.ledger import ledger_path, open_ledger, transaction
from workscope.llm.spending import spent
from workscope.study.manifest import Spending
from workscope.study.run_options import RunOptions

# Only output is charged: at most $1 a call of 1,000 tokens, and $0.50 for these replies.
PRICED = {"llm.prices": {"gpt-6-luna": {"input": 0, "output": 1000}}}
HALF_A_DOLLAR = Response(content="ok", usage={"prompt_tokens": 10, "completion_tokens": 500})


def test_an_answer_is_paid_for_once(study, server):
    first, _ = ask(study, questions(20) + [replace(twin, tag=-twin.tag) for twin in questions(5, start=1)])
    again, _ = ask(study, questions(20))
    assert server.calls == spent(study).calls == 20
    assert len(first) == 25 and first[-3] == first[3] != first[4]
    assert again == {n: first[n] for n in range(20)}


@pytest.mark.parametrize("change", [{"sample": 2}, {"model": "other"}, {"temperature": 1}, {"max_tokens": 9}])
def test_whatever_changes_an_answer_makes_a_new_call(study, server, change):
    ask(study, questions(1) + questions(1, **change))
    assert server.calls == 2


def test_spending_is_by_run_and_account_at_list_prices(study, server):
    assert spent(study) == Spending() and not ledger_path(study).exists()
    details = {"cached_tokens": 6000, "cache_write_tokens": 1000}
    usage = {"prompt_tokens": 10_000, "completion_tokens": 200, "prompt_tokens_details": details}
    server.respond = lambda body: Response(content="ok", usage=usage)
    ask(study, questions(2), run_id="a")
    ask(study, [replace(questions(1, model="home-made")[0], account="other")], run_id="b")
    each = (3000 * 0.1 + 6000 * 0.01 + 1000 * 0.125 + 200 * 0.5) / 1e6
    assert spent(study, run_id="a").dollars == pytest.approx(2 * each)
    assert spent(study, account="tests").cached_tokens == 12_000
    assert spent(study, account="other").dollars is spent(study).dollars is None


def test_the_budget_counts_calls_in_flight_across_workers(study, server):
    study, server.latency, server.respond = study.with_settings(PRICED), 0.03, lambda body: HALF_A_DOLLAR
    with ThreadPoolExecutor(3) as pool:
        outcomes = list(pool.map(lambda n: ask(study, questions(30, 100 * n), run_id="r", budget=5), range(3)))
    assert server.calls == 9  # After nine, $4.50 is spent, and a tenth might cost $1.
    assert all(isinstance(cause, StoppedEarly) and "budget of $5.00" in str(cause) for _, cause in outcomes)

    stored, cause = ask(study, questions(30) + questions(30, 100) + questions(30, 200), run_id="r", budget=5)
    assert len(stored) == server.calls == 9 and "budget" in str(cause)


def test_workers_share_a_call_for_identical_requests(study, server):
    server.latency = 0.05
    with ThreadPoolExecutor(3) as pool:
        outcomes = list(pool.map(lambda _: ask(study, questions(12), run_id="r"), range(3)))
    assert server.calls == 12 and [len(answers) for answers, _ in outcomes] == [12] * 3


def test_a_dead_workers_calls_count_but_hold_no_one_up(study, server, monkeypatch):
    study, server.respond = study.with_settings(PRICED), lambda body: HALF_A_DOLLAR
    with monkeypatch.context() as patch, open_ledger(study) as ledger, transaction(ledger):
        patch.setattr(allowance, "LEASE_SECONDS", 0.2)
        allowance.Allowance(ledger, "r", 3).reserve(questions(1)[0].key("gpt-6-luna", None), 2.0, 0)
    answers, cause = ask(study, questions(3), run_id="r", budget=3)
    assert len(answers) == 1 and "$2.00 is held" in str(cause)


def test_the_budget_holds_where_an_endpoint_bills_above_the_bound(study, server):
    server.respond = lambda body: Response(content="ok", usage={"prompt_tokens": 10, "completion_tokens": 3000})
    ask(study.with_settings(PRICED), questions(20), budget=10)
    assert spent(study).dollars == 9


def test_a_call_that_may_have_been_billed_counts_against_the_budget(study, server):
    server.respond = lambda body: HANG_UP
    _, cause = ask(study.with_settings(PRICED), questions(5), budget=2)
    assert server.calls == 2 and "budget" in str(cause)


def test_an_unknown_price_with_a_budget_is_an_error(study, server):
    _, cause = ask(study, questions(1, model="home-made"), budget=5)
    assert isinstance(cause, UserError) and "prices = " in str(cause) and server.calls == 0


@pytest.mark.parametrize(
    ("limit", "gap"), [({"llm.requests_per_minute": 600}, 0.1), ({"llm.tokens_per_minute": 600_000}, 0.1), ({}, 0.1)]
)
def test_calls_are_paced_by_the_settings_or_the_reported_limit(study, server, limit, gap):
    if not limit:
        server.respond = lambda body: Response(content="ok", headers={"x-ratelimit-limit-requests": "600"})
    started = time.monotonic()
    ask(study.with_settings(limit), questions(7))
    assert server.calls == 7 and time.monotonic() - started >= 4 * gap


@pytest.mark.parametrize("header", [{"Retry-After": "0.4"}, {"retry-after-ms": "400"}])
def test_retry_after_holds_back_every_call(study, server, header):
    server.script = [error(429, "rate_limit_exceeded", headers=header)]
    answers, _ = ask(study, questions(4))
    assert len(answers) == 4 and min(server.times[1:]) - server.times[0] >= 0.39


def test_passing_faults_are_retried(study, server):
    server.script = [
        error(500),
        HANG_UP,
        Response(body=b"<html>"),
        error(503),
        error(429),
        Response(body={"choices": []}),
    ]
    answers, cause = ask(study, questions(6))
    assert cause is None and [answer.problem for answer in answers.values()] == [None] * 6 and server.calls == 12


def test_a_slow_answer_is_given_up_and_asked_again(study, server):
    server.respond = lambda body: time.sleep(2) if server.calls == 1 else None
    answers, _ = ask(study.with_settings({"llm.timeout_seconds": 0.5}), questions(1))
    assert answers[0].problem is None and server.calls >= 2


def test_retries_are_bounded_and_such_a_failure_is_not_stored(study, server):
    server.respond = lambda body: error(500) if asked(body) == "Question 2" else None
    answers, cause = ask(study.with_settings({"llm.retries": 2}), questions(4))
    assert cause is None and answers[2].problem == "server_error" and server.calls == 3 + 3
    server.respond = None
    assert ask(study, questions(4))[0][2].problem is None


@pytest.mark.parametrize(
    ("reply", "kind", "words"),
    [
        (error(429, "insufficient_quota"), StoppedEarly, "insufficient_quota"),
        (error(429, "project_spend_limit_exceeded"), StoppedEarly, "spend limit"),
        (error(400, "billing_hard_limit_reached"), StoppedEarly, "spend limit"),
        (error(429, headers={"Retry-After": "86400"}), StoppedEarly, "86,400 seconds"),
        (error(401, "invalid_api_key"), UserError, "OPENAI_API_KEY"),
        (error(404, "model_not_found"), UserError, "does not know the model gpt-6-luna"),
        (error(404, "DeploymentNotFound"), UserError, "deployment"),
    ],
)
def test_what_no_retry_mends_stops_the_whole_run_at_once(study, server, reply, kind, words):
    server.respond = lambda body: reply
    for shard in range(2):
        answers, cause = ask(study, questions(50, 50 * shard), run_id="r")
        assert not answers and isinstance(cause, kind) and words in str(cause)
    assert server.calls == 1


@pytest.mark.parametrize("reply", [error(500), error(400), error(429)])
@pytest.mark.parametrize("count", [3, 500])
def test_an_outage_stops_the_run_and_fails_no_request(study, server, reply, count):
    server.respond = lambda body: reply
    answers, cause = ask(study.with_settings({"llm.retries": 1}), questions(count))
    assert not answers and isinstance(cause, StoppedEarly) and f"HTTP {reply.status}" in str(cause)
    assert server.calls < 80


def test_a_run_of_unusable_answers_stops_unless_they_failed_before(study, server):
    _, cause = ask(study, questions(200, usable=lambda text: False))
    assert "malformed answers" in str(cause) and "JSON schema" in str(cause) and server.calls < 40
    answers, cause = ask(study, questions(60, sample=2, usable=lambda text: False, failed_before=True))
    assert len(answers) == 60 and cause is None


def test_a_closed_port_is_named(study, server):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}/v1"
        answers, cause = ask(study.with_settings({"llm.base_url": url}), questions(3))
    assert not answers and f"{url} cannot be reached" in str(cause)


def test_an_interruption_keeps_the_answers_in_flight(study, server):
    server.latency = 0.05
    answers = Client(study, RunOptions()).ask(questions(40))
    next(answers)
    with pytest.raises(KeyboardInterrupt):
        answers.throw(KeyboardInterrupt)
    assert 1 < server.calls < 40
    assert len(ask(study, questions(40))[0]) == server.calls == 40


def test_a_full_disk_loses_at_most_the_calls_in_flight(study, server, monkeypatch):
    server.respond, connect = lambda body: asked(body) * 300, sqlite3.connect

    def connect_to_a_small_disk(*arguments, **options):
        ledger = connect(*arguments, **options)
        ledger.execute("PRAGMA max_page_count = 40")
        return ledger

    with monkeypatch.context() as patch, pytest.raises(OSError) as raised:
        patch.setattr(sqlite3, "connect", connect_to_a_small_disk)
        ask(study, questions(60))
    assert raised.value.errno == errno.ENOSPC and spent(study).calls > 10
    assert len(ask(study, questions(60))[0]) == 60 and server.calls <= 60 + 8


def test_a_forgotten_answer_leaves_no_trace_on_disk(study, server):
    server.respond = lambda body: f"The answer to {asked(body)}!"
    ask(study, questions(3))
    assert forget_answers(study, ["hash-1", "unknown"]) == 1
    stored = b"".join(path.read_bytes() for path in ledger_path(study).parent.iterdir())
    assert b"Question 1!" not in stored and b"hash-1" not in stored and b"Question 2!" in stored
