"""The model-written training examples, and their encoder vectors, which ship as a plain array."""

import hashlib
import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from workscope.labelling.embedded.features import ENCODER_TOKENS, ENCODER_TURNS, Features, featurize
from workscope.labelling.encoder import REVISION, load_encoder
from workscope.labelling.labeller import Label, Match, Message, Transcript
from workscope.tables.vocabulary import ROLES, SIDES

EXAMPLES = Path(__file__).parent / "examples"
VECTORS = EXAMPLES / "vectors.npz"
WRITTEN = "written example"


def read_examples() -> tuple[list[Transcript], list[Label]]:
    transcripts, labels = [], []
    for path in sorted(EXAMPLES.glob("*.jsonl")):
        for number, line in enumerate(path.read_bytes().splitlines(), start=1):
            example, name = json.loads(line), f"{path.stem}-{number}"
            turns = [Message(ROLES[index % 2], text) for index, text in enumerate(example["turns"])]
            matches = pooled_matches(example["second"], example)
            transcripts.append(Transcript(name, turns))
            labels.append(Label(name, "labelled", WRITTEN, matches, example["completion"], example["use"]))
    return transcripts, labels


def pooled_matches(*labellings: Mapping[str, Mapping[str, int]]) -> list[Match]:
    """Every match that any labelling gave, with the last one's scope. Its probability is the share that gave it."""
    matches = []
    for side in SIDES:
        scopes = {iwa_id: scope for labelling in labellings for iwa_id, scope in labelling[side].items()}
        for iwa_id, scope in scopes.items():
            votes = sum(iwa_id in labelling[side] for labelling in labellings)
            matches.append(Match(side, iwa_id, scope, probability=votes / len(labellings)))
    return matches


@cache
def training_set() -> tuple[Features, list[Label]]:
    transcripts, labels = read_examples()
    vectors = np.array(list(map(_eight_bit_vectors(transcripts).get, map(example_key, transcripts))), np.float32)
    vectors /= np.linalg.norm(vectors, axis=-1, keepdims=True)
    return featurize(load_encoder(), transcripts, vectors), labels


def example_key(transcript: Transcript) -> str:
    """Of everything that decides an example's vectors."""
    return _digest(f"{REVISION} {ENCODER_TOKENS} {ENCODER_TURNS} {json.dumps(transcript.messages)}".encode())


def examples_digest() -> str:
    return _digest(
        b"\n".join(line for path in sorted(EXAMPLES.glob("*.jsonl")) for line in path.read_bytes().splitlines())
    )


def stored_vectors() -> dict[str, NDArray[np.int8]]:
    with np.load(VECTORS) as stored:
        return dict(zip(stored["keys"].tolist(), stored["vectors"], strict=True))


def store_vectors() -> None:
    transcripts = read_examples()[0]
    known, keys = _eight_bit_vectors(transcripts), list(map(example_key, transcripts))
    np.savez_compressed(VECTORS, keys=keys, vectors=[known[key] for key in keys])


def _eight_bit_vectors(transcripts: list[Transcript]) -> dict[str, NDArray[np.int8]]:
    """Examples that are newer than the stored array are encoded now."""
    known = stored_vectors()
    new = [transcript for transcript in transcripts if example_key(transcript) not in known]
    for transcript, vectors in zip(new, featurize(load_encoder(), new).vectors, strict=True):
        known[example_key(transcript)] = np.round(vectors / np.abs(vectors).max() * 127).astype(np.int8)
    return known


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]
