"""Asking the dashboard for pages without a browser, and running its command."""

import re
import subprocess
from contextlib import contextmanager

from support.commands import start_workscope

OUTPUTS = [*((part, "children") for part in ("masthead", "lead", "sections", "credits")), ("finder", "hidden")]


def page_request(path, search=""):
    """What a browser posts to /_dash-update-component."""
    inputs = [("url", "pathname", path), ("url", "search", search), ("version", "data", "")]
    return {
        "output": ".." + "...".join(f"{name}.{prop}" for name, prop in OUTPUTS) + "..",
        "outputs": [{"id": name, "property": prop} for name, prop in OUTPUTS],
        "inputs": [{"id": name, "property": prop, "value": value} for name, prop, value in inputs],
        "changedPropIds": ["url.search"],
    }


@contextmanager
def dashboard_process(*arguments):
    """Run a command that serves, on a free port. Yields its address and its process."""
    with start_workscope(*arguments, "--port", 0, stderr=subprocess.PIPE) as process:
        try:
            addresses = (found[0] for line in process.stderr if (found := re.search(r"http://127[.\d]+:\d+", line)))
            yield next(addresses), process
        finally:
            process.terminate()
