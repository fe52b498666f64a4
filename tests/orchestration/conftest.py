import pytest

from support.commands import workscope
from support.fake_openai import FakeOpenAI
from support.refreshing import llm_study, published_tables, write_chats


@pytest.fixture
def server():
    with FakeOpenAI() as server:
        yield server


@pytest.fixture(scope="session")
def undisturbed(_isolated_environment, tmp_path_factory):
    """The tables of conversations 0 to 39, from one process that nothing disturbed."""
    with FakeOpenAI() as server:
        study = llm_study(tmp_path_factory.mktemp("undisturbed"), server)
        write_chats(study.inbox / "chats.jsonl", range(40))
        assert workscope("run", "--study", study.root).returncode == 0
    return published_tables(study)
