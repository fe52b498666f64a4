import json

import pytest

from support.asking import asked, transcript
from support.fake_openai import FakeOpenAI, Response, error, text_of
from workscope.errors import UserError
from workscope.labelling.labeller import Match
from workscope.labelling.single_call.labeller import describe, open_labeller
from workscope.llm.ledger import ledger_path
from workscope.study.run_options import RunOptions

FIRST, SECOND = "4.A.1.a.1.I01", "4.A.1.a.1.I02"
MATCH = {"activity": "1", "scope": "moderate", "turn": 1}
GOOD = {"reason": "Edits.", "user_goal": [MATCH], "ai_action": [], "completion": "full", "use": "work", "unsure": False}


@pytest.fixture
def server():
    with FakeOpenAI() as server:
        yield server


@pytest.fixture
def study(study, server):
    return study.with_settings({"llm.base_url": server.url})


def label(study, *transcripts):
    return list(open_labeller(study, RunOptions()).label(transcripts or [transcript("a")]))


def test_one_call_gives_the_whole_label(study, server):
    server.script = [GOOD | {"ai_action": [{"activity": "2", "scope": "none", "turn": 9}]}]
    first, twin = label(study, transcript("a"), transcript("b"))
    assert first.matches == twin.matches == [Match("user", FIRST, 3, 1), Match("ai", SECOND, 0, None)]
    assert (first.status, first.completion, first.use, first.reason) == ("labelled", "full", "work", "Edits.")
    assert server.calls == 1


@pytest.mark.parametrize(
    ("reply", "status", "problem", "matches"),
    [
        (GOOD | {"user_goal": []}, "labelled", None, 0),
        (f"```json\n{json.dumps(GOOD)}\n```", "labelled", None, 1),
        (GOOD | {"unsure": True}, "needs_review", None, 1),
        (GOOD | {"user_goal": [MATCH, MATCH]}, "labelled", "repeated_activity", 1),
        (GOOD | {"user_goal": [MATCH, MATCH | {"activity": "333"}]}, "failed", "unknown_activity", 0),
        (GOOD | {"user_goal": [MATCH | {"scope": "huge"}]}, "failed", "malformed_answer", 0),
        (GOOD | {"ai_action": None}, "failed", "malformed_answer", 0),
        (GOOD | {"completion": ["full"]}, "failed", "malformed_answer", 0),
        ("{}", "failed", "malformed_answer", 0),
        ("[]", "failed", "malformed_answer", 0),
        ("Certainly!", "failed", "malformed_answer", 0),
        (Response(content=json.dumps(GOOD)[:40], finish_reason="length"), "failed", "cut_off", 0),
        (Response(refusal="I can't help."), "refused", "refusal", 0),
        (Response(finish_reason="content_filter"), "refused", "content_filter", 0),
        (error(400, "content_filter", param="prompt"), "refused", "content_filter", 0),
    ],
)
def test_each_kind_of_answer_is_told_apart(study, server, reply, status, problem, matches):
    server.script = [reply]
    for _ in "live", "stored":
        (found,) = label(study)
        assert (found.status, found.problem, len(found.matches), server.calls) == (status, problem, matches, 1)


def test_a_second_attempt_asks_again_with_more_room(study, server):
    server.script = [Response(content="{", finish_reason="length")]
    label(study)
    assert label(study, transcript("a", attempt=2))[0].status == "labelled"
    assert [body["max_completion_tokens"] for body in server.requests] == [500, 1000]


def test_the_reason_is_redacted_before_it_is_stored(study, server):
    server.script = [GOOD | {"reason": "Mail to ann@example.org on order 1."}]
    (found,) = label(study.with_settings({"privacy.patterns": [r"\b\d\b"]}))
    assert found.matches == [Match("user", FIRST, 3, 1)] and "ann@" not in found.reason and "1" not in found.reason
    assert b"ann@" not in ledger_path(study).read_bytes()


def test_the_prefix_is_fixed_and_guidance_joins_it_and_the_version(study, server):
    guided = study.with_settings({"llm.guidance": "Atlas is our billing system."}, save=False)
    label(guided, transcript("a"), transcript("b", "Something else."))
    one, other = ({**body, "messages": body["messages"][:-1]} for body in server.requests)
    assert one == other and text_of(one["messages"][0]).endswith("Atlas is our billing system.")
    assert describe(guided).id != describe(study).id
    assert describe(study.with_settings({"llm.concurrency": 2, "llm.budget": 1}, save=False)).id == describe(study).id


def test_the_schema_keeps_to_azures_strict_mode(study, server):
    def walk(node):
        assert set(node) <= {"type", "enum", "items", "properties", "required", "additionalProperties", "$ref", "$defs"}
        if node.get("type") == "object":
            assert node["required"] == list(node["properties"]) and node["additionalProperties"] is False
        yield node
        for part in [*node.get("properties", {}).values(), *node.get("$defs", {}).values(), node.get("items")]:
            yield from walk(part) if part else ()

    label(study)
    nodes = list(walk(server.requests[0]["response_format"]["json_schema"]["schema"]))
    assert len(nodes) < 100 and 332 < sum(len(node.get("enum", [])) for node in nodes) <= 500


def serve_a_small_context(server, message):
    def respond(body):
        size = sum(len(text_of(part)) for part in body["messages"]) // 4 + body["max_completion_tokens"]
        return error(400, message=message) if size > 8192 else None

    server.respond = respond


@pytest.mark.parametrize("listed", [{"max_model_len": 8192}, {"owned_by": "llamacpp", "meta": {"n_ctx": 8192}}])
def test_a_reported_context_is_fitted_from_the_first_call(study, server, listed):
    server.models = [{"id": "gpt-6-luna", **listed}]
    serve_a_small_context(server, "Context length exceeded.")
    (found,) = label(study, transcript("a", "word " * 20_000))
    assert (found.status, found.shortened, server.calls) == ("labelled", True, 1)


@pytest.mark.parametrize("message", ["This model's maximum context length is 8192 tokens.", "Context length exceeded."])
def test_an_unreported_context_is_learned_from_the_refusal(study, server, message):
    serve_a_small_context(server, message)
    (found,) = label(study, transcript("a", "word " * 20_000))
    assert (found.status, server.calls) == ("labelled", 2) and len(asked(server.requests[1])) > 5000


def test_a_context_too_small_for_the_instructions_is_an_error(study):
    with pytest.raises(UserError, match="8,192 or more"):
        label(study.with_settings({"llm.context_tokens": 4096}))
