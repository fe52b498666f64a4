"""Do the intervals cover the truth, and how fast are they? Needs the official edition installed."""

import resource
import sys
import time
from pathlib import Path

import numpy as np
import polars as pl

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from support.simulation import interval_coverage, published_truth, simulate
from workscope.analysis import completion, contributions, indices, sensitivity, sides, wages
from workscope.scoring import tables
from workscope.scoring.metrics import metrics_from_frame
from workscope.scoring.occupations import side_scores
from workscope_reference.edition import load_edition

CONVERSATIONS = 1_000_000
TIMED_REPLICATES = 5


def all_tables(evidence):
    estimate = evidence.overall
    of_estimate = (
        *(tables.activity_table, tables.occupation_table, tables.group_table, contributions.contributions),
        *(sides.work_areas, sides.activity_sides, sides.leanings, completion.completion_against_feedback),
        *(wages.fitted_models, wages.education_levels, indices.index_comparison, indices.index_differences),
        sensitivity.stability,
    )
    of_both = (sides.overlap, completion.completion_by_turns, sensitivity.sensitivity)
    return [make(estimate) for make in of_estimate] + [make(evidence, estimate) for make in of_both]


def seconds_a_regrouped_replicate(evidence):
    """The plain way: draw users, gather their rows, and group them again. Scores only, and setting up is not timed."""
    rows = evidence.matches.join(evidence.conversations, on="conversation_id").select(
        "user_number",
        pl.col("side", "iwa_id").cast(pl.Categorical),
        weight=1 / pl.len().over("conversation_id", "side"),
        full=pl.col("completion") == "full",
        moderate=pl.col("scope") >= 3,
    )
    users, random = rows["user_number"].unique(), np.random.default_rng(0)
    start = time.perf_counter()
    for _ in range(TIMED_REPLICATES):
        metrics = (
            users[random.integers(len(users), size=len(users))]
            .to_frame()
            .join(rows, on="user_number")
            .group_by("side", "iwa_id")
            .agg(share=pl.sum("weight"), completion=pl.mean("full"), scope=pl.mean("moderate"))
            .with_columns(pl.col("share") / pl.sum("share").over("side"))
        )
        side_scores(metrics_from_frame(metrics, evidence.iwa_ids), evidence.overall.weights, 0.0005, "current")
    return (time.perf_counter() - start) / TIMED_REPLICATES


def main():
    edition = load_edition("official")
    coverage = interval_coverage(edition, conversations=10_000, trials=100)
    print(
        "Coverage of 95% intervals over 100 studies:",
        ", ".join(f"{name} {held:.1%}" for name, held in coverage.items()),
    )
    evidence = simulate(published_truth(edition), CONVERSATIONS, seed=0, matches_a_side=2)
    start = time.perf_counter()
    count = len(all_tables(evidence))
    seconds, peak = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    plain = seconds_a_regrouped_replicate(evidence) * evidence.settings.scoring.replicates
    print(
        f"{count} tables with 1,000 replicates from {CONVERSATIONS:,} conversations "
        f"({evidence.matches.height:,} matches): "
        f"{seconds:.1f} s, peak {peak:.2f} GB; {plain / seconds:.0f} times faster than regrouping the rows "
        f"({plain:.0f} s, from {TIMED_REPLICATES} timed replicates)"
    )


if __name__ == "__main__":
    main()
