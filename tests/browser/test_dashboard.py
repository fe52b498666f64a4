"""The dashboard and the report in Chromium. The `page` fixture fails a test on any console error."""

import shutil
from contextlib import contextmanager
from importlib.resources import files

import polars as pl
from playwright.sync_api import expect

from support.browser import served
from support.commands import start_workscope, workscope
from support.dashboard import dashboard_process
from support.published import FORMULA, MARKUP, awkward_evidence, publish_evidence
from workscope.study.folder import StudyFolder
from workscope.study.results import current_results
from workscope_dashboards.app import create_app
from workscope_dashboards.pages import PAGES

expect.set_options(timeout=60_000)


@contextmanager
def dashboard(root):
    app = create_app(StudyFolder.open(root))
    with served(app.server, app.csp_hashes()) as address:
        yield address


def wait_for_charts(page):
    expect(page.locator(".chart:not(:has(.svg-container))")).to_have_count(0)


def choose(page, menu, option):
    page.get_by_role("group", name=menu, exact=True).locator("button").first.click()
    page.get_by_role("option", name=option, exact=True).click()


def visit_every_page(page, address):
    """Returns each page's answer, or its reason for having none."""
    page.goto(address)
    answers = {}

    def read(name):
        wait_for_charts(page)
        answers[name] = page.locator(".answer, .empty.whole").inner_text()
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), name

    for one in PAGES:
        page.locator("nav").get_by_role("link", name=one.label).click()
        expect(page.locator("h1")).to_have_text(one.question)
        read(one.path)
        if one.path == "/occupations":
            page.locator(".table-occupations td a").first.click()
            expect(page.locator("h1")).to_contain_text("·")
            read("top occupation")
    return answers


def test_every_page_of_the_demo_on_a_phone(page, demo_study, tmp_path):
    root = shutil.copytree(demo_study, tmp_path / "demo")
    page.set_viewport_size({"width": 390, "height": 800})
    with dashboard_process("demo", "--study", root) as (address, _):
        answers = visit_every_page(page, address)
        page.goto(address)
        expect(page.locator(".caveats")).to_contain_text("Synthetic data")
        page.goto("about:blank")
    top = current_results(StudyFolder.open(root)).table("occupations")["title"][0]
    assert top in answers["/"]
    assert answers["top occupation"].startswith(f"{top} rank 1 of")


def test_every_page_of_the_reproduction(page, official_cache, tmp_path):
    assert start_workscope("reproduce", "--study", tmp_path, env={"WORKSCOPE_CACHE": official_cache}).wait() == 0
    with dashboard(tmp_path) as address:
        answers = visit_every_page(page, address)
        page.goto("about:blank")
    assert answers["top occupation"] == "Interpreters and Translators rank 1 of 785, with a score of 0.492."
    assert "0.13" in answers["/wages"]


def test_every_page_of_three_conversations_which_appear_without_a_restart(page, study, tmp_path):
    sample = (files("workscope.demo") / "sample.jsonl").read_text(encoding="utf-8").splitlines()
    (tmp_path / "three.jsonl").write_text("\n".join(sample[:3]), encoding="utf-8")
    with dashboard(study.root) as address:
        page.goto(address)
        expect(page.locator(".empty")).to_contain_text("workscope run FILE")
        assert start_workscope("run", tmp_path / "three.jsonl", "--study", study.root).wait() == 0
        expect(page.locator(".answer")).to_contain_text("In 3 conversations")
        answers = visit_every_page(page, address)
        page.goto("about:blank")
    assert "No two months or slices have 5 users" in answers["/slices"]


def test_filter_search_follow_a_link_reload_and_download(page, demo_study):
    sales = (
        current_results(StudyFolder.open(demo_study))
        .table("conversations")
        .filter(department="Sales", status="labelled")
    )
    with dashboard(demo_study) as address:
        page.goto(f"{address}/occupations")
        choose(page, "Department", "Sales")
        expect(page.locator(".size")).to_contain_text(f"{sales.height} conversations")
        page.locator("#search").press_sequentially("sofware dev", delay=150)
        expect(page).to_have_url(f"{address}/occupations?in.department=Sales&q=sofware+dev")
        expect(page.locator(".table-occupations tbody tr")).to_have_count(1)
        with page.expect_download() as table:
            page.locator(".table-occupations").get_by_role("link", name="CSV").click()
        (row,) = pl.read_csv(table.value.path()).to_dicts()

        page.locator(".table-occupations").get_by_role("link", name="Software Developers").click()
        expect(page).to_have_url(f"{address}/occupations/15-1252?in.department=Sales")
        page.reload()
        expect(page.locator(".answer")).to_contain_text(f"with a score of {row['score']:.3f}")
        expect(page.get_by_role("group", name="Department")).to_contain_text("Sales")
        page.go_back()
        expect(page.locator("#search")).to_have_value("sofware dev")
        page.get_by_role("link", name="Clear filters").click()
        expect(page.locator(".size")).to_have_count(0)

        page.locator("nav").get_by_role("link", name="Trust").click()
        page.get_by_role("slider").press("End")
        expect(page.locator(".table-threshold")).to_contain_text("The ranking at 1%")
        wait_for_charts(page)
        with page.expect_download() as image:
            page.get_by_role("button", name="PNG").first.click()
        assert image.value.path().read_bytes().startswith(b"\x89PNG")
        expect(page.locator(".modebar-btn")).to_have_count(0)
        page.goto("about:blank")


def test_users_text_stays_text_in_pages_hovers_and_the_report(page, tmp_path):
    study = publish_evidence(tmp_path / "study", awkward_evidence()).with_settings({"title": MARKUP})
    markup = page.locator("img, .chart a, a[href='/x']")
    with dashboard(study.root) as address:
        page.goto(f"{address}/slices")
        expect(page.locator(".answer")).to_contain_text(MARKUP)
        wait_for_charts(page)
        page.locator(".chart .scatterlayer .point").first.hover(force=True)
        expect(page.locator(".hovertext")).to_contain_text(MARKUP)
        expect(markup).to_have_count(0)
        choose(page, "Department", FORMULA)
        expect(page.locator(".size")).to_contain_text("24 conversations")
        page.goto("about:blank")

    assert workscope("report", "-o", tmp_path / "report.html", "--study", study.root).returncode == 0
    page.context.set_offline(True)
    page.goto((tmp_path / "report.html").as_uri())
    expect(page.locator("h1")).to_have_text(MARKUP)
    wait_for_charts(page)
    assert page.locator(".chart").count() > 5
    expect(markup).to_have_count(0)
