"""The blind sample: stratified, with permanent random numbers (Ohlsson, 1995), so that it can grow with the study.

Within a stratum, the conversations with the lowest lots are a simple random sample however many are taken. So a
sample that is half labelled, or was enlarged, is still a random one.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl

from workscope.scoring.estimate import Evidence
from workscope.tables.validation import STRATA, SamplingFrame
from workscope.validation.ratings import LABELLED_BY_LABELLER

NEAR = 3
"""An activity is near the threshold when its share is within this factor of it."""
NEAR_PART = 1 / 3
LEAST_COVERED = 0.9
"""Of the study by the frame, and of a stratum's first lots by answers."""
FEWEST_TO_CORRECT = 100
FEWEST_IN_STRATUM = 5

ELIGIBLE = LABELLED_BY_LABELLER & ~pl.col("feedback_only")


def extended_frame(frame: pl.DataFrame, evidence: Evidence, readable: pl.Series, size: int, seed: int) -> pl.DataFrame:
    """Add the eligible conversations with text (`readable`) that `frame` lacks, and draw `size` from the eligible."""
    eligible = evidence.conversations.filter(ELIGIBLE).select("conversation_id")
    new = eligible.filter(pl.col("conversation_id").is_in(readable.implode()))
    new = new.join(frame, on="conversation_id", how="anti").sort("conversation_id")
    near = pl.col("conversation_id").is_in(_near_threshold(evidence).implode())
    new = new.with_columns(
        stratum=pl.when(near).then(pl.lit(STRATA[0])).otherwise(pl.lit(STRATA[1])),
        lot=pl.Series(np.random.default_rng([seed, frame.height, new.height]).random(new.height)),
    )
    whole = pl.concat([frame.select(new.columns), new])
    drawn = _drawn(whole.join(eligible, on="conversation_id", how="semi"), size)
    return whole.join(drawn, on="conversation_id", how="left", maintain_order="left")[SamplingFrame.column_names()]


def _near_threshold(evidence: Evidence) -> pl.Series:
    """The conversations with such an activity. In a small study, one conversation's weight stands for the threshold."""
    estimate = evidence.overall
    threshold = max(estimate.scoring.threshold, 1 / max(estimate.conversations or 0, 1))
    share = estimate.metrics.share.ravel()
    near = (share >= estimate.scoring.threshold / NEAR) & (share <= threshold * NEAR)
    observed = evidence.observations
    return evidence.conversations["conversation_id"].gather(np.unique(observed.match_row[near[observed.match_cell]]))


def _drawn(frame: pl.DataFrame, size: int) -> pl.DataFrame:
    size, near = min(size, frame.height), frame.filter(stratum=STRATA[0]).height
    from_near = min(near, round(size * max(NEAR_PART, near / max(frame.height, 1))))
    quota = pl.when(pl.col("stratum") == STRATA[0]).then(from_near).otherwise(size - from_near)
    return (
        frame.with_columns(
            place=pl.col("lot").rank("ordinal").over("stratum"),
            probability=quota / pl.len().over("stratum"),
            quota=quota,
        )
        .filter(pl.col("place") <= pl.col("quota"))
        .sort((pl.col("place") - pl.col("lot").mul(1e6).mod(1)) / pl.col("quota"), "lot")  # Mixed, in no set rhythm.
        .select("conversation_id", "probability", position=pl.int_range(1, pl.len() + 1))
    )


def sample_table(frame: pl.DataFrame, answers: pl.DataFrame) -> pl.DataFrame:
    people = answers.filter(kind="human").group_by("conversation_id").len("people")
    drawn = frame.drop_nulls("position").drop("lot").join(people, on="conversation_id", how="left")
    return drawn.with_columns(pl.col("people").fill_null(0)).sort("position")


@dataclass(frozen=True)
class Design:
    """Arrays follow the rows of `conversations`."""

    stratum: np.ndarray
    """-1 for a conversation that needs no correction."""
    sampled: np.ndarray
    declined: str | None = None


def design(conversations: pl.DataFrame, frame: pl.DataFrame, answered: pl.Series) -> Design:
    """Which of the `answered` conversations form a random sample of the eligible ones, or why none do."""
    rows = conversations.select(
        "conversation_id", eligible=ELIGIBLE, answered=ELIGIBLE & pl.col("conversation_id").is_in(answered.implode())
    ).with_row_index("row")
    eligible, answers = int(rows["eligible"].sum()), int(rows["answered"].sum())
    stratum, sampled = np.where(rows["eligible"], STRATA.index("other"), -1), np.zeros(rows.height, bool)
    if not answers:
        return Design(stratum, sampled, "No person has labelled this. `workscope annotate` draws a random sample.")
    if answers == eligible:
        return Design(stratum, rows["answered"].to_numpy())

    framed = rows.filter("eligible").join(frame, on="conversation_id").sort("lot")
    not_random = (
        f"The {answers:,} conversations that people labelled are not known to be a random sample. "
        "`workscope annotate` draws one; label it in order, skipping few."
    )
    if framed.is_empty():
        return Design(stratum, sampled, not_random)
    thin = False
    for (name,), part in framed.group_by("stratum"):
        stratum[part["row"].to_numpy()] = STRATA.index(name)
        done = part["answered"].to_numpy()
        ends = np.flatnonzero(done & (done.cumsum() >= LEAST_COVERED * np.arange(1, len(done) + 1)))
        taken = part.head(int(ends.max(initial=-1)) + 1).filter("answered")["row"].to_numpy()
        sampled[taken] = True
        thin |= len(taken) < min(FEWEST_IN_STRATUM, part.height)
    if framed.height < LEAST_COVERED * eligible:
        reason = (
            f"The sample was drawn from {framed.height:,} of the study's {eligible:,} labelled conversations. "
            "`workscope annotate` extends it to the rest, where their text is kept."
        )
    elif sampled.sum() >= FEWEST_TO_CORRECT and not thin:
        reason = None
    elif sampled.sum() < answers / 2 or (thin and answers >= FEWEST_TO_CORRECT):
        reason = not_random
    else:
        reason = (
            f"The random sample is too small: people have labelled {sampled.sum():,} of it in order, and a correction "
            f"needs {FEWEST_TO_CORRECT}. `workscope annotate` collects more."
        )
    return Design(stratum, sampled, reason)
