"""Prediction-powered inference (Angelopoulos et al., 2023): the labeller's figure, plus its error on a random sample.

Each figure is a ratio of two sums over conversations. Both are corrected within each stratum, and the bootstrap
resamples users with their labels and their errors together, so the interval holds both kinds of chance.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl

from workscope.scoring.counts import Floats
from workscope.scoring.estimate import Evidence
from workscope.scoring.intervals import Z, proportion_interval
from workscope.scoring.metrics import ratio
from workscope.tables.columns import polars_schema
from workscope.tables.validation import BiasCorrected
from workscope.tables.vocabulary import SIDES
from workscope.validation.measures import Row
from workscope.validation.sampling import Design, design

LARGEST_SHARES = 10
FEWEST_EXPECTED = 5
SIDE_NAMES = {"user": "User goals", "ai": "AI actions"}


def bias_corrected(evidence: Evidence, answers: pl.DataFrame, frame: pl.DataFrame) -> pl.DataFrame:
    observed, cut = evidence.observations, evidence.settings.scoring.scope_cut
    places = evidence.conversations.select("conversation_id").with_row_index("row")
    people = answers.filter(kind="human").join(places, on="conversation_id").sort("row", "annotator")

    def sample(answered: pl.Expr) -> Sample:
        ratings = people.filter(answered)
        return Sample(evidence, ratings, design(evidence.conversations, frame, ratings["conversation_id"]))

    def per_conversation(values: np.ndarray) -> Floats:
        return np.where(observed.counted, np.bincount(observed.match_row, values, minlength=places.height), 0.0)

    completion = pl.col("completion")
    rows = [
        {"measure": "completion", "title": "Conversations completed in full"}
        | sample(completion.is_not_null()).figure(
            observed.full.astype(float),
            observed.judged.astype(float),
            completion == "full",
            completion != "unobservable",
        )
    ]
    for index, side in enumerate(SIDES):
        on_side = observed.match_cell // observed.activities == index
        matches, scopes = pl.col(side).list.len(), pl.col(side).list.eval(pl.element().struct.field("scope"))
        rows.append(
            {"measure": "scope", "side": side, "title": f"{SIDE_NAMES[side]} at scope {cut} or above"}
            | sample(scopes.list.drop_nulls().list.len() == matches).figure(
                per_conversation(on_side & (observed.match_scope >= cut)),
                per_conversation(on_side),
                scopes.list.eval(pl.element() >= cut).list.sum(),
                matches,
            )
        )
        answered, matched = sample(pl.col(side).is_not_null()), per_conversation(on_side * observed.match_weight)
        shares = np.nan_to_num(evidence.overall.metrics.share[index])
        for activity in np.argsort(-shares, kind="stable")[: min(LARGEST_SHARES, np.count_nonzero(shares))]:
            iwa_id, title = evidence.edition.activities.select("iwa_id", "title").row(int(activity))
            is_it = observed.match_cell == index * observed.activities + activity
            named = pl.col(side).list.eval(pl.element().struct.field("iwa_id") == iwa_id).list.sum()
            weights = per_conversation(is_it * observed.match_weight)
            rows.append(
                {"measure": "share", "side": side, "iwa_id": iwa_id, "title": title}
                | answered.figure(weights, matched, named / matches.clip(1), matches > 0, may_be_rare=True)
            )
    return pl.DataFrame(rows, schema=polars_schema(BiasCorrected)).fill_nan(None)


@dataclass(frozen=True)
class Sample:
    """People's ratings of one thing, with the `row` of each conversation, and how they were drawn."""

    evidence: Evidence
    ratings: pl.DataFrame
    design: Design

    def figure(
        self, hits: Floats, trials: Floats, true_hits: pl.Expr, true_trials: pl.Expr, *, may_be_rare: bool = False
    ) -> Row:
        """The ratio of two of the labeller's values per conversation, and of the same two as people give them."""
        sampled = self.design.sampled
        raw, replicates = self._ratio(hits, trials)
        cases = np.array([min(np.count_nonzero(hits), np.count_nonzero(trials - hits > 1e-9))], np.float64)
        low, high = proportion_interval(raw, replicates, trials.sum(keepdims=True), cases)
        row: Row = {"raw": raw[0], "raw_low": low[0], "raw_high": high[0], "n": int(sampled.sum())}
        if self.design.declined:
            return row | {"note": self.design.declined}
        eligible = self.design.stratum >= 0
        expected = np.mean(hits[eligible] > 0) * sampled.sum()
        if may_be_rare and expected < FEWEST_EXPECTED:
            return row | {"note": f"Too rare for this sample, which would hold it about {expected:.1f} times."}

        truth = self.ratings.select("row", hits=true_hits.cast(pl.Float64), trials=true_trials.cast(pl.Float64))
        truth = truth.group_by("row", maintain_order=True).mean()
        trials = self._rectified(trials, truth, "trials")
        point, replicates = self._ratio(self._rectified(hits, truth, "hits"), trials)
        if np.isnan(point[0]) or not truth["trials"].sum():
            return row | {"note": "The people's labels hold no case of this."}
        # A sample with few errors understates their variance, so one unseen error each way is added (after Bonett and
        # Price, 2012). It vanishes when people have labelled everything.
        weight = eligible.sum() / sampled.sum()
        size = np.mean(hits[hits > 0] ** 2) if hits.any() else 1.0
        unseen = 2 * size * weight * (weight - 1) / trials.sum() ** 2
        half = Z * np.sqrt(np.nanvar(replicates) + unseen) if len(replicates) else np.nan
        centre = np.clip(point[0], 0, 1)
        bounds = np.clip([centre - half, centre + half], 0, 1)
        return row | {"corrected": centre, "corrected_low": bounds[0], "corrected_high": bounds[1]}

    def _rectified(self, values: Floats, truth: pl.DataFrame, column: str) -> Floats:
        """Values whose sum estimates the people's: each gains its stratum's mean error, a sampled one its own too."""
        errors, rows = np.zeros_like(values), truth["row"].to_numpy()
        errors[rows] = truth[column].to_numpy() - values[rows]
        rectified = values.copy()
        for stratum in np.unique(self.design.stratum[self.design.sampled]):
            members = self.design.stratum == stratum
            sampled = members & self.design.sampled
            mean = errors[sampled].mean()
            rectified[members] += mean
            rectified[sampled] += (errors[sampled] - mean) * members.sum() / sampled.sum()
        return rectified

    def _ratio(self, hits: Floats, trials: Floats) -> tuple[Floats, Floats]:
        observed, draws = self.evidence.observations, self.evidence.overall.draws
        top, bottom = (np.bincount(observed.bucket, part, observed.buckets)[:, None] for part in (hits, trials))
        return ratio(top.sum(axis=0), bottom.sum(axis=0)), ratio(draws @ top, draws @ bottom)
