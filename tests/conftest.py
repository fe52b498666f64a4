import os
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import settings

from workscope.study.folder import StudyFolder
from workscope_reference.edition import load_edition
from workscope_reference.install import install_official

SHARED = Path(__file__).resolve().parents[2] / "shared"

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _isolated_environment(tmp_path_factory):
    """No test sees the developer's keys, study or installed edition."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("WORKSCOPE_", "OPENAI_", "AZURE_OPENAI_", "DAGSTER_")):
                patch.delenv(name)
        patch.setenv("WORKSCOPE_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("needs the public data sets in ../shared")
    return SHARED


@pytest.fixture(scope="session")
def official_cache(shared, tmp_path_factory):
    """A value for WORKSCOPE_CACHE under which the official edition is installed."""
    cache = tmp_path_factory.mktemp("official")
    with mock.patch.dict(os.environ, WORKSCOPE_CACHE=str(cache)):
        install_official(shared / "reference")
    return cache


@pytest.fixture(scope="session")
def official_edition(official_cache):
    with mock.patch.dict(os.environ, WORKSCOPE_CACHE=str(official_cache)):
        return load_edition("official")


@pytest.fixture
def study(tmp_path):
    return StudyFolder.open(tmp_path / "study", create=True)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"A skip is a failure in CI: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def demo_study(_isolated_environment, tmp_path_factory):
    """The folder of a finished demo, on the bundled edition. Copy it before changing it."""
    from support.commands import workscope

    root = tmp_path_factory.mktemp("demo") / "study"
    finished = workscope("demo", "--no-serve", "--study", root, env={"WORKSCOPE_CACHE": root.parent / "cache"})
    assert finished.returncode == 0, finished.stderr
    return root


@pytest.fixture(scope="session")
def small_llm(shared, tmp_path_factory):
    """The base URL of a real llama.cpp server, whose model `smollm2` has a context of 8,192 tokens."""
    from support.small_llm import serve_small_llm

    with serve_small_llm(shared, tmp_path_factory.mktemp("small-llm") / "server.log") as url:
        yield url
