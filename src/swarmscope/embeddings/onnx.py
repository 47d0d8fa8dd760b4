"""A mean-pooled transformer on ONNX Runtime."""

import os
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnxruntime
from tokenizers import Tokenizer

from swarmscope.embeddings.base import MAX_CHARACTERS, MAX_TOKENS, ModelError, Vectors, unit_rows
from swarmscope.embeddings.model_files import find_file, fingerprint
from swarmscope.schemas.settings import EmbeddingSettings

_TOKENS_PER_BATCH = 384


class OnnxEmbedder:
    """Batches only texts of equal length.

    That spends nothing on padding, and a text's vector is the same to the bit whatever it is batched with, so
    `replay` and the worker agree. Each core runs batches of its own, which scales better than splitting one.
    """

    def __init__(self, settings: EmbeddingSettings):
        weights = find_file(settings.model, "onnx/model.onnx")
        vocabulary = find_file(settings.model, "tokenizer.json")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        try:
            self._session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
            self.tokenizer = Tokenizer.from_file(str(vocabulary))
        except Exception as error:  # both libraries raise plain exceptions
            raise ModelError(f"could not load the model {settings.model}: {error}") from error
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(MAX_TOKENS)
        self._inputs = [entry.name for entry in self._session.get_inputs()]
        self._threads = ThreadPoolExecutor(settings.threads or _cores(), thread_name_prefix="embed")
        self.identity = f"onnx:{fingerprint(weights)}"

    def embed(self, texts: Sequence[str]) -> Vectors:
        return unit_rows(self.pool([self.tokenizer.encode(text[:MAX_CHARACTERS]).ids for text in texts]))

    def pool(self, tokens: Sequence[list[int]]) -> Vectors:
        """The mean of each sequence's output states."""
        by_length = defaultdict(list)
        for index, ids in enumerate(tokens):
            by_length[len(ids)].append(index)
        batches = []
        for length, indices in sorted(by_length.items(), reverse=True):
            size = max(1, _TOKENS_PER_BATCH // length)
            batches += [indices[start : start + size] for start in range(0, len(indices), size)]
        pooled = np.concatenate(list(self._threads.map(lambda batch: self._run([tokens[i] for i in batch]), batches)))
        return pooled[np.argsort(np.concatenate(batches))]

    def _run(self, tokens: list[list[int]]) -> Vectors:
        ids = np.array(tokens, dtype=np.int64)
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        states = self._session.run(None, {name: feed[name] for name in self._inputs})[0]
        return np.asarray(states.mean(axis=1) if states.ndim == 3 else states)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
