"""Headless Chromium, and the production server on a free loopback port."""

import shutil
import threading
from contextlib import contextmanager

from playwright.sync_api import sync_playwright
from waitress import wasyncore

from workscope_dashboards.serving import LOOPBACK, open_server, protect

BROWSERS = ("chromium", "chromium-browser", "google-chrome", "chrome")
QUIET_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


def find_chromium():
    return next(filter(None, map(shutil.which, BROWSERS)), None)


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium(), args=QUIET_FLAGS)
        yield browser
        browser.close()


@contextmanager
def served(app, script_hashes=()):
    """Yield the address of a Flask app, protected and served as in production."""
    protect(app, LOOPBACK, script_hashes)
    server = open_server(app, LOOPBACK, 0)
    thread = threading.Thread(target=server.run, daemon=True)
    thread.start()
    try:
        yield f"http://{LOOPBACK}:{server.effective_port}"
    finally:
        server.task_dispatcher.shutdown()
        server.trigger.pull_trigger(lambda: wasyncore.close_all(server._map))
        thread.join(5)


def watch(page):
    """A list that gathers the page's console errors, dialogs, and requests for anything but loopback."""
    problems = []
    local = (f"http://{LOOPBACK}:", "data:", "blob:", "file:")
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
    page.on("pageerror", lambda error: problems.append(str(error)))
    page.on("dialog", lambda dialog: (problems.append(f"dialog: {dialog.message}"), dialog.dismiss()))
    page.on("request", lambda request: request.url.startswith(local) or problems.append(f"request: {request.url}"))
    return problems
