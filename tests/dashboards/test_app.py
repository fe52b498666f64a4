"""The server's answers, without a browser."""

import io
import json
import re
import shutil
from urllib.parse import urlencode

import polars as pl
import pytest

from support.annotated import scripted_study, write_csv
from support.commands import workscope
from support.dashboard import page_request
from support.evidence import conversation, evidence_of
from support.published import CODE, FORMULA, MARKUP, RARE, SMALL_DEPARTMENT, awkward_evidence, publish_evidence
from workscope.publishing.manifest import DISCLAIMER
from workscope.study.folder import StudyFolder
from workscope.study.results import current_results
from workscope_dashboards.app import create_app
from workscope_dashboards.pages import PAGES
from workscope_reference.edition import load_edition

DETECTIVES = "/occupations/33-3021"
PATHS = [*(page.path for page in PAGES if page.shows_results), DETECTIVES]
IN_FIRST = {"in.department": MARKUP}


class Reader:
    def __init__(self, study):
        self.client = create_app(study).server.test_client()

    def page(self, path, query=()):
        """All that the server sends for a page."""
        response = self.client.post("/_dash-update-component", json=page_request(path, f"?{urlencode(query)}"))
        assert response.status_code == 200
        return json.dumps(response.json, ensure_ascii=False)

    def table(self, address, query=()):
        return pl.read_csv(io.BytesIO(self.client.get(f"/download{address}.csv?{urlencode(query)}").data))

    def everything(self, path, query=()):
        """A page, and every file that it offers."""
        page = self.page(path, query)
        files = [self.client.get(address) for address in re.findall(r'"href": "(/download/[^"]+)"', page)]
        assert all(file.status_code == 200 for file in files)
        return page + "".join(file.text for file in files)


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    return publish_evidence(tmp_path_factory.mktemp("awkward"), awkward_evidence())


@pytest.fixture(scope="module")
def reader(awkward):
    return Reader(awkward)


@pytest.mark.parametrize("path", PATHS)
def test_a_small_slice_or_month_is_never_named(reader, path):
    sent = reader.everything(path)
    assert DISCLAIMER in sent
    assert not re.search(f"{SMALL_DEPARTMENT}|Mar 2025|2025-03", sent)


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ({"in.department": SMALL_DEPARTMENT}, "Fewer than 5 users match"),
        ({"in.user_number": "0"}, "Fewer than 5 users match"),
        ({"from": "2025-03"}, "month is not one that can be shown"),
        ({"to": "2025-02-09"}, "month is not one that can be shown"),
    ],
)
def test_an_address_cannot_reach_a_small_slice(reader, query, message):
    assert message in reader.page("/", query)
    assert reader.client.get(f"/download/occupations/occupations.csv?{urlencode(query)}").status_code == 404


def test_a_hidden_value_is_answered_like_an_absent_one(reader):
    for path, key in (("/", "in.department"), ("/slices", "first")):
        hidden, absent = (reader.page(path, {key: value}) for value in (SMALL_DEPARTMENT, "Nowhere"))
        assert hidden.replace(SMALL_DEPARTMENT.replace(" ", "+"), "Nowhere") == absent


def test_one_user_s_activity_shows_in_the_whole_study_but_in_no_slice(reader):
    assert RARE in reader.table("/activities/activities")["iwa_id"]
    assert "10 or more" in reader.page("/activities")
    for path, query in (("/", IN_FIRST), ("/activities", IN_FIRST), ("/slices", {})):
        assert not re.search(f"Investigate crimes|{RARE}|10 or more", reader.everything(path, query))
    assert RARE in reader.table(f"{DETECTIVES}/contributions")["iwa_id"]
    assert RARE in reader.table(f"{DETECTIVES}/uncovered", IN_FIRST)["iwa_id"]
    assert "coverage_user" not in reader.table("/occupations/occupations", IN_FIRST).columns


def test_a_filter_scores_again_and_hiding_changes_no_score(reader):
    weights = load_edition("bundled").weights.filter(soc_code="33-3021")
    # Every conversation of the department is complete and in scope, so the score is the share of work covered.
    expected = weights.filter(pl.col("iwa_id").is_in([CODE, RARE]))["weight"].sum() / weights["weight"].sum()
    scores = [
        reader.table("/occupations/occupations", query).filter(soc_code="33-3021")["score"].item()
        for query in (IN_FIRST, IN_FIRST | {"to": "2025-01"})
    ]
    assert expected > 0
    assert scores == [pytest.approx(expected), 0]
    assert reader.table("/activities/activities", IN_FIRST)["share"].to_list() == [pytest.approx(24 / 30)]
    assert "do not compare these scores" in reader.page("/occupations", IN_FIRST)


def test_no_formula_fires_in_a_download(reader):
    assert reader.table("/slices/slices")["value"].to_list() == [MARKUP, f"'{FORMULA}"]


@pytest.mark.parametrize(
    ("query", "first"),
    [("sofware develper", "Software Developers"), ("15-1252.00", "Software Developers"), ("LAWYER", "Lawyers")],
)
def test_search_forgives(reader, query, first):
    assert reader.table("/occupations/occupations", {"q": query})["title"][0] == first


def test_nonsense_in_an_address_gets_a_page(reader):
    nonsense = ("q", "page.occupations", "sort.occupations", "groups", "side", "activity", "by", "threshold")
    for path in ("/occupations", "/activities", "/slices", "/trust"):
        assert '"answer"' in reader.page(path, dict.fromkeys(nonsense, "²(["))
    assert "no occupation with that code" in reader.page("/occupations/00-0000")
    assert "no page at this address" in reader.page("/elsewhere")
    assert reader.client.get("/download/trust/conversations.csv").status_code == 404


def test_the_minimum_follows_the_study_s_setting(awkward, tmp_path):
    study = StudyFolder.open(shutil.copytree(awkward.root, tmp_path / "study"))
    reader = Reader(study)
    assert SMALL_DEPARTMENT not in reader.page("/")
    study.with_settings({"privacy.minimum_users": 2})
    assert SMALL_DEPARTMENT in reader.page("/")


def test_a_study_with_nothing_to_show_says_why(study):
    reader = Reader(study)
    for path in PATHS:
        assert "workscope run FILE" in reader.page(path)
    pending = conversation(status="pending", completion=None, use=None)
    publish_evidence(study.root, evidence_of([pending], load_edition("bundled"), replicates=20))
    assert [path for path in PATHS if "No conversation is labelled" not in reader.page(path)] == [
        "/workforce",
        "/trust",
    ]
    publish_evidence(study.root, evidence_of([conversation()], load_edition("bundled"), replicates=20))
    assert "In 1 conversation, no occupation scores above 0." in reader.page("/")
    assert "workscope run --headcount FILE" in reader.page("/workforce")
    for path in PATHS:
        assert re.search('"(answer|empty whole)"', reader.page(path))


def test_workforce_and_validation_appear_once_given(demo_study, tmp_path):
    study = StudyFolder.open(shutil.copytree(demo_study, tmp_path / "study"))
    reader = Reader(study)
    assert "workscope annotate" in reader.page("/trust")

    matches = current_results(study).table("matches").filter(pl.col("conversation_id") < "demo-0060")
    matches.with_columns(annotator=pl.lit("Ada"), kind=pl.lit("human")).write_csv(tmp_path / "labels.csv")
    jobs = "department,soc_code,headcount\nSales,41-4012,900\nFinance,13-2011,20\nIdle,43-4051,8\nBoard,11-1011,2\n"
    (tmp_path / "jobs.csv").write_text(jobs)
    for command in (("validate", tmp_path / "labels.csv"), ("run", "--headcount", tmp_path / "jobs.csv")):
        assert workscope(*command, "--study", study.root).returncode == 0

    trust = reader.everything("/trust")
    assert "agrees with people at a kappa of 1.00 on user goals" in trust
    assert "No figure is corrected for the labeller's bias." in trust
    assert "Board" not in reader.everything("/workforce")
    users = dict(reader.table("/workforce/workforce").select("department", "active_users").rows())
    in_sales = current_results(study).table("conversations").filter(department="Sales")["user_number"].n_unique()
    assert (users["Sales"], users["Idle"]) == (in_sales, None)


def test_trust_shows_corrections_and_where_the_labeller_errs(tmp_path):
    study = scripted_study(tmp_path / "study", 120, unsure=0)
    rows = [[f"c{number:03d}", "ana", "human", "full"] for number in range(120)]
    labels = write_csv(tmp_path / "labels.csv", "conversation_id annotator kind completion", *rows)
    assert workscope("validate", labels, "--study", study.root).returncode == 0
    reader = Reader(study)
    # The labeller calls every third conversation a failure, and the person none.
    assert reader.table("/trust/bias-corrected").select("raw", "corrected").rows() == [pytest.approx((2 / 3, 1))]
    confusion = reader.table("/trust/confusion").filter(pl.col("ratings") > 0).sort("ratings")
    assert confusion.select("given", "labeller", "ratings").rows() == [("full", "none", 40), ("full", "full", 80)]
    assert reader.table("/trust/agreement-by-turns")["accuracy"].to_list() == [pytest.approx(2 / 3)]


def test_the_report_hides_what_the_dashboard_hides(awkward, tmp_path):
    assert workscope("report", "-o", tmp_path / "r.html", "--study", awkward.root).returncode == 0
    report = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert all(words in report for words in (FORMULA, DISCLAIMER, "O*NET", "<h2>Method</h2>"))
    assert not any(words in report for words in (SMALL_DEPARTMENT, "<img src=x", str(awkward.root)))


def test_the_commands_explain_a_mistake(study, tmp_path):
    mistakes = {
        "no results yet": ("report", "-o", tmp_path / "r.html"),
        "end its name with .html": ("report", "-o", tmp_path / "r.pdf"),
    }
    for words, command in mistakes.items():
        finished = workscope(*command, "--study", study.root)
        assert (finished.returncode, words in finished.stderr) == (2, True)
    assert "There is no study" in workscope("dashboard", "--study", tmp_path / "absent").stderr


def test_months_in_the_wrong_order_are_named(reader):
    assert "first month is after the last" in reader.page("/", {"from": "2025-02", "to": "2025-01"})
