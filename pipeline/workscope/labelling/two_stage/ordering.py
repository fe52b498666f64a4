"""Ordering the activities by their nearness to a side's sentences, and cutting a shortlist."""

import numpy as np
from numpy.typing import NDArray

SHORTEST, LONGEST = 10, 60
_KEPT_PART_OF_THE_FALL = 0.5


def nearest_first(titles: NDArray[np.float32], sentences: NDArray[np.float32], *, shortlist: bool) -> list[int]:
    """Row numbers of `titles`, by mean cosine similarity to the sentences."""
    similarities = titles @ sentences.mean(axis=0)
    order = np.argsort(-similarities, kind="stable")
    return list(order[: shortlist_length(similarities) if shortlist else None].tolist())


def shortlist_length(similarities: NDArray[np.float32]) -> int:
    """Those in the upper half of the fall from the best to the median: few after a sharp peak, many on a plateau."""
    best = similarities.max()
    cut = best - _KEPT_PART_OF_THE_FALL * (best - np.median(similarities))
    return int(np.clip((similarities >= cut).sum(), SHORTEST, LONGEST))
