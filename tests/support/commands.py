"""Running `workscope` as a user does."""

import contextlib
import io
import os
import subprocess
import sys
from unittest import mock

from workscope.cli.main import main

COMMAND = [sys.executable, "-m", "workscope"]


def workscope(*arguments, env=None):
    """Run in this process, which spares the seconds that imports take."""
    argv = ["workscope", *map(str, arguments)]
    stdout, stderr = (io.TextIOWrapper(io.BytesIO(), encoding="utf-8", write_through=True) for _ in range(2))
    status = 0
    with (
        mock.patch.object(sys, "argv", argv),
        mock.patch.dict(os.environ, {name: str(value) for name, value in (env or {}).items()}),
        contextlib.redirect_stdout(stdout),
        contextlib.redirect_stderr(stderr),
    ):
        try:
            main()
        except SystemExit as exit:
            status = exit.code or 0
    return subprocess.CompletedProcess(argv, status, *(out.buffer.getvalue().decode() for out in (stdout, stderr)))


def start_workscope(*arguments, env=None, **options):
    """Start a process of its own, for tests that signal it or leave it serving."""
    environment = {**os.environ, **{name: str(value) for name, value in (env or {}).items()}}
    return subprocess.Popen([*COMMAND, *map(str, arguments)], env=environment, text=True, **options)
