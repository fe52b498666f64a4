"""The model of the shipped examples: trained on first use, and then kept in the cache folder as plain arrays."""

from contextlib import suppress
from zipfile import BadZipFile

import numpy as np

from workscope.labelling.embedded.model import Fit, LocalModel, train
from workscope.labelling.embedded.ridge import Similarity
from workscope.labelling.embedded.training import training_set
from workscope.study.atomic import replacing
from workscope_reference.cache import cache_folder


def shipped_model(version: str) -> LocalModel:
    features, labels = training_set()
    similarity, path = Similarity(features), cache_folder() / f"embedded-{version}.npz"
    with suppress(OSError, ValueError, TypeError, EOFError, BadZipFile), path.open("rb") as file:
        return LocalModel(similarity, Fit(**np.load(file)))
    fit = train(similarity, labels)
    # A cache that cannot be written only costs the next run a few seconds.
    with suppress(OSError), replacing(path) as temporary, temporary.open("wb") as target:
        np.savez(target, **fit._asdict())
    return LocalModel(similarity, fit)
