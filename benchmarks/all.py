"""Every figure of docs/performance.md, with the hardware. Needs ../shared, and about 25 minutes of a quiet machine."""

import os
import platform
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil

HERE = Path(__file__).resolve().parent
BENCHMARKS = ("reading", "embedded", "llm_throughput", "intervals", "dashboard", "scaling")


def processor():
    lines = Path("/proc/cpuinfo").read_text().splitlines() if Path("/proc/cpuinfo").exists() else []
    return next((line.partition(": ")[2] for line in lines if line.startswith("model name")), platform.processor())


def main():
    memory = psutil.virtual_memory().total / 2**30
    software = f"{platform.system()}, Python {platform.python_version()}"
    print(f"{processor()}, {os.cpu_count()} cores, {memory:.0f} GB, {software}")
    with tempfile.TemporaryDirectory() as cache:
        environment = {**os.environ, "WORKSCOPE_CACHE": cache}
        install = ["-m", "workscope", "reference", "install", "--from", HERE.parents[1] / "shared/reference"]
        subprocess.run([sys.executable, *install], env=environment, check=True, capture_output=True)
        for name in BENCHMARKS:
            print(f"\n## {name}", flush=True)
            subprocess.run([sys.executable, HERE / f"{name}.py"], env=environment, check=True)


if __name__ == "__main__":
    main()
