import pytest

from support.browser import chromium, find_chromium, watch


# Not for the whole session: while Playwright runs, its event loop keeps other tests from starting theirs.
@pytest.fixture(scope="module")
def browser():
    if not find_chromium():
        pytest.skip("needs Chromium or Chrome on PATH")
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    """A laptop's window. The test fails on a console error, a dialog, or a request that leaves the machine."""
    context = browser.new_context(viewport={"width": 1280, "height": 800})
    context.set_default_timeout(60_000)
    page = context.new_page()
    problems = watch(page)
    yield page
    context.close()
    assert problems == []
