"""The default model again, with its matrices in 8-bit integers. It is made from the model's own file, once.

Each layer's input is scaled by its own range, so this graph takes one text at a time.
"""

import logging
import uuid
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from swarmscope.embeddings.base import Vectors

METHOD = "int8-2"  # names what is kept in the cache folder: raise it with any change to what this file computes
WEIGHTS = "759c3cd2b7fe"  # the fingerprint of the only weights for which the detectors have been checked with it
_LAYERS, _HEADS = 6, 12
_LARGEST = 63  # with all 8 bits, sums overflow on processors without VNNI, and vectors would differ between machines
_FUSED = {"DynamicQuantizeMatMul", "MultiHeadAttention", "BiasGelu"}  # ONNX Runtime's own operators

T = TypeVar("T")
log = logging.getLogger(__name__)


def open_int8(weights: Path, cache: Path, open_model: Callable[[Path | bytes], T]) -> T:
    path = cache / f"{METHOD}-{WEIGHTS}.onnx"
    with suppress(Exception):  # whatever is missing or damaged is made again, and the runtime's errors share no class
        return open_model(path)
    model = _Graph(weights).build()
    partial = path.with_suffix(f".{uuid.uuid4().hex}.partial")  # other processes may be making it too
    try:
        cache.mkdir(parents=True, exist_ok=True)
        partial.write_bytes(model)
        partial.replace(path)
    except OSError as error:
        log.warning("Cannot keep the model in %s (%s), so each start is slower; set cache_dir", cache, error.strerror)
        with suppress(OSError):
            partial.unlink()
    return open_model(model)


class _Graph:
    """BERT's encoder, without the mask and the reshaping that a padded batch needs."""

    def __init__(self, weights: Path):
        import onnx

        source = onnx.load(weights).graph
        self._onnx: Any = onnx
        self._named = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in source.initializer}
        # The export numbers its matrices, so only their order tells them apart.
        factors = (node.input[1] for node in source.node if node.op_type == "MatMul")
        self._matrices: Iterator[Vectors] = (self._named[name] for name in factors if name in self._named)
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def build(self) -> bytes:
        helper, types = self._onnx.helper, self._onnx.TensorProto
        words, places, kinds = (
            self._named[f"embeddings.{x}_embeddings.weight"] for x in ("word", "position", "token_type")
        )
        states = self._add("Cast", self._add("Gather", words.astype(np.float16), "input_ids"), to=types.FLOAT)
        states = self._normalised("embeddings", states, self._add("Gather", places + kinds[0], "position_ids"))
        for layer in range(_LAYERS):
            states = self._layer(f"encoder.layer.{layer}", states)
        inputs = [helper.make_tensor_value_info(x, types.INT64, [1, "tokens"]) for x in ("input_ids", "position_ids")]
        output = helper.make_tensor_value_info(states, types.FLOAT, None)
        graph = helper.make_graph(self._nodes, METHOD, inputs, [output], self._constants)
        operators = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
        return bytes(helper.make_model(graph, opset_imports=operators, ir_version=8).SerializeToString())

    def _layer(self, name: str, states: str) -> str:
        parts = [self._dense(states, f"{name}.attention.self.{part}") for part in ("query", "key", "value")]
        attended = self._dense(
            self._add("MultiHeadAttention", *parts, num_heads=_HEADS), f"{name}.attention.output.dense"
        )
        states = self._normalised(f"{name}.attention.output", attended, states)
        wide = self._add("BiasGelu", self._dense(states), self._named[f"{name}.intermediate.dense.bias"])
        return self._normalised(f"{name}.output", self._dense(wide, f"{name}.output.dense"), states)

    def _dense(self, states: str, bias_of: str = "") -> str:
        matrix = next(self._matrices)
        scales = np.abs(matrix).max(axis=0) / _LARGEST
        bias = ("", self._named[f"{bias_of}.bias"]) if bias_of else ()
        return self._add("DynamicQuantizeMatMul", states, np.round(matrix / scales).astype(np.int8), scales, *bias)

    def _normalised(self, name: str, *summands: str) -> str:
        scale, bias = (self._named[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return self._add("LayerNormalization", self._add("Add", *summands), scale, bias, epsilon=1e-12)

    def _add(self, operator: str, *inputs: Any, **attributes: float) -> str:
        """Each input is an earlier node's name, or an array. Returns the new node's name."""
        names = [one if isinstance(one, str) else self._constant(one) for one in inputs]
        name, domain = f"node {len(self._nodes)}", "com.microsoft" if operator in _FUSED else ""
        self._nodes.append(self._onnx.helper.make_node(operator, names, [name], domain=domain, **attributes))
        return name

    def _constant(self, array: Any) -> str:
        self._constants.append(self._onnx.numpy_helper.from_array(array, name := f"constant {len(self._constants)}"))
        return name
