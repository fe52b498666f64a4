import io

import polars as pl
import pytest

from support.commands import workscope
from support.scripted_models import write_sums


@pytest.fixture
def sums(tmp_path):
    return write_sums(tmp_path / "sums.json")


@pytest.fixture
def probe(study):
    study.with_settings({"llm.retries": 0})

    def run(server, *arguments, model="scripted", status=0):
        url = getattr(server, "url", server)
        finished = workscope("probe", *arguments, "--study", study.root, "--model", model, "--base-url", url)
        assert finished.returncode == status, finished.stderr
        return finished

    return run


@pytest.fixture
def exported(study):
    return lambda name: pl.read_csv(io.StringIO(workscope("export", name, "--study", study.root).stdout))
