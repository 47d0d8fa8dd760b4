"""Spares embedding a text again. Agents repeat themselves a lot."""

import hashlib
from collections import OrderedDict
from collections.abc import Sequence
from threading import Lock

import numpy as np

from swarmscope.embeddings.base import Embedder, Vectors


class CachedEmbedder:
    def __init__(self, embedder: Embedder, size: int, full: Embedder | None = None, rough: Embedder | None = None):
        self.full = full or self  # the model to consult where these vectors are not good enough
        self.rough = rough or self  # a quicker one, whose vectors go with these
        self.identity = embedder.identity
        self.rounding = getattr(embedder, "rounding", "")
        self.tokenizer = getattr(embedder, "tokenizer", None)
        self._embedder = embedder
        self._size = size
        self._vectors: OrderedDict[bytes, Vectors] = OrderedDict()
        self._lock = Lock()  # not held while the model runs

    def embed(self, texts: Sequence[str]) -> Vectors:
        keys = [hashlib.blake2b(text.encode(), digest_size=16).digest() for text in texts]
        with self._lock:
            found = {key: self._vectors[key] for key in keys if key in self._vectors}
        if missing := {key: text for key, text in zip(keys, texts, strict=True) if key not in found}:
            for key, vector in zip(missing, self._embedder.embed(list(missing.values())), strict=True):
                found[key] = vector.copy()  # a view would keep its whole batch alive
        with self._lock:
            for key, vector in found.items():
                self._vectors[key] = vector
                self._vectors.move_to_end(key)
            while len(self._vectors) > self._size:
                self._vectors.popitem(last=False)
        return np.array([found[key] for key in keys], dtype=np.float32)
