import io
import math
import re
import shutil

import polars as pl
import pytest

from support.commands import workscope
from workscope.analysis.reproduction import compare, published_occupations
from workscope.study.folder import StudyFolder
from workscope.study.shards import write_shard
from workscope.tables.stored import ConversationRows, Messages
from workscope_reference.cache import downloads_folder
from workscope_reference.edition import load_edition
from workscope_reference.install import install_official

FIRST_RELEASE = "other-releases/working-with-ai-v1.0"


@pytest.fixture
def installed(shared, tmp_path, monkeypatch):
    monkeypatch.setenv("WORKSCOPE_CACHE", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
    return install_official(shared / "reference").edition


@pytest.mark.parametrize(
    ("release", "folder", "scores_file", "ai_column"),
    [
        ("current", "reference/working-with-ai", "ai_applicability_scores.csv", "ai_nonphysical"),
        ("first", FIRST_RELEASE, "soc_ai_applicability_scores.csv", "ai"),
    ],
)
def test_every_published_column_is_matched(installed, shared, release, folder, scores_file, ai_column):
    ours = published_occupations(installed, release).sort("soc_code")
    theirs = pl.read_csv(shared / folder / "soc_metrics.csv").sort("SOC Code")
    theirs = theirs.join(pl.read_csv(shared / folder / scores_file).drop("title"), on="SOC Code", maintain_order="left")
    names = {
        "score": "ai_applicability_score",
        "score_user": "ai_applicability_score_user",
        "score_ai": f"ai_applicability_score_{ai_column}",
    }
    for side in ("user", "ai"):
        names |= {f"{name}_{side}": f"{name}_{side}" for name in ("coverage", "completion")}
        names |= {f"scope_{side}": f"impact_scope_{side}", f"feedback_{side}": f"feedback_positive_fraction_{side}"}
    assert set(names.values()) == set(theirs.columns) - {"SOC Code", "title"}
    assert ours["soc_code"].to_list() == theirs["SOC Code"].to_list()
    for our_name, their_name in names.items():
        assert ours[our_name].to_list() == pytest.approx(theirs[their_name].to_list(), abs=1e-9, rel=0)


def test_the_bundled_weights_rank_occupations_like_the_published(installed):
    bundled = load_edition("bundled")
    equal_weights = type(bundled)(**{**vars(bundled), "published_metrics": installed.published_metrics})
    both = published_occupations(equal_weights, "current").join(installed.indices, on="soc_code")
    assert both.height == 785
    assert both.select(pl.corr("score", "microsoft", method="spearman")).item() > 0.97


def test_the_command_checks_both_releases_and_publishes_a_study(installed, shared):
    result = workscope("reproduce", "--first-release", shared / FIRST_RELEASE)
    assert result.returncode == 0, result.stdout + result.stderr
    assert len(re.findall(r"  ok$", result.stdout, re.MULTILINE)) == 3 + 2 * 11 + 5 + 4
    assert re.search(r"bachelor's degree or higher +0.27 +0.205", result.stdout)
    exported = workscope("export", "occupations", "--study", "workscope-reproduction").stdout
    occupations = pl.read_csv(io.StringIO(exported))
    assert occupations.height == 785
    assert occupations["title"][0] == "Interpreters and Translators"
    assert occupations["score"][0] == pytest.approx(0.492, abs=0.0005)


def test_one_changed_task_rating_is_a_mismatch(installed, shared, tmp_path):
    onet = shutil.copytree(shared / "reference/db_29_1_text", tmp_path / "onet", copy_function=shutil.copyfile)
    ratings = onet / "Task Ratings.txt"
    ratings.write_bytes(ratings.read_bytes().replace(b"8823\tIM\tn/a\t4.52", b"8823\tIM\tn/a\t4.53"))
    install_official(onet)
    result = workscope("reproduce")
    assert result.returncode == 1
    assert re.search(r"  weights above zero .* MISMATCH", result.stdout)
    assert "Its files are not at hand" in result.stdout


def test_other_wages_leave_the_figures_unchecked_and_a_cached_first_release_is_found(installed, shared):
    install_official(shared / "other-releases/newer/oesm24nat.zip")
    shutil.copytree(shared / FIRST_RELEASE, downloads_folder() / "working-with-ai-v1.0")
    result = workscope("reproduce")
    assert result.returncode == 0
    assert "not checked: needs OEWS May 2023" in result.stdout
    assert result.stdout.count("coverage_user") == 2


def test_a_study_with_conversations_is_left_alone(installed, tmp_path):
    study = StudyFolder.open(tmp_path / "mine", create=True)
    write_shard(study, "000001", ConversationRows.create_empty(), Messages.create_empty())
    before = study.settings_file.read_text()
    result = workscope("reproduce", env={"WORKSCOPE_STUDY": study.root})
    assert result.returncode == 2 and "holds conversations" in result.stderr
    assert study.settings_file.read_text() == before


def test_missing_files_are_named_before_a_study_is_made(installed, shared, tmp_path):
    wrong_release = workscope("reproduce", "--first-release", shared / "reference/working-with-ai")
    (downloads_folder() / "soc_metrics.csv").unlink()
    incomplete = workscope("reproduce")
    not_installed = workscope("reproduce", env={"WORKSCOPE_CACHE": tmp_path / "empty"})
    assert [result.returncode for result in (wrong_release, incomplete, not_installed)] == [2, 2, 2]
    assert "release 1.0" in wrong_release.stderr
    assert "/soc_metrics.csv" in incomplete.stderr
    assert "workscope reference install" in not_installed.stderr
    assert not (tmp_path / "workscope-reproduction").exists()


@pytest.mark.parametrize(
    ("codes", "values", "error"),
    [("ab", [1.0, 2.5], 0.5), ("a", [1.0], math.inf), ("ab", [1.0, None], math.inf), ("ab", [1.0, math.nan], math.inf)],
)
def test_a_wrong_missing_or_blank_value_fails_a_check(codes, values, error):
    theirs = pl.DataFrame({"soc_code": ["a", "b"], "score": [1.0, 2.0]})
    check = compare("score", pl.DataFrame({"soc_code": list(codes), "score": values}), theirs, "score")
    assert (check.largest_error, check.passed) == (error, False)
