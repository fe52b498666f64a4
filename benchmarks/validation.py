"""The embedded labeller against public labels, and corrected intervals against a known truth.

    python benchmarks/validation.py [labels] [simulation] [--data DIR] [--trials N]

The simulation needs the official reference edition.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

import polars as pl

from workscope_reference.edition import load_edition

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "tests"))

from support.biased_labeller import corrected_coverage  # noqa: E402
from support.commands import workscope  # noqa: E402

CORPORA = {"tulu": "people", "oasst": "people", "wildchat": "a model"}
COLUMNS = ["target", "level", "annotator", "against", "n", "kappa", "kappa_low", "kappa_high", "fleiss_kappa", "f1"]
COLUMNS += ["accuracy", "always_full", "scope_error", "scope_agreement", "scope_kappa"]


def succeed(*arguments: object) -> str:
    finished = workscope(*arguments)
    if finished.returncode:
        sys.exit(finished.stderr)
    return finished.stdout


def public_labels(data: Path) -> None:
    for corpus, who in CORPORA.items():
        with tempfile.TemporaryDirectory() as study:
            succeed("run", data / "conversations" / f"{corpus}.jsonl", "--study", study)
            labels = sorted((data / "labels").glob(f"{corpus}_*.csv"))
            report = json.loads(succeed("validate", *labels, "--json", "--study", study))
        rows = pl.DataFrame(report["agreement"], infer_schema_length=None)
        rows = rows.filter(pl.col("overall") | (pl.col("annotator") == "model-a")).select(COLUMNS)
        print(f"\n{corpus}, labelled by {who}")
        print(rows.select(column.name for column in rows if column.null_count() < rows.height))
        completion = report["bias_corrected"][0]
        corrected = completion["note"] or "{corrected:.3f} ({corrected_low:.3f} to {corrected_high:.3f})".format(
            **completion
        )
        print(f"Completion: raw {completion['raw']:.3f}; corrected: {corrected}", flush=True)


def simulation(trials: int) -> None:
    for sample in (100, 300):
        print(f"\nHow often 95% intervals hold the truth: 10,000 conversations, {sample} checked, {trials} trials")
        print(corrected_coverage(load_edition("official"), 10_000, sample, trials), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["labels", "simulation"])
    parser.add_argument("--data", type=Path, default=ROOT.parent / "shared")
    parser.add_argument("--trials", type=int, default=100)
    options = parser.parse_args()
    with pl.Config(
        tbl_rows=-1,
        tbl_cols=-1,
        tbl_width_chars=220,
        float_precision=3,
        tbl_formatting="MARKDOWN",
        tbl_hide_column_data_types=True,
        tbl_hide_dataframe_shape=True,
    ):
        if "labels" in options.parts:
            public_labels(options.data)
        if "simulation" in options.parts:
            simulation(options.trials)


if __name__ == "__main__":
    main()
