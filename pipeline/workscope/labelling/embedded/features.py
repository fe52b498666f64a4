"""What the local model sees of a conversation: encoded openings within a token budget, and token counts beyond it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from workscope.labelling.encoder import DIMENSIONS, Encoder, Vectors
from workscope.labelling.labeller import Transcript
from workscope.tables.vocabulary import ROLES

ENCODER_TOKENS = {"user": 64, "assistant": 32}
ENCODER_TURNS = {"user": 4, "assistant": 2}
COUNTED_CHARACTERS = {"user": 1000, "assistant": 500}
HASHED_TERMS = 2**20

Tokens = list[int]


@dataclass(frozen=True)
class Features:
    vectors: Vectors
    """Conversation x role x dimension."""
    counts: sparse.csr_matrix
    """Conversation x (role, hashed token or pair of tokens)."""

    def __len__(self) -> int:
        return len(self.vectors)

    def take(self, rows: ArrayLike) -> Self:
        return type(self)(self.vectors[np.asarray(rows)], self.counts[rows])

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(
            np.concatenate([part.vectors for part in parts]), sparse.vstack([part.counts for part in parts], "csr")
        )


def featurize(encoder: Encoder, transcripts: Sequence[Transcript], vectors: Vectors | None = None) -> Features:
    """`vectors`, where they are already known, spares the encoder."""
    turns = tokenized_turns(encoder, transcripts)
    if vectors is None:
        vectors = encoder.embed_tokens(encoder_input(turns)).reshape(len(transcripts), len(ROLES), DIMENSIONS)
    return Features(vectors, _counts(turns))


def tokenized_turns(encoder: Encoder, transcripts: Sequence[Transcript]) -> list[list[Tokens]]:
    """For each conversation and role in turn, the tokens of each of its messages."""
    groups = [
        [_ends(message.text, COUNTED_CHARACTERS[role]) for message in transcript.messages if message.role == role]
        for transcript in transcripts
        for role in ROLES
    ]
    tokens = iter(encoder.tokenize(list(chain.from_iterable(groups))))
    return [[next(tokens) for _ in group] for group in groups]


def encoder_input(turns: list[list[Tokens]]) -> list[Tokens]:
    return [_within_budget(group, ROLES[index % len(ROLES)]) for index, group in enumerate(turns)]


def _ends(text: str, length: int) -> str:
    # The instruction stands before or after pasted material, seldom inside it.
    return text if len(text) <= length else f"{text[: length * 3 // 4]} {text[-length // 4 :]}"


def _within_budget(turns: list[Tokens], role: str) -> Tokens:
    """Evenly spaced turns share the budget; what a short one leaves goes to the longer."""
    places = np.unique(np.linspace(0, len(turns) - 1, min(len(turns), ENCODER_TURNS[role])).round().astype(int))
    kept, left = {}, ENCODER_TOKENS[role]
    for done, place in enumerate(sorted(places, key=lambda place: len(turns[place]))):
        tokens, share = turns[place], left // (len(places) - done)
        tail = share // 4 if role == "user" else 0
        kept[place] = tokens if len(tokens) <= share else tokens[: share - tail] + tokens[len(tokens) - tail :]
        left -= len(kept[place])
    return [token for place in places for token in kept[place]]


def _counts(turns: list[list[Tokens]]) -> sparse.csr_matrix:
    columns = []
    for index, group in enumerate(turns):
        tokens = np.fromiter(chain.from_iterable(group), np.int64)
        pairs = (tokens[:-1] * 1_000_003 + tokens[1:]) * 2_654_435_761 % (2**61 - 1)
        columns.append(np.concatenate([tokens, pairs % HASHED_TERMS]) + index % len(ROLES) * HASHED_TERMS)
    starts = np.cumsum([0, *map(len, columns)])[:: len(ROLES)]
    indices = np.concatenate([np.empty(0, np.int64), *columns])
    counts = sparse.csr_matrix(
        (np.ones(len(indices), np.float32), indices, starts), shape=(len(starts) - 1, len(ROLES) * HASHED_TERMS)
    )
    counts.sum_duplicates()
    return counts
