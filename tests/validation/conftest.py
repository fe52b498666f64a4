import shutil

import pytest

from support.annotated import scripted_study
from workscope.study.folder import StudyFolder


@pytest.fixture(scope="session")
def _scripted(tmp_path_factory):
    return scripted_study(tmp_path_factory.mktemp("scripted") / "study", 120)


@pytest.fixture
def scripted(_scripted, tmp_path):
    return StudyFolder.open(shutil.copytree(_scripted.root, tmp_path / "study"))
