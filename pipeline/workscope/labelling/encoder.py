"""A small ONNX sentence encoder, run on the CPU."""

import os
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from workscope.errors import UserError
from workscope.progress import notice

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
FILES = ("tokenizer.json", "onnx/model_quantized.onnx")
DIMENSIONS = 384


class Encoder:
    def __init__(self, tokenizer_file: Path, model_file: Path) -> None:
        import onnxruntime
        from tokenizers import Tokenizer

        onnxruntime.disable_telemetry_events()
        self.tokenizer = Tokenizer.from_file(str(tokenizer_file))
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(128)
        self.session = onnxruntime.InferenceSession(str(model_file), providers=["CPUExecutionProvider"])

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """One unit vector per text."""
        vectors = np.zeros((len(texts), DIMENSIONS), np.float32)
        for index, encoding in enumerate(self.tokenizer.encode_batch(list(texts))):
            ids = np.array([encoding.ids], np.int64)
            feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
            vectors[index] = self.session.run(None, feed)[0][0].mean(axis=0)
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        return vectors


@cache
def load_encoder() -> Encoder:
    return Encoder(*map(_fetch, FILES))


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
    notice(f"Downloading {name} of the encoder {REPOSITORY}, once.")
    try:
        return Path(hf_hub_download(REPOSITORY, name, revision=REVISION))
    except Exception as error:
        raise UserError(
            f"The encoder could not be downloaded ({type(error).__name__}). Check the connection, or copy "
            f"{' and '.join(FILES)} from https://huggingface.co/{REPOSITORY} to a folder and set WORKSCOPE_ENCODER to it."
        ) from None
