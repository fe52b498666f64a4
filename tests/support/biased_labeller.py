"""A simulated labeller with known faults, checked by people who see the truth."""

from dataclasses import replace

import numpy as np
import polars as pl

from support.simulation import published_truth, simulate
from workscope.tables.validation import SamplingFrame
from workscope.validation.bias import bias_corrected
from workscope.validation.ratings import labeller_ratings
from workscope.validation.sampling import extended_frame


def biased(evidence, seed):
    """It calls half the failures full, raises half the low scopes, and gives 30% of matches to the commonest."""
    random = np.random.default_rng([seed, 1])

    def sometimes(frame, chance):
        return pl.Series(random.random(frame.height) < chance)

    conversations, matches = evidence.conversations, evidence.matches
    return replace(
        evidence,
        conversations=conversations.with_columns(
            completion=pl.when(sometimes(conversations, 0.5)).then(pl.lit("full")).otherwise("completion")
        ),
        matches=matches.with_columns(
            scope=pl.when(sometimes(matches, 0.5)).then(pl.lit(3, pl.Int8)).otherwise("scope"),
            iwa_id=pl.when(sometimes(matches, 0.3))
            .then(pl.col("iwa_id").mode().min().over("side"))
            .otherwise("iwa_id"),
        ),
    )


def true_answers(evidence, conversation_ids):
    chosen = evidence.conversations.filter(pl.col("conversation_id").is_in(conversation_ids.implode()))
    ratings = labeller_ratings(chosen.select("conversation_id", "completion", "use"), evidence.matches)
    return ratings.with_columns(annotator=pl.lit("ana"), kind=pl.lit("human"))


def corrected_coverage(edition, conversations, sample, trials):
    """Per measure: how often the raw and the corrected 95% intervals hold the truth, and the latter's mean width."""
    truth = published_truth(edition)
    metrics, ids = truth.metrics, edition.activities["iwa_id"].to_list()
    shares = metrics.share / metrics.share.sum(axis=1, keepdims=True)

    def true_value(row):
        if row["measure"] == "completion":
            return (shares * np.nan_to_num(metrics.completion, nan=0.85)).sum(axis=1).mean()
        side = ("user", "ai").index(row["side"])
        if row["measure"] == "scope":
            return (shares[side] * np.nan_to_num(metrics.scope[side])).sum()
        return shares[side, ids.index(row["iwa_id"])]

    tables = []
    for seed in range(trials):
        real = simulate(truth, conversations, seed)
        seen = biased(real, seed)
        frame = extended_frame(SamplingFrame.create_empty(), seen, seen.conversations["conversation_id"], sample, seed)
        table = bias_corrected(seen, true_answers(real, frame.drop_nulls("position")["conversation_id"]), frame)
        tables.append(table.with_columns(truth=pl.Series([true_value(row) for row in table.to_dicts()])))
    return (
        pl.concat(tables)
        .drop_nulls("corrected")
        .group_by("measure", maintain_order=True)
        .agg(
            intervals=pl.len(),
            raw=pl.col("truth").is_between("raw_low", "raw_high").mean(),
            corrected=pl.col("truth").is_between("corrected_low", "corrected_high").mean(),
            width=(pl.col("corrected_high") - pl.col("corrected_low")).mean(),
        )
    )
