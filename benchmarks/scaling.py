"""`workscope run` end to end at several sizes: time, peak memory, and the cost of adding 1% to the largest study.

    python benchmarks/scaling.py [20000 200000]

The conversations are short and generated, and the `llm` labeller calls a loopback endpoint that answers at once, so
the figures are Workscope's own. Each run is a new process. The endpoint runs in this one, and takes a share of the
machine's cores.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

import dagster as dg

from workscope.study.folder import StudyFolder
from workscope.study.results import require_results

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from support.fake_openai import FakeOpenAI, default_answer

WORDS = [
    "budget",
    "report",
    "contract",
    "invoice",
    "schedule",
    "query",
    "chart",
    "policy",
    "summary",
    "roadmap",
    "forecast",
    "survey",
]
STAGES = {"stored_conversations": "reading", "labels.plan_shards": "planning", "labels.label_one_shard": "labelling"}
ANSWERS = 2000


@dataclass
class Measured:
    seconds: float
    cpu_seconds: float
    megabytes: float
    stages: Counter


def write_input(path: Path, numbers: range) -> Path:
    draw, start = random.Random(numbers.start), datetime(2025, 1, 1, tzinfo=UTC)
    with path.open("w", encoding="utf-8") as file:
        for number in numbers:
            turns = {"user": f"Help me with item {number:x}: ", "assistant": "Here is a draft: "}
            record = {
                "id": f"c{number}",
                "user_id": f"u{draw.randrange(5000)}",
                "timestamp": (start + timedelta(minutes=draw.randrange(525_600))).isoformat(),
                "department": f"Department {number % 12}",
                "feedback": draw.choice(["up", "down", *[None] * 8]),
                "messages": [
                    {"role": role, "content": opening + " ".join(draw.choices(WORDS, k=15))}
                    for role, opening in turns.items()
                ],
            }
            file.write(json.dumps(record) + "\n")
    return path


def cheap_answers():
    """Making up each answer would cost the endpoint more than Workscope spends on it."""
    made, draw = [], random.Random(0)

    def respond(body):
        if len(made) < ANSWERS:
            made.append(json.dumps(default_answer(body)))
        return draw.choice(made)

    return respond


def measure_run(root: Path, numbers: range, server: FakeOpenAI) -> Measured:
    path, calls = write_input(root.with_name(f"{root.name}-{numbers.start}.jsonl"), numbers), server.calls
    command = [sys.executable, "-m", "workscope", "run", path, "--study", root, "--labeller", "llm"]
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("WORKSCOPE_", "OPENAI_"))}
    start = time.perf_counter()
    process = subprocess.Popen([*command, "--base-url", server.url], stdout=subprocess.DEVNULL, env=environment)
    _, status, usage = os.wait4(process.pid, 0)
    seconds, process.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(status)
    study = StudyFolder.open(root)
    manifest = require_results(study).manifest
    if process.returncode or (manifest.statuses, server.calls - calls) != ({"labelled": numbers.stop}, len(numbers)):
        sys.exit(f"The run went wrong: status {process.returncode}, {manifest.statuses}, {server.calls - calls} calls.")
    stages: Counter = Counter()
    with dg.DagsterInstance.from_config(str(study.dagster_home)) as instance:
        for step in instance.get_run_step_stats(manifest.run.run_id):
            stages[STAGES.get(step.step_key.partition("[")[0], "scoring")] += step.end_time - step.start_time
    stages["start-up"] = seconds - stages.total()
    megabytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    return Measured(seconds, usage.ru_utime + usage.ru_stime, megabytes, stages)


def show(title: str, run: Measured) -> None:
    stages = ", ".join(f"{name} {seconds:.1f}" for name, seconds in run.stages.items())
    print(
        f"{title}: {run.seconds:.1f} s ({stages}), {run.cpu_seconds:.1f} s of CPU, peak {run.megabytes:,.0f} MB",
        flush=True,
    )


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sizes", nargs="*", type=int, default=[20_000, 200_000])
    sizes = sorted(set(parser.parse_args(arguments).sizes))
    if len(sizes) < 2 or sizes[0] < 100:
        parser.error("give two or more sizes of at least 100")
    with tempfile.TemporaryDirectory() as folder, FakeOpenAI(cheap_answers(), keep_requests=False) as server:
        runs = []
        for size in sizes:
            root = Path(folder, str(size))
            runs.append(measure_run(root, range(size), server))
            show(f"{size:,} conversations", runs[-1])
        parts = {name: f"store/{name}" for name in ("text", "rows", "labels", "llm")} | {"results": "results/0*"}
        disk = {name: sum(path.stat().st_size for path in root.glob(f"{part}/**/*")) for name, part in parts.items()}
        added = measure_run(root, range(size, size + size // 100), server)
        show(f"{size // 100:,} more", added)
    small, large, more = runs[0], runs[-1], sizes[-1] - sizes[0]
    print(
        f"{sizes[-1] / sizes[0]:g} times the conversations: {large.seconds / small.seconds:.2f} times the time, "
        f"{large.megabytes / small.megabytes:.2f} times the peak memory"
    )
    print(f"Adding 1%: {added.seconds / large.seconds:.1%} of the first run's time")
    each = ", ".join(
        f"{name} {(large.stages[name] - small.stages[name]) / more * 1e6:,.0f}"
        for name in (*STAGES.values(), "scoring")
    )
    cpu = (large.cpu_seconds - small.cpu_seconds) / more * 1e6
    print(f"Each further conversation, in microseconds: {each}; CPU in all {cpu:,.0f}")
    print(
        f"Each further conversation, in bytes of peak memory: {(large.megabytes - small.megabytes) / more * 1e6:,.0f}"
    )
    print("Each conversation, in bytes on disk: " + ", ".join(f"{name} {n / size:,.0f}" for name, n in disk.items()))


if __name__ == "__main__":
    main()
