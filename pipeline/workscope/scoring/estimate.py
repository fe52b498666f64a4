"""One study, or one slice of it, scored: point values and their bootstrap replicates."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from workscope.scoring.counts import Floats, Mask, Observations, Sum, Tally, observe, tally
from workscope.scoring.metrics import Metrics, bucket_draws, metrics_from_frame, metrics_from_sums, replicate_metrics
from workscope.scoring.occupations import Weights, side_scores
from workscope.study.results import Results
from workscope.study.settings import Settings
from workscope.study.settings.scoring import Scoring
from workscope_reference.edition import Edition


@dataclass(frozen=True)
class Estimate:
    """Activities and occupations are in the order of the edition's tables. Replicates lie along the first axis."""

    edition: Edition
    scoring: Scoring
    metrics: Metrics
    counts: Tally | None = None
    """None where the metrics were given, not counted: then there are no replicates."""
    seed: int = 0

    @cached_property
    def weights(self) -> Weights:
        return Weights.of(self.edition)

    @property
    def conversations(self) -> int | None:
        return None if self.counts is None else int(self.counts.conversations.sum())

    @cached_property
    def sums(self) -> Floats:
        """Sum x side x activity; NaN where the metrics were given."""
        if self.counts is None:
            return np.full((len(Sum), *self.metrics.share.shape), np.nan)
        return np.asarray(self.counts.sums.sum(axis=1))

    @cached_property
    def draws(self) -> Floats:
        """Replicate x bucket. No replicates where there is nothing to resample."""
        if self.counts is None:
            return np.empty((0, 0))
        buckets = len(self.counts.conversations)
        enough = np.count_nonzero(self.counts.conversations) > 1
        return bucket_draws(buckets, self.scoring.replicates if enough else 0, self.seed)

    @cached_property
    def replicate_metrics(self) -> Metrics:
        if self.counts is None:
            return Metrics(*np.empty((4, 0, *self.metrics.share.shape)))
        return replicate_metrics(self.counts, self.draws)

    @cached_property
    def side_scores(self) -> Floats:
        """Side x occupation; NaN throughout when no conversation is labelled."""
        scores = side_scores(self.metrics, self.weights, self.scoring.threshold, self.scoring.release)
        return np.full_like(scores, np.nan) if self.conversations == 0 else scores

    @cached_property
    def replicate_side_scores(self) -> Floats:
        scores = side_scores(self.replicate_metrics, self.weights, self.scoring.threshold, self.scoring.release)
        if self.counts is not None:
            scores[self.draws @ self.counts.conversations == 0] = np.nan
        return scores

    @property
    def scores(self) -> Floats:
        return np.asarray(self.side_scores.mean(axis=-2))

    @cached_property
    def replicate_scores(self) -> Floats:
        return np.asarray(self.replicate_side_scores.mean(axis=-2))


@dataclass(frozen=True)
class Evidence:
    """All that scoring reads: the text-free tables, a reference edition and the settings."""

    conversations: pl.DataFrame
    matches: pl.DataFrame
    edition: Edition
    settings: Settings

    @classmethod
    def of(cls, results: Results, settings: Settings) -> Self:
        return cls(results.table("conversations"), results.table("matches"), results.edition, settings)

    @cached_property
    def iwa_ids(self) -> list[str]:
        return self.edition.activities["iwa_id"].to_list()

    @cached_property
    def observations(self) -> Observations:
        return observe(self.conversations, self.matches, self.iwa_ids, self.settings.seed)

    @cached_property
    def overall(self) -> Estimate:
        return self.estimate()

    def where(self, condition: pl.Expr) -> Mask:
        """The `keep` mask of the conversations that meet a condition."""
        return np.asarray(self.conversations.with_columns(_keep=condition.fill_null(False))["_keep"].to_numpy())

    def estimate(self, keep: Mask | None = None, scoring: Scoring | None = None) -> Estimate:
        """Score the conversations that `keep` marks, under the study's scoring settings or others."""
        scoring = scoring or self.settings.scoring
        if scoring.metrics == "published":
            return Estimate(self.edition, scoring, metrics_from_frame(self.edition.published_metrics, self.iwa_ids))
        counts = tally(self.observations, keep, scoring.scope_cut)
        return Estimate(self.edition, scoring, metrics_from_sums(counts.sums.sum(axis=1)), counts, self.settings.seed)
