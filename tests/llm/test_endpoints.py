from dataclasses import replace

import pytest

from support.asking import ask, questions
from support.fake_openai import Response, error
from workscope.errors import UserError
from workscope.llm.dialect import provider, request_body
from workscope.llm.request import Request
from workscope.study.settings.llm import Llm

KEY = "f3a9c1d27b5e48f0a6c4"
WITH_PREFIX = Request([{"role": "system", "content": "rule " * 1100}, {"role": "user", "content": "Hi"}], "tests")


@pytest.mark.parametrize(
    ("settings", "fields"),
    [
        ({"model": "gpt-6-luna"}, {"max_completion_tokens": 1000, "reasoning_effort": "none", "temperature": 0}),
        (
            {"model": "gpt-6-luna", "reasoning_effort": "low"},
            {"max_completion_tokens": 5000, "reasoning_effort": "low"},
        ),
        ({"model": "gpt-5-mini"}, {"max_completion_tokens": 5000, "reasoning_effort": "minimal"}),
        ({"model": "o4-mini"}, {"max_completion_tokens": 5000, "reasoning_effort": "low"}),
        ({"model": "gpt-35-turbo"}, {"max_completion_tokens": 1000, "temperature": 0}),
        ({"model": "qwen3"}, {"max_completion_tokens": 1000, "temperature": 0}),
    ],
)
def test_each_model_gets_the_fields_it_takes(settings, fields):
    (request,) = questions(1)
    expected = {"model": settings["model"], "messages": request.messages, "store": False, **fields}
    assert request_body(request, Llm(**settings)) == expected


def test_only_newer_hosted_models_get_a_cache_breakpoint():
    body = request_body(WITH_PREFIX, Llm())
    assert body["prompt_cache_options"] == body["messages"][0]["content"][0]["prompt_cache_breakpoint"]
    assert body["prompt_cache_options"] == {"mode": "explicit"} and body["messages"][1]["content"] == "Hi"
    for settings in Llm(model="gpt-5.4-mini"), Llm(base_url="http://127.0.0.1:8000/v1"):
        assert "prompt_cache" not in str(request_body(WITH_PREFIX, settings))


def test_the_provider_is_told_by_its_address():
    assert provider(Llm()) == provider(Llm(base_url="https://eu.api.openai.com/v1")) == "openai"
    assert provider(Llm(base_url="https://acme.openai.azure.com")) == "azure"
    assert provider(Llm(base_url="https://api.openai.com.example.org/v1")) == "compatible"


@pytest.mark.parametrize(
    ("field", "reply"),
    [
        ("temperature", error(400, "unsupported_value", param="temperature")),
        ("reasoning_effort", error(400, "unsupported_value", param="reasoning_effort")),
        ("store", error(422, message="Extra inputs are not permitted: store")),
        ("max_completion_tokens", error(400, message="Unrecognized request argument: max_completion_tokens")),
        (
            "prompt_cache_options",
            error(400, "unknown_parameter", param="messages[0].content[0].prompt_cache_breakpoint"),
        ),
    ],
)
def test_a_rejected_field_is_dropped_and_remembered(study, server, monkeypatch, field, reply):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    server.respond = lambda body: reply if field in body else None
    for sample in 1, 2:
        answers, _ = ask(study.with_settings({"llm.provider": "openai"}), [replace(WITH_PREFIX, sample=sample)])
        assert answers[None].problem is None
    assert [field in body for body in server.requests] == [True, False, False]


@pytest.mark.parametrize(
    ("given", "called"),
    [
        ("", "/openai/v1/chat/completions"),
        (
            "/openai/deployments/d/chat/completions?api-version=1",
            "/openai/deployments/d/chat/completions?api-version=1",
        ),
    ],
)
def test_azure_takes_its_own_key_and_either_form_of_address(study, server, monkeypatch, given, called):
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", KEY)
    ask(study.with_settings({"llm.provider": "azure", "llm.base_url": server.url[:-3] + given}), questions(1))
    assert server.paths == [f"POST {called}"] and server.headers[0]["api-key"] == KEY


def test_a_hosted_endpoint_needs_a_key_only_for_what_is_not_stored(study, server):
    ask(study, questions(2))
    answers, cause = ask(study.with_settings({"llm.provider": "openai"}), questions(3))
    assert len(answers) == server.calls == 2 and isinstance(cause, UserError) and "Set OPENAI_API_KEY" in str(cause)


def test_a_key_that_the_provider_echoes_is_neither_shown_nor_stored(study, server, monkeypatch, capsys):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    server.script = [error(401, KEY, f"Incorrect API key provided: {KEY}")]
    _, cause = ask(study, questions(1))
    stored = b"".join(path.read_bytes() for path in study.root.rglob("*") if path.is_file())
    assert "refused the key" in str(cause) and KEY not in f"{cause} {capsys.readouterr()} {stored}"


@pytest.mark.parametrize(
    "form", ["http://me:{}@127.0.0.1/v1", "http://127.0.0.1/v1?key={}", "http://127.0.0.1/sk-{}/v1"]
)
def test_an_address_with_a_key_is_refused_without_repeating_it(study, form):
    with pytest.raises(UserError, match="put the key in OPENAI_API_KEY") as raised:
        study.with_settings({"llm.base_url": form.format(KEY)})
    assert KEY not in str(raised.value) + study.settings_file.read_text()


def test_ollama_must_be_given_its_context_and_gets_max_tokens(study, server):
    study, server.models = study.with_settings({"llm.model": "qwen3"}), [{"id": "qwen3:latest", "owned_by": "library"}]
    assert "OLLAMA_CONTEXT_LENGTH" in str(ask(study, questions(1))[1])
    ask(study.with_settings({"llm.context_tokens": 8192}), questions(1))
    assert [body["max_tokens"] for body in server.requests] == [1000]


def test_half_a_character_in_an_answer_is_replaced(study, server):
    server.script = [Response(content="half \ud83d")]
    assert ask(study, questions(1))[0][0].text == "half ?"
