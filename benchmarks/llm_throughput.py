"""Calls a second and memory of the `llm` labeller, against a loopback server with 500 ms of latency.

    uv run benchmarks/llm_throughput.py

Each size runs in a process of its own, with a budget, 64 calls in flight and conversations of about 1,000 tokens.
"""

import multiprocessing
import resource
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from support.fake_openai import FakeOpenAI
from workscope.labelling.labeller import Message, Transcript
from workscope.labelling.single_call.labeller import open_labeller
from workscope.study.folder import StudyFolder
from workscope.study.run_options import RunOptions

LATENCY, IN_FLIGHT, SHARD = 0.5, 64, 2500
SIZES = (2500, 10_000)


def label(url, size):
    with tempfile.TemporaryDirectory() as folder:
        study = StudyFolder.open(Path(folder), create=True).with_settings({"llm.base_url": url})
        labeller, started, used = open_labeller(study, RunOptions(budget=100)), time.monotonic(), time.process_time()
        labelled = 0
        for start in range(0, size, SHARD):
            shard = (
                Transcript(str(n), [Message("user", f"Task {n}. " + "Please revise this. " * 250)], f"{n:032x}")
                for n in range(start, start + SHARD)
            )
            labelled += sum(label.status == "labelled" for label in labeller.label(list(shard)))
        assert labelled == size
        seconds, used = time.monotonic() - started, time.process_time() - used
    return size / seconds, used / size, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def main():
    peaks = []
    for size in SIZES:
        with (
            FakeOpenAI(latency=LATENCY, keep_requests=False) as server,
            multiprocessing.get_context("spawn").Pool(1) as pool,
        ):
            rate, processor_seconds, peak = pool.apply(label, (server.url, size))
        peaks.append(peak)
        print(
            f"{size:,} conversations: {rate:.1f} calls a second, {rate * LATENCY / IN_FLIGHT:.1%} of the ideal; "
            f"{server.most_in_flight} in flight at most; {processor_seconds * 1000:.1f} ms of processor a call"
        )
    print(f"Peak memory for {SIZES[1] // SIZES[0]} times the input: {peaks[1] / peaks[0]:.2f} times")


if __name__ == "__main__":
    main()
