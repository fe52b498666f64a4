"""`workscope dagster` and `workscope worker`."""

import os
import signal
import socket
import sys
from typing import Annotated

import typer

from workscope.cli.options import DEFAULT_STUDY, StudyOption
from workscope.errors import UserError
from workscope.progress import notice

LOOPBACK = "127.0.0.1"


def dagster(
    study: StudyOption = DEFAULT_STUDY,
    port: Annotated[int, typer.Option(min=1, max=65535, metavar="P", help="The UI's port, on loopback.")] = 3000,
) -> None:
    """Open the Dagster UI, and run the daemon that watches the inbox and the schedule."""
    from workscope.study.folder import StudyFolder

    try:
        socket.create_server((LOOPBACK, port)).close()
    except OSError:
        raise UserError(f"Port {port} is not free. Choose another with --port.") from None
    folder = StudyFolder.open(study, create=True)

    from workscope.orchestration.cluster.addresses import check_servers
    from workscope.orchestration.instance import dagster_home
    from workscope.orchestration.resources import environment_budget

    environment_budget()
    check_servers()
    home, refresh = dagster_home(folder), folder.settings.refresh
    when = f', and at "{refresh.schedule}" ({refresh.time_zone})' if refresh.schedule else ""
    notice(f"Starting Dagster at http://{LOOPBACK}:{port}. Ctrl-C stops it.")
    notice(f"It refreshes the study when a file lands in {folder.inbox}{when}.")
    environment = {**os.environ, "WORKSCOPE_STUDY": str(folder.root), "DAGSTER_HOME": str(home)}
    quiet = "-Wignore:Function `dev_command`"  # Its advice, `dg dev`, is for projects made with dg.
    command = [sys.executable, quiet, "-m", "dagster", "dev", "--module-name", "workscope.orchestration.definitions"]
    # A shell starts background jobs with SIGINT ignored, and Dagster then ignores SIGTERM too.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    os.execve(sys.executable, [*command, "--host", LOOPBACK, "--port", str(port)], environment)


def worker(study: StudyOption = DEFAULT_STUDY) -> None:
    """Label this study's shards for runs on other machines. Needs WORKSCOPE_REDIS_URL and WORKSCOPE_POSTGRES_URL."""
    from workscope.orchestration.cluster import addresses
    from workscope.study.folder import StudyFolder

    broker = addresses.cluster_broker()
    if broker is None:
        raise UserError(
            f"A worker needs {addresses.REDIS_VARIABLE} and {addresses.POSTGRES_VARIABLE}, as docs/cluster.md shows."
        )
    root = StudyFolder.open(study).root
    addresses.check_servers()

    from workscope.orchestration.cluster.worker import serve_shards

    serve_shards(root, broker)
