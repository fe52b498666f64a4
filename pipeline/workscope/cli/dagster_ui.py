"""`workscope dagster`."""

import os
import signal
import sys
from typing import Annotated

import typer

from workscope.cli.options import DEFAULT_STUDY, StudyOption
from workscope.progress import notice


def dagster(
    study: StudyOption = DEFAULT_STUDY,
    port: Annotated[int, typer.Option(min=1, max=65535, metavar="P", help="The UI's port, on loopback.")] = 3000,
) -> None:
    """Open the Dagster UI, and run the daemon that watches the inbox and the schedule."""
    from workscope.orchestration.instance import dagster_home
    from workscope.study.folder import StudyFolder

    folder = StudyFolder.open(study, create=True)
    environment = {**os.environ, "WORKSCOPE_STUDY": str(folder.root), "DAGSTER_HOME": str(dagster_home(folder))}
    command = [sys.executable, "-m", "dagster", "dev", "--module-name", "workscope.orchestration.definitions"]
    notice(f"Starting Dagster at http://127.0.0.1:{port}. Ctrl-C stops it.")
    # A shell starts background jobs with SIGINT ignored, and Dagster then ignores SIGTERM too.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    os.execve(sys.executable, [*command, "--host", "127.0.0.1", "--port", str(port)], environment)
