"""Deciding, round by round, whether the local model or its teacher labels each conversation."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime

import polars as pl

from workscope.labelling.cascade.checks import least_confidence, match_names
from workscope.labelling.embedded.features import Features, featurize
from workscope.labelling.embedded.language import is_readable
from workscope.labelling.embedded.model import LocalModel, Prediction, train
from workscope.labelling.embedded.ridge import Similarity
from workscope.labelling.embedded.training import training_set
from workscope.labelling.encoder import load_encoder
from workscope.labelling.labeller import Label, Labeller, Transcript
from workscope.study.settings.cascade import Cascade
from workscope.tables.cascade import CascadeChecks
from workscope.tables.columns import polars_schema

FIRST_ROUND, LARGEST_ROUND = 40, 500
MOST_LESSONS = 2000  # Fitting takes the cube of the examples in time and their square in memory.
RETRAIN_AFTER = 0.25  # New lessons, as a share of those already learnt.


class CascadeLabeller:
    def __init__(
        self,
        teacher: Labeller,
        settings: Cascade,
        seed: int,
        checks: pl.DataFrame,
        lessons: Sequence[tuple[Transcript, Label]] = (),
        on_checks: Callable[[pl.DataFrame], None] = lambda checks: None,
    ) -> None:
        """`checks` and `lessons` are what earlier runs got from the teacher."""
        self._teacher, self._settings, self._seed, self._on_checks = teacher, settings, seed, on_checks
        self._checks = checks
        self._lesson_features = featurize(load_encoder(), [transcript for transcript, _ in lessons])
        self._lesson_labels = [label for _, label in lessons]
        self._retrain()

    def label(self, transcripts: Sequence[Transcript]) -> Iterator[Label]:
        while transcripts:
            if self._unlearnt > RETRAIN_AFTER * len(self._lesson_labels):
                self._retrain()
            size = min(max(FIRST_ROUND, self._checks.height // 2), LARGEST_ROUND)
            yield from self._round(transcripts[:size])
            transcripts = transcripts[size:]

    def _round(self, transcripts: Sequence[Transcript]) -> Iterator[Label]:
        readable = list(filter(is_readable, transcripts))
        features = featurize(load_encoder(), readable)
        ids = [transcript.conversation_id for transcript in readable]
        predictions = dict(zip(ids, self._model.predict(features, ids) if ids else (), strict=True))
        least = least_confidence(self._checks, self._settings.target)
        asked, chances = {}, {}
        for transcript in transcripts:
            name, prediction = transcript.conversation_id, predictions.get(transcript.conversation_id)
            chances[name] = self._settings.random_share if prediction and prediction.confidence >= least else 1.0
            if prediction and self._draw(name) >= chances[name]:
                yield prediction.label
            else:
                asked[name] = transcript
        answers = []
        try:
            for label in self._teacher.label(list(asked.values())):
                if label.status == "labelled" and label.conversation_id in predictions:
                    answers.append(label)
                yield label
        finally:
            answers.sort(key=lambda label: label.conversation_id)  # They arrive in any order.
            if answers:
                self._record(answers, asked, predictions, chances)
                self._learn(features.take([ids.index(label.conversation_id) for label in answers]), answers)

    def _record(
        self,
        answers: list[Label],
        asked: dict[str, Transcript],
        predictions: dict[str, Prediction],
        chances: dict[str, float],
    ) -> None:
        now = datetime.now(UTC)
        rows = [
            {
                "conversation_id": (name := answer.conversation_id),
                "content_hash": asked[name].content_hash,
                "checked_at": now,
                "chance": chances[name],
                "confidence": predictions[name].confidence,
                "local": match_names(predictions[name].label.matches),
                "teacher": match_names(answer.matches),
            }
            for answer in answers
        ]
        checks = pl.DataFrame(rows, schema=polars_schema(CascadeChecks))
        self._on_checks(checks)
        self._checks = pl.concat([self._checks, checks])

    def _learn(self, features: Features, labels: list[Label]) -> None:
        joined = Features.joined([self._lesson_features, features])
        self._lesson_features = joined.take(range(max(len(joined) - MOST_LESSONS, 0), len(joined)))
        self._lesson_labels = [*self._lesson_labels, *labels][-MOST_LESSONS:]
        self._unlearnt += len(labels)

    def _retrain(self) -> None:
        features, labels = training_set()
        similarity = Similarity(Features.joined([features, self._lesson_features]))
        self._model = LocalModel(similarity, train(similarity, [*labels, *self._lesson_labels]))
        self._unlearnt = 0

    def _draw(self, conversation_id: str) -> float:
        return (
            int.from_bytes(hashlib.blake2b(f"cascade {self._seed} {conversation_id}".encode(), digest_size=6).digest())
            / 2**48
        )
