"""Starting the real small model that ../shared provides."""

import os
import signal
import socket
import subprocess
import time
from contextlib import contextmanager, suppress

import httpx2
from filelock import FileLock

SECONDS_TO_INSTALL_AND_START = 600


@contextmanager
def serve_small_llm(shared, log):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command, server = ["bash", shared / "tools" / "serve_small_llm.sh", str(port)], None
    try:
        # Its first start installs it, which parallel test workers must not do at once.
        with FileLock(log.parents[2] / "small-llm.lock"), log.open("wb") as output:
            # Its threads would spin while they wait for each other, which is ruinous beside other tests.
            environment = {**os.environ, "OMP_WAIT_POLICY": "PASSIVE"}
            server = subprocess.Popen(command, env=environment, stdout=output, stderr=output, start_new_session=True)
            deadline = time.monotonic() + SECONDS_TO_INSTALL_AND_START
            while not _is_healthy(port):
                assert server.poll() is None and time.monotonic() < deadline, log.read_text(errors="replace")
                time.sleep(0.3)
        yield f"http://127.0.0.1:{port}/v1"
    finally:
        if server:
            with suppress(ProcessLookupError):
                os.killpg(server.pid, signal.SIGKILL)
            server.wait()


def _is_healthy(port):
    try:
        return httpx2.get(f"http://127.0.0.1:{port}/health", trust_env=False).status_code == 200
    except httpx2.TransportError:
        return False
