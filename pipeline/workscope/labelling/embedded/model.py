"""From regression scores to labels: calibrated probabilities, and thresholds that make shares come out right."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from workscope.labelling.embedded.features import Features
from workscope.labelling.embedded.labeller import NAME
from workscope.labelling.embedded.ridge import Similarity, fit_ridge
from workscope.labelling.embedded.training import WRITTEN
from workscope.labelling.encoder import Vectors
from workscope.labelling.labeller import Label, Match
from workscope.tables.vocabulary import COMPLETIONS, SIDES, USES
from workscope_reference.guide import activity_guide

IWA_IDS: list[str] = activity_guide()["iwa_id"].to_list()

# Real conversations have more matches than the short written examples, and score lower than they do.
MATCH_RATE = 1.35
LEAST_PROBABILITY = 0.05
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


class Fit(NamedTuple):
    """Everything that training finds, as plain arrays."""

    coefficients: Vectors
    means: Vectors
    frequency: Array  # side x activity
    calibration: Array  # side x term
    thresholds: Array  # side x activity
    usual_scope: Array  # side x activity
    scope_cuts: Array


def train(similarity: Similarity, labels: Sequence[Label]) -> Fit:
    """Calibration and thresholds come from leave-one-out scores, which are as unsure as those of new conversations."""
    scopes = scope_array(labels)
    matched = ~np.isnan(scopes)
    frequency = matched.sum(axis=0).astype(np.float64)
    # An activity with few examples gets a scope near the overall mean.
    usual_scope = (np.nansum(scopes, axis=0) + 3 * np.nanmean(scopes)) / (frequency + 3)
    truth = Targets(
        matched=np.nan_to_num(_per_match(labels, lambda match: match.probability or 1)).astype(np.float32),
        empty=np.asarray(~matched.any(axis=-1), np.float32),
        scope=np.nansum(scopes - usual_scope, axis=-1) / np.maximum(matched.sum(axis=-1), 1),
        completion=np.array([[label.completion == name for name in COMPLETIONS] for label in labels], np.float32),
        use=np.array([[label.use == name for name in USES] for label in labels], np.float32),
    )
    coefficients, means, left_out = fit_ridge(similarity, truth.packed())
    scores = Targets.unpacked(left_out)
    calibration = np.stack([_calibrate(scores.matched, frequency, matched, side) for side in range(len(SIDES))])
    rates = np.array([MATCH_RATE if label.labelled_by == WRITTEN else 1 for label in labels])
    cuts = _cut_giving(_probabilities(scores.matched, frequency, calibration), np.tensordot(rates, matched, axes=1))
    scope_scores = (usual_scope + scores.scope[..., None])[matched]
    scope_cuts = np.quantile(scope_scores, [(scopes[matched] < level).mean() for level in range(1, 6)])
    return Fit(
        coefficients, means, frequency, calibration, np.maximum(cuts, LEAST_PROBABILITY), usual_scope, scope_cuts
    )


@dataclass(frozen=True)
class LocalModel:
    similarity: Similarity
    fit: Fit

    def predict(self, features: Features, conversation_ids: Sequence[str]) -> list[Prediction]:
        fit = self.fit
        scores = Targets.unpacked(self.similarity(features) @ fit.coefficients + fit.means)
        probability = _probabilities(scores.matched, fit.frequency, fit.calibration)
        margin = probability / fit.thresholds
        place = np.argsort(np.argsort(-margin, axis=-1), axis=-1)
        chosen = (((margin >= 1) & (place < MOST_MATCHES)) | (place == 0)) & (scores.empty < 0.5)[..., None]
        scope = np.searchsorted(fit.scope_cuts, fit.usual_scope + scores.scope[..., None])
        confidence = 2 * (probability * chosen).sum(axis=(1, 2)) / (chosen + probability).sum(axis=(1, 2))
        predictions = []
        for row, conversation_id in enumerate(conversation_ids):
            matches = [
                Match(SIDES[side], IWA_IDS[at], int(scope[row, side, at]), None, float(probability[row, side, at]))
                for side, at in np.argwhere(chosen[row])
            ]
            completion, use = COMPLETIONS[scores.completion[row].argmax()], USES[scores.use[row].argmax()]
            label = Label(conversation_id, "labelled", NAME, matches, completion, use)
            predictions.append(Prediction(label, float(confidence[row])))
        return predictions


def _evidence(scores: Vectors, frequency: Array, side: int) -> Vectors:
    """Per conversation and activity: its score, the best score, the other side's score, its base rate, and 1."""
    own = scores[:, side]
    terms = (
        own,
        np.log(np.maximum(own, 0) + 0.02),
        np.log(np.maximum(own.max(axis=1, keepdims=True), 0.05)),
        np.log(np.maximum(scores[:, 1 - side], 0) + 0.02),
        np.log(frequency[side] + 0.5).astype(np.float32),
        np.float32(1),
    )
    return np.stack(np.broadcast_arrays(*terms), axis=-1)


def _calibrate(scores: Vectors, frequency: Array, matched: NDArray[np.bool_], side: int) -> Array:
    plausible = scores[:, side] > 0.01
    regression = LogisticRegression(C=100, solver="newton-cholesky", fit_intercept=False)
    regression.fit(_evidence(scores, frequency, side)[plausible].astype(np.float64), matched[:, side][plausible])
    return np.asarray(regression.coef_[0])


def _probabilities(scores: Vectors, frequency: Array, calibration: Array) -> Array:
    logits = [_evidence(scores, frequency, side) @ weights for side, weights in enumerate(calibration)]
    return np.asarray(expit(np.stack(logits, axis=1)) * (frequency > 0))


def scope_array(labels: Sequence[Label]) -> Array:
    return _per_match(labels, lambda match: match.scope)


def _per_match(labels: Sequence[Label], value: Callable[[Match], float]) -> Array:
    """Conversation x side x activity, NaN where there is no match."""
    column = {iwa_id: index for index, iwa_id in enumerate(IWA_IDS)}
    values = np.full((len(labels), len(SIDES), len(IWA_IDS)), np.nan)
    for row, label in enumerate(labels):
        for match in label.matches:
            values[row, SIDES.index(match.side), column[match.iwa_id]] = value(match)
    return values


def _cut_giving(scores: NDArray[np.floating], count: Array) -> Array:
    """The value that `count` of the scores (first axis) exceed."""
    descending = -np.sort(-scores, axis=0)
    place = np.clip(np.round(count).astype(int), 1, len(scores) - 1)[None]
    return np.asarray((np.take_along_axis(descending, place - 1, 0) + np.take_along_axis(descending, place, 0))[0] / 2)
