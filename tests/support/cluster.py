"""Real Redis and PostgreSQL on loopback, each with a password and a temporary folder."""

import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from support.refreshing import free_port, is_listening, wait_for


def postgres_programs():
    found = [*sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), reverse=True), shutil.which("initdb")]
    return Path(found[0]).resolve().parent if found[0] else None


@contextmanager
def redis_server(password):
    port = free_port()
    with tempfile.TemporaryDirectory() as folder:
        options = ["--bind", "127.0.0.1", "--port", str(port), "--requirepass", password, "--save", ""]
        with _serving(["redis-server", *options], cwd=folder):
            wait_for(lambda: is_listening(port))
            yield f"redis://:{password}@127.0.0.1:{port}/0"


@contextmanager
def postgres_server(password):
    programs, port = postgres_programs(), free_port()
    with tempfile.TemporaryDirectory() as folder:
        options = {"cwd": folder}
        Path(folder, "password").write_text(password)
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            options |= {"user": "postgres", "group": "postgres"}
            for path in (folder, Path(folder, "password")):
                shutil.chown(path, "postgres")
        setup = ["-D", "data", "-U", "workscope", "-A", "scram-sha-256", "--pwfile", "password", "-N", "-E", "UTF8"]
        subprocess.run([programs / "initdb", *setup], check=True, capture_output=True, **options)
        address = ["-h", "127.0.0.1", "-p", str(port)]
        with _serving([programs / "postgres", "-D", "data", "-F", "-k", "", *address], **options):
            wait_for(lambda: subprocess.run([programs / "pg_isready", "-q", *address]).returncode == 0)
            yield f"postgresql://workscope:{password}@127.0.0.1:{port}/postgres"


def postgres_dump(url):
    return subprocess.run([postgres_programs() / "pg_dump", url], check=True, capture_output=True, text=True).stdout


@contextmanager
def _serving(command, **options):
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **options) as process:
        try:
            yield
        finally:
            process.send_signal(signal.SIGINT)
