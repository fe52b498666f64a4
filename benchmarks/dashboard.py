"""The dashboard on a simulated study of a million conversations: one reader's filters, then ten readers at once.

Needs the official edition (`workscope reference install`), whose published metrics the study is drawn from.
"""

import itertools
import json
import statistics
import sys
import tempfile
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from support.dashboard import dashboard_process, page_request
from support.published import DEPARTMENTS, publish_evidence, with_slices
from support.simulation import published_truth, simulate
from workscope_reference.edition import load_edition

CONVERSATIONS, MATCHES_A_SIDE, READERS, PAGES_A_READER = 1_000_000, 2, 10, 5
PATHS = ("/", "/occupations", "/occupations/15-1252", "/activities", "/wages", "/slices")


def seconds(address, path, search=""):
    """Until the page has arrived from the server. Drawing it in a browser is not included."""
    body = json.dumps(page_request(path, search)).encode()
    request = urllib.request.Request(f"{address}/_dash-update-component", body, {"Content-Type": "application/json"})
    start = time.perf_counter()
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
        if b'"answer"' not in response.read():
            raise RuntimeError(f"{path}{search} gave no answer")
    return time.perf_counter() - start


def measure(address):
    print(f"first page, with reading the study: {seconds(address, '/'):.1f} s")
    for path in PATHS:
        seconds(address, path, "?use=work")  # Imports and other work that happens once.
    # No filter repeats, so none is answered from memory.
    narrow = (f"?in.department={name}&from=2025-{month:02d}" for month in range(1, 13) for name in DEPARTMENTS)
    wide = (f"?from=2025-{a:02d}&to=2025-{b:02d}" for a, b in itertools.product((1, 2, 3, 4), (12, 11, 10, 9, 8)))
    print("page                   no filter   one department   most months   department / no filter")
    for path in PATHS:
        plain, one, most = (
            statistics.median(seconds(address, path, next(searches)) for _ in range(3))
            for searches in (itertools.repeat(""), narrow, wide)
        )
        print(f"{path:<22} {plain:7.2f} s {one:14.2f} s {most:11.2f} s {one / plain:18.1f}")

    visits = list(zip(itertools.cycle(PATHS), itertools.islice(narrow, READERS * PAGES_A_READER)))
    with ThreadPoolExecutor(READERS) as pool:
        futures = [pool.submit(seconds, address, *visit) for visit in visits]
    waits = [future.result() for future in futures if not future.exception()]
    print(
        f"{READERS} readers, {len(visits)} new filters: {len(visits) - len(waits)} errors, "
        f"median {statistics.median(waits):.1f} s, slowest {max(waits):.1f} s"
    )


def main():
    truth = published_truth(load_edition("official"))
    with tempfile.TemporaryDirectory() as folder:
        publish_evidence(Path(folder), with_slices(simulate(truth, CONVERSATIONS, 0, MATCHES_A_SIDE)))
        with dashboard_process("dashboard", "--study", folder) as (address, process):
            measure(address)
            print(f"server's memory afterwards: {psutil.Process(process.pid).memory_info().rss / 1e9:.1f} GB")


if __name__ == "__main__":
    main()
