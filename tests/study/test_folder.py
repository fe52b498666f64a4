import re
import tomllib

import pytest

from workscope.errors import UserError
from workscope.study import format as study_format
from workscope.study.atomic import replacing
from workscope.study.folder import StudyFolder
from workscope.study.settings import Settings


def test_every_setting_of_a_new_file_can_be_switched_on(study):
    switched_on = re.sub(r"(?m)^# (\w+ = )", r"\1", study.settings_file.read_text())
    settings = Settings.model_validate(tomllib.loads(switched_on))
    assert (settings.scoring.threshold, settings.privacy.keep_text_days) == (0.0005, 30)


def test_changing_a_setting_keeps_the_owner_s_comments(study):
    study.settings_file.write_text("format_version = 1\n[llm]\n# Agreed with finance.\nbudget = 5.0\n")
    study.with_settings({"llm.model": "other", "scoring.threshold": 0.001})
    reopened = StudyFolder.open(study.root).settings
    assert (reopened.llm.model, reopened.llm.budget, reopened.scoring.threshold) == ("other", 5, 0.001)
    assert "# Agreed with finance." in study.settings_file.read_text()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[scoring]\ntreshold = 0.1", "scoring.treshold: no such setting"),
        ("[scoring]\nthreshold = 5", "scoring.threshold: Input should be less than 1"),
        ("[scoring", "not valid TOML"),
        ("format_version = 0", "which no release wrote"),
    ],
)
def test_a_bad_setting_is_named(study, text, message):
    study.settings_file.write_text(text)
    with pytest.raises(UserError, match=message):
        StudyFolder.open(study.root)


def test_a_newer_format_is_refused_and_left_alone(study):
    text = "format_version = 99\n[future]\nsetting = true\n"
    study.settings_file.write_text(text)
    with pytest.raises(UserError, match=r"format 99.*Upgrade Workscope"):
        StudyFolder.open(study.root, create=True)
    assert study.settings_file.read_text() == text


def test_an_older_format_is_migrated_step_by_step_and_resumes_after_a_crash(study, monkeypatch):
    steps = []

    def crash_once(root):
        steps.append("2 to 3")
        if len(steps) == 2:
            raise OSError

    monkeypatch.setattr(study_format, "FORMAT_VERSION", 3)
    monkeypatch.setattr(study_format, "MIGRATIONS", {1: lambda root: steps.append("1 to 2"), 2: crash_once})
    with pytest.raises(OSError):
        StudyFolder.open(study.root)
    assert StudyFolder.open(study.root).settings.format_version == 3
    assert steps == ["1 to 2", "2 to 3", "2 to 3"]


def test_a_folder_with_someone_s_own_results_is_not_taken_over(tmp_path):
    (tmp_path / "results").mkdir()
    with pytest.raises(UserError, match="already holds results/"):
        StudyFolder.open(tmp_path, create=True)


def test_the_hash_key_is_private_and_stays_the_same(study):
    assert study.hash_key() == StudyFolder.open(study.root).hash_key()
    assert (study.root / "hash.key").stat().st_mode & 0o077 == 0


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "file"
    path.write_text("old")
    with pytest.raises(OSError), replacing(path) as temporary:
        temporary.write_text("half")
        raise OSError
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("file", "old")]
