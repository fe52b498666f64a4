"""Reading, redacting and storing JSON Lines: time against a bare `json.loads` pass, and peak memory against size.

    python benchmarks/reading.py [CONVERSATIONS.jsonl ...] [--megabytes 100 1000]

The input is made of the given conversations (by default the demo's), repeated with their own ids, users, times and
wording. Each size is measured in a new process, over three rounds, since a shared machine's speed drifts.
"""

import argparse
import json
import random
import resource
import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime, timedelta
from importlib.resources import files
from itertools import count
from pathlib import Path

import numpy as np

ROUNDS = 3


def write_input(path: Path, conversations: list[list[dict[str, str]]], megabytes: int) -> None:
    draw, start = random.Random(0), datetime(2025, 1, 1, tzinfo=UTC)
    with path.open("w", encoding="utf-8") as file:
        for number in count():
            record = {
                "id": f"c{number}",
                "user_id": f"u{draw.randrange(5000)}",
                "timestamp": (start + timedelta(seconds=30 * number)).isoformat(),
                "department": f"Department {number % 12}",
                "messages": [
                    {"role": message["role"], "content": f"{message['content']} ({number:x})"}
                    for message in draw.choice(conversations)
                ],
            }
            file.write(json.dumps(record, ensure_ascii=False) + "\n")
            if number % 100 == 0 and file.tell() >= megabytes * 10**6:
                return


def clocks() -> np.ndarray:
    """Elapsed time, and processor time over all threads, which other load on the machine disturbs less."""
    return np.array([time.perf_counter(), time.process_time()])


def bare_pass(path: Path) -> np.ndarray:
    start = clocks()
    with path.open(encoding="utf-8") as file:
        for line in file:
            json.loads(line)
    return clocks() - start


def measure(path: Path) -> dict[str, float]:
    from workscope.conversations.intake import take_in
    from workscope.study.folder import StudyFolder
    from workscope.study.run_options import RunOptions

    bare, ours, peaks = [], [], []
    for number in range(ROUNDS):
        study = StudyFolder.open(path.with_name(f"study-{number}"), create=True)
        bare.append(bare_pass(path))
        start = clocks()
        (record,) = take_in(study, RunOptions(inputs=(str(path),)))
        ours.append(clocks() - start)
        if record.added != record.records:
            raise SystemExit(f"Only {record.added} of {record.records} conversations were stored.")
        peaks.append(
            resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (10**6 if sys.platform == "darwin" else 10**3)
        )
    elapsed, processor = np.sum(ours, axis=0) / np.sum(bare, axis=0)
    return {"conversations": record.added, "elapsed": elapsed, "processor": processor, "peak": peaks[0]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("conversations", nargs="*", type=Path, default=[files("workscope") / "demo/sample.jsonl"])
    parser.add_argument("--megabytes", nargs="+", type=int, default=[100, 1000])
    parser.add_argument("--measure", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.measure:
        print(json.dumps(measure(arguments.measure)))
        return
    lines = [line for path in arguments.conversations for line in path.read_bytes().splitlines()]
    peaks = []
    for megabytes in arguments.megabytes:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "input.jsonl")
            write_input(path, [json.loads(line)["messages"] for line in lines], megabytes)
            figures = json.loads(subprocess.check_output([sys.executable, __file__, "--measure", path]))
        peaks.append(figures["peak"])
        print(
            f"{megabytes} MB, {figures['conversations']:,} conversations: {figures['elapsed']:.1f} times json.loads "
            f"({figures['processor']:.1f} in processor time; target 10); peak {figures['peak']:.0f} MB"
        )
    if len(peaks) > 1:
        print(f"Peak memory, largest input over smallest: {peaks[-1] / peaks[0]:.2f} (target 1.5)")


if __name__ == "__main__":
    main()
