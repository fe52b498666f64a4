"""The `workscope` command, and how its errors become exit statuses."""

import errno
import os
import sys

import typer

from workscope.cli import batch, probe, reference
from workscope.cli.annotate import annotate
from workscope.cli.dagster_ui import dagster, worker
from workscope.cli.dashboard import dashboard, report
from workscope.cli.estimate import estimate
from workscope.cli.export import export
from workscope.cli.forget import forget
from workscope.cli.reproduce import reproduce
from workscope.cli.run import demo, run
from workscope.cli.validate import validate
from workscope.errors import StoppedEarly, UserError
from workscope.progress import notice
from workscope_reference.errors import ReferenceDataError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
app.command()(demo)
app.command()(run)
app.command()(estimate)
app.command()(dashboard)
app.command()(report)
app.command()(export)
app.command()(validate)
app.command()(annotate)
app.command()(forget)
app.command()(dagster)
app.command()(worker)
app.command()(reproduce)
app.add_typer(batch.app, name="batch")
app.add_typer(probe.app, name="probe")
app.add_typer(reference.app, name="reference")


@app.callback()
def workscope() -> None:
    """Which work is AI being used for, how well, and how sure are we? Start with `workscope demo`."""


def main() -> None:
    try:
        app()
    except (UserError, ReferenceDataError) as error:
        notice(f"Error: {error}")
        sys.exit(2)
    except StoppedEarly as error:
        notice(f"Stopped early: {error}")
        sys.exit(3)
    except SystemExit as ending:
        if ending.code != 130:  # What Typer makes of Ctrl-C.
            raise
        notice("Stopped early: interrupted. Finished work is kept; run the command again to go on.")
        sys.exit(3)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            notice("Stopped early: the disk is full. Free some space and run again; finished work is kept.")
            sys.exit(3)
        notice(f"Error: {error.strerror or error}" + (f": {error.filename}" if error.filename else ""))
        sys.exit(2)
