"""Kernel ridge regression over conversations, with exact leave-one-out predictions for calibration."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, sparse
from sklearn.preprocessing import normalize

from workscope.labelling.embedded.features import HASHED_TERMS, Features
from workscope.labelling.encoder import Vectors

SHARPNESS = 2.0  # Of the Gaussian kernel on the encoder's vectors. A linear kernel on TF-IDF is added to it.
PENALTY = 0.6


@dataclass(frozen=True)
class Similarity:
    """How alike a conversation is to each training example, the user's turns and the replies weighing the same."""

    examples: Features

    def __call__(self, features: Features) -> Vectors:
        vectors, words = self._example_views
        kernel = self._centred(features) @ vectors.T
        kernel -= 1
        kernel *= SHARPNESS
        np.exp(kernel, out=kernel)
        own_words = self._tf_idf(features)
        for start in range(0, len(features), 500):  # The product is nearly dense, so it is made in pieces.
            kernel[start : start + 500] += (own_words[start : start + 500] @ words).toarray()
        return kernel

    @cached_property
    def _example_views(self) -> tuple[Vectors, sparse.csr_matrix]:
        return self._centred(self.examples), self._tf_idf(self.examples).T.tocsr()

    @cached_property
    def _centre(self) -> Vectors:
        return np.asarray(self.examples.vectors.mean(axis=0))

    @cached_property
    def _terms(self) -> tuple[NDArray[np.intp], Vectors]:
        """The terms that at least two examples have, and their inverse document frequencies."""
        examples_with = self.examples.counts.getnnz(axis=0)
        terms = np.flatnonzero(examples_with >= 2)
        return terms, (np.log((1 + len(self.examples)) / (1 + examples_with[terms])) + 1).astype(np.float32)

    def _centred(self, features: Features) -> Vectors:
        centred = features.vectors - self._centre
        centred /= np.linalg.norm(centred, axis=-1, keepdims=True) * np.float32(np.sqrt(2)) + np.float32(1e-9)
        return np.asarray(centred.reshape(len(features), -1))

    def _tf_idf(self, features: Features) -> sparse.csr_matrix:
        terms, rarity = self._terms
        weighted = features.counts[:, terms]
        weighted.data = (1 + np.log(weighted.data)) * rarity[weighted.indices]
        split = np.searchsorted(terms, HASHED_TERMS)
        roles = [normalize(weighted[:, :split]), normalize(weighted[:, split:])]
        return sparse.hstack(roles, "csr") * np.float32(np.sqrt(0.5))


def fit_ridge(similarity: Similarity, targets: NDArray[Any]) -> tuple[Vectors, Vectors, Vectors]:
    """The coefficients, the means, and what each example would get from a fit without it (Rifkin and Lippert, 2007)."""
    values, kernel = targets.astype(np.float32), similarity(similarity.examples)
    kernel[np.diag_indices_from(kernel)] += PENALTY
    inverse = linalg.inv(kernel, overwrite_a=True, assume_a="pos")
    means = values.mean(axis=0)
    coefficients = inverse @ (values - means)
    return coefficients, means, values - coefficients / np.diag(inverse)[:, None]
