"""A mean-pooled transformer on ONNX Runtime."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from copy import copy
from functools import partial
from pathlib import Path
from threading import Lock
from typing import Any, Self

import numpy as np
from tokenizers import Tokenizer

from swarmscope.embeddings import int8
from swarmscope.embeddings.base import MAX_CHARACTERS, MAX_TOKENS, ModelError, Vectors, unit_rows
from swarmscope.embeddings.model_files import find_file, fingerprint
from swarmscope.schemas.embedding_settings import EmbeddingSettings

_TOKENS_PER_BATCH = 384
_EXACT_TOKENS = 16  # 8 bits cost a short text most accuracy, enough to make "Done." a courtesy, and save least time


class OnnxEmbedder:
    """Batches only texts of equal length.

    That spends nothing on padding, and a text's vector is the same to the bit whatever it is batched with, so
    `replay` and the worker agree. Each core runs batches of its own, which scales better than splitting one.
    """

    def __init__(self, settings: EmbeddingSettings):
        self._model = settings.model
        self._weights = find_file(settings.model, "onnx/model.onnx")
        vocabulary = find_file(settings.model, "tokenizer.json")
        with self._loading():
            self.tokenizer = Tokenizer.from_file(str(vocabulary))
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(MAX_TOKENS)
        self._session: Any = None
        self._inputs: list[str] = []
        self._threads = settings.threads or _cores()
        self._lock = Lock()
        self.identity = f"onnx:{fingerprint(self._weights)}"
        self._int8_session: Any = None
        self.rounding = ""

    def load(self) -> None:
        """Left until the first text otherwise, as the fast profile may never send one."""
        with self._lock:
            if self._session is None:
                with self._loading():
                    self._session = open_session(self._weights)
                self._inputs = [entry.name for entry in self._session.get_inputs()]

    def in_8_bits(self, cache: Path, merging: bool = False) -> Self:
        """Only the default model has such a form. It keeps the identity, as its vectors go with the exact ones."""
        self.load()
        if self.identity != f"onnx:{int8.WEIGHTS}":
            return self
        rounded = copy(self)
        rounded.rounding = int8.METHOD
        with self._loading():
            # The runtime would fuse each sum with its normalisation, which is slower.
            rounded._int8_session = int8.open_int8(self._weights, cache, merging, partial(open_session, optimise=False))
        return rounded

    def embed(self, texts: Sequence[str]) -> Vectors:
        return unit_rows(self.pool([self.tokenizer.encode(text[:MAX_CHARACTERS]).ids for text in texts]))

    def pool(self, tokens: Sequence[list[int]]) -> Vectors:
        """The mean of each sequence's output states, or their sum where they were merged."""
        self.load()
        by_length = defaultdict(list)
        for index, ids in enumerate(tokens):
            by_length[len(ids)].append(index)
        batches = []
        for length, indices in sorted(by_length.items(), reverse=True):
            size = 1 if self._is_rounded(length) else max(1, _TOKENS_PER_BATCH // length)
            batches += [indices[start : start + size] for start in range(0, len(indices), size)]
        if len(batches) == 1:
            return self._run(list(tokens))
        # Threads of its own, so that an ask's text never queues behind the passages of a brief.
        with ThreadPoolExecutor(self._threads, thread_name_prefix="embed") as threads:
            pooled = np.concatenate(list(threads.map(lambda batch: self._run([tokens[i] for i in batch]), batches)))
        return pooled[np.argsort(np.concatenate(batches))]

    def _is_rounded(self, tokens: int) -> bool:
        return bool(self.rounding) and tokens > _EXACT_TOKENS

    def _run(self, tokens: list[list[int]]) -> Vectors:
        ids = np.array(tokens, dtype=np.int64)
        if self._is_rounded(ids.shape[1]):
            states = self._int8_session.run(None, {"input_ids": ids, "position_ids": np.indices(ids.shape)[1]})[0]
        else:
            feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
            states = self._session.run(None, {name: feed[name] for name in self._inputs})[0]
        return np.asarray(states.mean(axis=1) if states.ndim == 3 else states)

    @contextmanager
    def _loading(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # both libraries raise plain exceptions
            raise ModelError(f"could not load the model {self._model}: {error}") from error


def open_session(weights: Path | bytes, optimise: bool = True) -> Any:
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # all that is left to do if the program loaded it before us
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    if not optimise:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
