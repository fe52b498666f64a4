import pytest

from support.fake_openai import FakeOpenAI
from workscope.llm import dispatch


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(dispatch, "FIRST_BACKOFF_SECONDS", 0.002)
    with FakeOpenAI() as server:
        yield server


@pytest.fixture
def study(study, server):
    return study.with_settings({"llm.base_url": server.url, "llm.concurrency": 8})
