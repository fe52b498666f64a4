from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

from support.annotated import EDIT, MARKUP, PROGRAM, REASON, scripted_study
from support.browser import served
from workscope.validation.desk import Desk
from workscope.validation.store import read_part
from workscope_dashboards.annotation.app import create_app

PATIENT = {"timeout": 30_000}


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    with ThreadPoolExecutor() as pool:  # Playwright's event loop has this thread, and Dagster wants one of its own.
        return Desk.open(pool.submit(scripted_study, tmp_path_factory.mktemp("annotation") / "study", 6, 1).result())


@pytest.fixture
def annotating(desk, page):
    with served(create_app(desk)) as address:
        page.goto(address)
        expect(page.locator("#name")).to_be_focused(**PATIENT)
        page.keyboard.type("Ana\n")
        expect(page.locator("#user input")).to_be_focused(**PATIENT)
        yield page


def test_a_conversation_is_labelled_by_keyboard_and_each_step_is_saved(desk, annotating):
    page, first = annotating, annotating.locator("#conversation").inner_text()
    expect(page.locator("article").first).to_contain_text(MARKUP)
    expect(page.locator(".chosen li")).to_have_count(0)
    expect(page.locator("#doubt")).to_be_hidden()

    page.keyboard.type("editing text\n4")
    expect(page.locator("#saved")).to_have_text("Saved", **PATIENT)
    page.reload()
    expect(page.locator("#user .chosen")).to_contain_text("significant", **PATIENT)
    expect(page.locator("#ai input")).to_be_focused()

    page.keyboard.press("ArrowDown")
    page.keyboard.type("\n21\n")
    expect(page.locator("#who")).to_have_text("Ana: 1 done", **PATIENT)
    expect(page.locator("#conversation")).not_to_have_text(first)
    stored = read_part(desk.study, "answers").filter(state="done")
    assert stored.select("conversation_id", "user", "ai", "completion", "use").rows() == [
        (first, [{"iwa_id": EDIT, "scope": 4}], [], "partial", "work")
    ]

    page.keyboard.press("Alt+p")
    expect(page.locator("#conversation")).to_have_text(first, **PATIENT)


def test_the_review_queue_shows_the_reason_and_the_cited_turn_and_stores_a_correction(desk, annotating):
    page = annotating
    page.get_by_role("button", name="Needs review").click()
    expect(page.locator("#reason")).to_have_text(REASON, **PATIENT)
    expect(page.locator("article.cited")).to_contain_text("Reply 6")

    page.locator("#ai").get_by_role("button", name="Remove").click()
    page.keyboard.type(f"{PROGRAM}\n5")
    page.get_by_role("button", name="Finish").click()
    expect(page.locator("#finished")).to_be_visible(**PATIENT)
    assert read_part(desk.study, "corrections").select("state", "user", "ai").rows() == [
        ("done", [{"iwa_id": EDIT, "scope": 3}], [{"iwa_id": PROGRAM, "scope": 5}])
    ]
