"""From regression scores to labels: calibrated probabilities, and thresholds that make shares come out right."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from workscope.labelling.embedded.features import Features
from workscope.labelling.embedded.labeller import NAME
from workscope.labelling.embedded.ridge import Ridge
from workscope.labelling.embedded.training import WRITTEN
from workscope.labelling.encoder import Vectors
from workscope.labelling.labeller import Label, Match
from workscope.tables.vocabulary import COMPLETIONS, SIDES, USES
from workscope_reference.guide import activity_guide

IWA_IDS: list[str] = activity_guide()["iwa_id"].to_list()
FULL = COMPLETIONS.index("full")

# The examples have 1.7 matches a side and real conversations, being longer, about a third more.
MATCH_RATE = 1.3
LEAST_PROBABILITY = 0.03
MOST_MATCHES = 6

Array = NDArray[np.float64]


@dataclass(frozen=True)
class Prediction:
    label: Label
    confidence: float
    """The F1 with a careful labeller that the probabilities lead one to expect."""


@dataclass(frozen=True)
class Targets:
    """What is regressed. The same shape holds the true values and the scores."""

    matched: Vectors  # conversation x side x activity
    empty: Vectors  # conversation x side
    scope: Vectors  # conversation x side: how far its scopes lie above those usual for its activities
    completion: Vectors
    use: Vectors

    def packed(self) -> Vectors:
        return np.hstack([part.reshape(len(part), -1) for part in vars(self).values()])

    @classmethod
    def unpacked(cls, packed: Vectors) -> Self:
        widths = [len(SIDES) * len(IWA_IDS), len(SIDES), len(SIDES), len(COMPLETIONS)]
        matched, *rest = np.split(packed, np.cumsum(widths), axis=1)
        return cls(matched.reshape(len(packed), len(SIDES), -1), *rest)


class LocalModel:
    def __init__(self, examples: Features, labels: Sequence[Label]) -> None:
        scopes = scope_array(labels)
        matched = ~np.isnan(scopes)
        self._frequency = matched.sum(axis=0)
        # An activity with few examples gets a scope near the overall mean.
        self._usual_scope = (np.nansum(scopes, axis=0) + 3 * np.nanmean(scopes)) / (self._frequency + 3)
        truth = Targets(
            matched=matched.astype(np.float32),
            empty=(~matched.any(axis=-1)).astype(np.float32),
            scope=np.nansum(scopes - self._usual_scope, axis=-1) / np.maximum(matched.sum(axis=-1), 1),
            completion=np.array([[label.completion == name for name in COMPLETIONS] for label in labels], np.float32),
            use=np.array([[label.use == name for name in USES] for label in labels], np.float32),
        )
        self._ridge, left_out = Ridge.fit(examples, truth.packed())
        scores = Targets.unpacked(left_out)
        self._calibrations = [self._calibrate(scores.matched, matched, side) for side in range(len(SIDES))]
        rates = np.array([MATCH_RATE if label.labelled_by == WRITTEN else 1 for label in labels])
        expected = np.tensordot(rates, matched, axes=1)
        self._thresholds = np.maximum(_cut_giving(self._probabilities(scores.matched), expected), LEAST_PROBABILITY)
        self._not_full_cut = _cut_giving(-scores.completion[:, FULL], len(labels) - truth.completion[:, FULL].sum())
        scope_scores = (self._usual_scope + scores.scope[..., None])[matched]
        self._scope_cuts = np.quantile(scope_scores, [(scopes[matched] < level).mean() for level in range(1, 6)])

    def predict(self, features: Features, conversation_ids: Sequence[str]) -> list[Prediction]:
        scores = Targets.unpacked(self._ridge.predict(features))
        probability = self._probabilities(scores.matched)
        margin = probability / self._thresholds
        place = np.argsort(np.argsort(-margin, axis=-1), axis=-1)
        chosen = (((margin >= 1) & (place < MOST_MATCHES)) | (place == 0)) & (scores.empty < 0.5)[..., None]
        scope = np.searchsorted(self._scope_cuts, self._usual_scope + scores.scope[..., None])
        is_full = -scores.completion[:, FULL] <= self._not_full_cut
        scores.completion[:, FULL] = np.where(is_full, np.inf, -np.inf)
        confidence = 2 * (probability * chosen).sum(axis=(1, 2)) / (chosen + probability).sum(axis=(1, 2))
        return [
            Prediction(
                Label(
                    conversation_id,
                    "labelled",
                    NAME,
                    matches=[
                        Match(
                            SIDES[side], IWA_IDS[at], int(scope[row, side, at]), None, float(probability[row, side, at])
                        )
                        for side, at in np.argwhere(chosen[row])
                    ],
                    completion=COMPLETIONS[scores.completion[row].argmax()],
                    use=USES[scores.use[row].argmax()],
                ),
                float(confidence[row]),
            )
            for row, conversation_id in enumerate(conversation_ids)
        ]

    def _evidence(self, scores: Vectors, side: int) -> Vectors:
        """Per conversation and activity: its score, the best score, the other side's score, and its base rate."""
        own = scores[:, side]
        terms = (
            own,
            np.log(np.maximum(own, 0) + 0.02),
            np.log(np.maximum(own.max(axis=1, keepdims=True), 0.05)),
            np.log(np.maximum(scores[:, 1 - side], 0) + 0.02),
            np.log(self._frequency[side] + 0.5, dtype=np.float32),
        )
        return np.stack(np.broadcast_arrays(*terms), axis=-1)

    def _calibrate(self, scores: Vectors, matched: NDArray[np.bool_], side: int) -> LogisticRegression:
        plausible = scores[:, side] > 0.01
        evidence = self._evidence(scores, side)[plausible].astype(np.float64)
        return LogisticRegression(C=100, solver="newton-cholesky").fit(evidence, matched[:, side][plausible])

    def _probabilities(self, scores: Vectors) -> Array:
        logits = [
            self._evidence(scores, side) @ fit.coef_[0] + fit.intercept_ for side, fit in enumerate(self._calibrations)
        ]
        return np.asarray(expit(np.stack(logits, axis=1)) * (self._frequency > 0))


def scope_array(labels: Sequence[Label]) -> Array:
    """Conversation x side x activity, NaN where there is no match."""
    column = {iwa_id: index for index, iwa_id in enumerate(IWA_IDS)}
    scopes = np.full((len(labels), len(SIDES), len(IWA_IDS)), np.nan)
    for row, label in enumerate(labels):
        for match in label.matches:
            scopes[row, SIDES.index(match.side), column[match.iwa_id]] = match.scope
    return scopes


def _cut_giving(scores: NDArray[np.floating], count: Array) -> Array:
    """The value that `count` of the scores (first axis) exceed."""
    descending = -np.sort(-scores, axis=0)
    place = np.clip(np.round(count).astype(int), 1, len(scores) - 1)[None]
    return np.asarray((np.take_along_axis(descending, place - 1, 0) + np.take_along_axis(descending, place, 0))[0] / 2)
