"""The default model again, with its matrices in 8-bit integers. It is made from the model's own file, once.

Each layer's input is scaled by its own range, so this graph takes one text at a time. In its merging form, tokens whose
states are alike go on as one, which spares a third of the work: see Bolya and others, "Token Merging" (2023).
"""

import logging
import uuid
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from swarmscope.embeddings.base import Vectors

METHOD = "int8-3"  # names what is kept in the cache folder: raise it with any change to what this file computes
WEIGHTS = "759c3cd2b7fe"  # the fingerprint of the only weights for which the detectors have been checked with it
_LAYERS, _HEADS, _WIDTH = 6, 12, 384
_MERGING_LAYERS = (0, 2, 4)
_ALIKE = 0.5  # the cosine from which states are merged
_LARGEST = 63  # with all 8 bits, sums overflow on processors without VNNI, and vectors would differ between machines
_FUSED = {"DynamicQuantizeMatMul", "FusedMatMul", "Gelu"}  # ONNX Runtime's own operators

T = TypeVar("T")
log = logging.getLogger(__name__)


def open_int8(weights: Path, cache: Path, merging: bool, open_model: Callable[[Path | bytes], T]) -> T:
    path = cache / f"{METHOD}-{WEIGHTS}{'-merging' * merging}.onnx"
    with suppress(Exception):  # whatever is missing or damaged is made again, and the runtime's errors share no class
        return open_model(path)
    model = _Graph(weights).build(merging)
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
        self._counts = ""  # a row: how many tokens each state stands for. Empty before the first merge

    def build(self, merging: bool) -> bytes:
        helper, types = self._onnx.helper, self._onnx.TensorProto
        words, places, kinds = (
            self._named[f"embeddings.{x}_embeddings.weight"] for x in ("word", "position", "token_type")
        )
        states = self._add("Cast", self._add("Gather", words.astype(np.float16), "input_ids"), to=types.FLOAT)
        states = self._normalised("embeddings", states, self._add("Gather", places + kinds[0], "position_ids"))
        for layer in range(_LAYERS):
            states = self._layer(f"encoder.layer.{layer}", states, merging and layer in _MERGING_LAYERS)
        states = self._add("MatMul", self._counts, states) if merging else states
        inputs = [helper.make_tensor_value_info(x, types.INT64, [1, "tokens"]) for x in ("input_ids", "position_ids")]
        output = helper.make_tensor_value_info(states, types.FLOAT, None)
        graph = helper.make_graph(self._nodes, METHOD, inputs, [output], self._constants)
        operators = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
        return bytes(helper.make_model(graph, opset_imports=operators, ir_version=8).SerializeToString())

    def _layer(self, name: str, states: str, merging: bool) -> str:
        attended = self._dense(self._attention(f"{name}.attention.self", states), f"{name}.attention.output.dense")
        states = self._normalised(f"{name}.attention.output", attended, states, merging)
        wide = self._add("Gelu", self._dense(states, f"{name}.intermediate.dense"))
        return self._normalised(f"{name}.output", self._dense(wide, f"{name}.output.dense"), states)

    def _attention(self, name: str, states: str) -> str:
        size = _WIDTH // _HEADS
        parts = self._dense(states, f"{name}.query", f"{name}.key", f"{name}.value")
        by_head = self._add(
            "Transpose", self._add("Reshape", parts, np.array([-1, 3, _HEADS, size])), perm=[1, 2, 0, 3]
        )
        queries, keys, values = (self._add("Gather", by_head, np.array(part)) for part in range(3))
        scores = self._add("FusedMatMul", queries, keys, transB=1, alpha=size**-0.5)
        if self._counts:  # a merged state draws as much attention as its tokens would have together
            scores = self._add("Add", scores, self._add("Log", self._counts))
        heads = self._add("MatMul", self._add("Softmax", scores), values)
        return self._add("Reshape", self._add("Transpose", heads, perm=[1, 0, 2]), np.array([1, -1, _WIDTH]))

    def _merged(self, states: str) -> str:
        """A state that is like no earlier one starts a group, and each other state joins the nearest of these."""
        products = self._add("MatMul", states, self._transposed(states))
        with_earlier = self._add("Trilu", products, np.array(-1), upper=0)
        nearest = self._add("ReduceMax", with_earlier, axes=[0, 2], keepdims=0)
        is_first = self._add("Less", nearest, np.array(_ALIKE * _WIDTH, np.float32))
        groups = self._add("Hardmax", self._add("Compress", products, is_first, axis=1), axis=1)
        weights = self._add("Mul", groups, self._counts) if self._counts else groups
        counts = self._add("ReduceSum", weights, np.array([2]))
        self._counts = self._transposed(counts)
        return self._add("MatMul", self._add("Div", weights, counts), states)

    def _transposed(self, matrix: str) -> str:
        return self._add("Transpose", matrix, perm=[0, 2, 1])

    def _dense(self, states: str, *names: str) -> str:
        """The outputs of these layers, side by side."""
        matrix = np.hstack([next(self._matrices) for _ in names])
        bias = np.concatenate([self._named[f"{name}.bias"] for name in names])
        scales = np.abs(matrix).max(axis=0) / _LARGEST
        return self._add("DynamicQuantizeMatMul", states, np.round(matrix / scales).astype(np.int8), scales, "", bias)

    def _normalised(self, name: str, states: str, more: str, merging: bool = False) -> str:
        scale, bias = (self._named[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        total = self._add("Add", states, more)
        if not merging:
            return self._add("LayerNormalization", total, scale, bias, epsilon=1e-12)
        # Compared before they are scaled, as a few scales are so large that they alone would decide.
        plain = self._add("LayerNormalization", total, np.ones_like(scale), epsilon=1e-12)
        return self._add("Add", self._add("Mul", self._merged(plain), scale), bias)

    def _add(self, operator: str, *inputs: Any, **attributes: object) -> str:
        """Each input is an earlier node's name, or an array. Returns the new node's name."""
        names = [one if isinstance(one, str) else self._constant(one) for one in inputs]
        name, domain = f"node {len(self._nodes)}", "com.microsoft" if operator in _FUSED else ""
        self._nodes.append(self._onnx.helper.make_node(operator, names, [name], domain=domain, **attributes))
        return name

    def _constant(self, array: Any) -> str:
        self._constants.append(self._onnx.numpy_helper.from_array(array, name := f"constant {len(self._constants)}"))
        return name
