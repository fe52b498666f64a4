"""The encoder's BERT layers as an 8-bit ONNX graph, built from the publisher's weights so that no PyTorch is needed."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

LAYERS, HEADS, EPSILON = 12, 12, 1e-12
RUNTIME_OPERATORS = "com.microsoft"

Tensors = dict[str, NDArray[np.float32]]


class Transformer:
    def __init__(self, weights_file: Path) -> None:
        tensors = _mapped_tensors(weights_file)
        # Four fifths of the file. It stays mapped, so only the rows of tokens that occur are ever read.
        self._words = tensors["embeddings.word_embeddings.weight"]
        self._places = (
            tensors["embeddings.position_embeddings.weight"] + tensors["embeddings.token_type_embeddings.weight"][0]
        )
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # Short sequences run faster side by side than split over cores.
        self._session = onnxruntime.InferenceSession(_Graph(tensors).serialised(), options, ["CPUExecutionProvider"])

    def states(self, ids: Sequence[int]) -> NDArray[np.float32]:
        """The last layer's vector for each token."""
        embedded = self._words[list(ids)] + self._places[: len(ids)]
        return np.asarray(self._session.run(None, {"embedded": embedded[None]})[0][0])


def _mapped_tensors(path: Path) -> Tensors:
    """A safetensors file is the length of a JSON header, that header, and the raw arrays."""
    data = np.memmap(path, np.uint8, "r")
    start = 8 + int.from_bytes(data[:8].tobytes(), "little")
    return {
        name: np.asarray(data[start:][slice(*entry["data_offsets"])]).view("<f4").reshape(entry["shape"])
        for name, entry in json.loads(data[8:start].tobytes()).items()
        if entry.get("dtype") == "F32"
    }


class _Graph:
    def __init__(self, tensors: Tensors) -> None:
        self.tensors = tensors
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def serialised(self) -> bytes:
        states = self.node(
            "LayerNormalization", "embedded", *self.scale_and_bias("embeddings"), domain="", epsilon=EPSILON
        )
        for layer in range(LAYERS):
            states = self.layer(states, f"encoder.layer.{layer}")
        ends = (
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, "tokens", None])]
            for name in ("embedded", states)
        )
        graph = helper.make_graph(self.nodes, "encoder", next(ends), next(ends), self.constants)
        operators = [helper.make_opsetid("", 17), helper.make_opsetid(RUNTIME_OPERATORS, 1)]
        return bytes(helper.make_model(graph, opset_imports=operators, ir_version=9).SerializeToString())

    def layer(self, states: str, name: str) -> str:
        projections = (self.linear(states, f"{name}.attention.self.{part}") for part in ("query", "key", "value"))
        attended = self.node("MultiHeadAttention", *projections, num_heads=HEADS)
        states = self.residual(attended, states, f"{name}.attention.output")
        return self.residual(
            self.node("Gelu", self.linear(states, f"{name}.intermediate.dense")), states, f"{name}.output"
        )

    def residual(self, update: str, states: str, name: str) -> str:
        projected = self.linear(update, f"{name}.dense")
        return self.node("SkipLayerNormalization", projected, states, *self.scale_and_bias(name), epsilon=EPSILON)

    def linear(self, states: str, name: str) -> str:
        weight = self.tensors[f"{name}.weight"].T
        scale = np.abs(weight).max(axis=0) / 63  # Seven bits: with eight, AVX2's 16-bit sums overflow.
        quantised, bias = self.constant(np.round(weight / scale).astype(np.int8)), self.tensors[f"{name}.bias"]
        return self.node("DynamicQuantizeMatMul", states, quantised, self.constant(scale), "", self.constant(bias))

    def scale_and_bias(self, name: str) -> list[str]:
        return [self.constant(self.tensors[f"{name}.LayerNorm.{part}"]) for part in ("weight", "bias")]

    def constant(self, array: NDArray[Any]) -> str:
        self.constants.append(numpy_helper.from_array(array, name := f"constant{len(self.constants)}"))
        return name

    def node(self, operator: str, *inputs: str, domain: str = RUNTIME_OPERATORS, **attributes: Any) -> str:
        self.nodes.append(
            helper.make_node(operator, inputs, [name := f"node{len(self.nodes)}"], domain=domain, **attributes)
        )
        return name
