"""A text's vector as the sum of fixed token vectors. It ignores word order, and costs next to nothing."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import chain, islice

import numpy as np
from tokenizers import Tokenizer

from swarmscope.embeddings.base import MAX_CHARACTERS, MAX_TOKENS, Embedder, Vectors, unit_rows

_WORDS_KEPT = 100_000
_LONGEST_WORD = 40


class StaticEmbedder:
    """`full` is the model to consult where these vectors are not good enough."""

    def __init__(self, table: Vectors, tokenizer: Tokenizer, name: str, full: Embedder):
        self.identity = f"{name} with {full.identity}"
        self.full = full
        self._table = table
        self._tokenizer = tokenizer
        # Tokenising would be most of the cost, and words recur.
        self._known_tokens = lru_cache(_WORDS_KEPT)(self._tokens)

    def embed(self, texts: Sequence[str]) -> Vectors:
        sums = np.empty((len(texts), self._table.shape[1]), dtype=np.float32)
        for row, text in zip(sums, texts, strict=True):
            words = text[:MAX_CHARACTERS].split(maxsplit=MAX_TOKENS)[:MAX_TOKENS]
            pieces = (self._known_tokens(word) if len(word) <= _LONGEST_WORD else self._tokens(word) for word in words)
            # A text without any token, such as one of control characters, still needs a direction.
            self._table.take(list(islice(chain.from_iterable(pieces), MAX_TOKENS)) or [0], axis=0).sum(axis=0, out=row)
        return unit_rows(sums)

    def _tokens(self, word: str) -> tuple[int, ...]:
        # Some vocabularies count the space as part of the word.
        return tuple(self._tokenizer.encode(f" {word}", add_special_tokens=False).ids)
