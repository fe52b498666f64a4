"""A small multilingual sentence encoder, run on the CPU."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from workscope.errors import UserError
from workscope.progress import notice

REPOSITORY = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
REVISION = "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
FILES = {"sentencepiece.bpe.model": "5 MB", "model.safetensors": "470 MB"}
DIMENSIONS = 384
MAX_TOKENS = 126

# The model's vocabulary is SentencePiece's, moved up by one to make room for its own markers.
_START, _END, _UNKNOWN = 0, 2, 3

Vectors = NDArray[np.float32]


class Encoder:
    def __init__(self, tokenizer_file: Path, weights_file: Path) -> None:
        from sentencepiece import SentencePieceProcessor

        from workscope.labelling.encoder_graph import Transformer

        self._tokenizer = SentencePieceProcessor(model_file=str(tokenizer_file))
        self._transformer = Transformer(weights_file)
        self.vocabulary_size: int = self._tokenizer.vocab_size()

    def tokenize(self, texts: Sequence[str]) -> list[list[int]]:
        return list(self._tokenizer.encode(list(texts))) if texts else []

    def embed(self, texts: Sequence[str]) -> Vectors:
        """One unit vector per text."""
        return self.embed_tokens(self.tokenize(texts))

    def embed_tokens(self, sequences: Sequence[Sequence[int]]) -> Vectors:
        # One sequence a call: nothing is spent on padding, and a vector never depends on its neighbours in a batch.
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        with ThreadPoolExecutor(cores) as pool:
            return np.array(list(pool.map(self._embed_one, sequences)), np.float32).reshape(-1, DIMENSIONS)

    def _embed_one(self, tokens: Sequence[int]) -> Vectors:
        ids = [_START, *(token + 1 if token else _UNKNOWN for token in tokens[:MAX_TOKENS]), _END]
        mean: Vectors = self._transformer.states(ids).mean(axis=0)
        return mean / np.linalg.norm(mean)


@cache
def load_encoder() -> Encoder:
    tokenizer_file, weights_file = map(_fetch, FILES)
    try:
        return Encoder(tokenizer_file, weights_file)
    except (ValueError, KeyError, RuntimeError, OSError) as error:
        raise UserError(
            f"The encoder's files in {weights_file.parent} are damaged or belong to another model "
            f"({type(error).__name__}). Replace them with those of {REPOSITORY}."
        ) from None


def _fetch(name: str) -> Path:
    if folder := os.environ.get("WORKSCOPE_ENCODER"):
        path = Path(folder) / name
        if not path.is_file():
            raise UserError(f"WORKSCOPE_ENCODER names {folder}, which lacks {name}. Copy it from {REPOSITORY}.")
        return path
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    if isinstance(cached := try_to_load_from_cache(REPOSITORY, name, revision=REVISION), str):
        return Path(cached)
    notice(f"Downloading the encoder's {name} ({FILES[name]}) from Hugging Face, once.")
    try:
        return Path(hf_hub_download(REPOSITORY, name, revision=REVISION))
    except Exception as error:  # The hub's client raises from several unrelated hierarchies.
        raise UserError(
            f"The encoder could not be downloaded ({type(error).__name__}). Check the connection, or copy "
            f"{' and '.join(FILES)} from https://huggingface.co/{REPOSITORY} to a folder and set "
            "WORKSCOPE_ENCODER to it."
        ) from None
