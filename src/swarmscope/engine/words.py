"""Words as sorted arrays of hashes: compact, quick to compare, and no copy of the text."""

import math
import zlib
from collections.abc import Iterable, Iterator
from itertools import filterfalse, groupby
from typing import NamedTuple

import numpy as np
from msgspec import field

from swarmscope.engine.state import Array, State
from swarmscope.reading.words import ASCII_BREAKS, CHARACTERS_READ, hash_of, split_words

_IDEOGRAPHS = "\u3400"
_BUCKETS = 1 << 15
_LOW_BITS = np.array(_BUCKETS - 1, dtype=np.intp)  # of a hash, which give its bucket
_HALVE_AT = 4000
_PRIOR_MESSAGES = 50  # so that a swarm's first few messages, which may be an echo, cannot make words boilerplate


class Lexis(NamedTuple):
    """What the detectors compare of a text's words, as hashes in lower case."""

    words: Array
    opening: int
    figures: int  # of all words that hold a digit, in their order


def lexis_of(text: str) -> Lexis:
    if text.isascii():
        terms = text[:CHARACTERS_READ].encode().translate(ASCII_BREAKS).lower().split()
        figures = list(filterfalse(bytes.isalpha, terms))
        return Lexis(_hash_set(terms), zlib.crc32(b"".join(terms[:1])), zlib.crc32(b" ".join(figures)))
    tokens = split_words(text)
    opening, figured = "".join(tokens[:1]), " ".join(filterfalse(str.isalpha, tokens))
    words = word_set(tokens if "".join(tokens).isascii() else _with_neighbours(tokens))
    return Lexis(words, hash_of(opening.lower()), hash_of(figured.lower()))


def _with_neighbours(tokens: list[str]) -> Iterator[str]:
    """A script without spaces comes letter by letter, and any two texts in it share most of its letters."""
    for is_letter, group in groupby(tokens, key=lambda token: len(token) == 1 and not token.isascii()):
        if is_letter:
            letters = "".join(group)
            size = 2 if letters[0] >= _IDEOGRAPHS else 3
            yield from (letters[start : start + size] for start in range(len(letters)))
        else:
            yield from group


def word_set(words: Iterable[str]) -> Array:
    return _hash_set(" ".join(words).lower().encode().split())


def _hash_set(terms: list[bytes]) -> Array:
    hashes = set(map(zlib.crc32, terms))
    ordered = np.fromiter(hashes, dtype="<u4", count=len(hashes))
    ordered.sort()
    return ordered


def no_words() -> Array:
    return np.zeros(0, dtype="<u4")


def among(words: Array, known: Array) -> Array:
    """For each of `words`, whether the sorted array `known` holds it."""
    if not len(known):
        return np.zeros(len(words), dtype=bool)
    found: Array = known.take(known.searchsorted(words), mode="clip") == words
    return found


def may_overlap(words: Array, others: Array, share: float) -> bool:
    """Whether, by their sizes alone, two sets can have this share of all their words in common."""
    return min(len(words), len(others)) >= share * max(len(words), len(others)) - 1e-9


def union(*arrays: Array) -> Array:
    """Sorted, and each word once. `np.unique` takes several times as long."""
    words = np.concatenate(arrays)
    words.sort(kind="stable")  # which only has to merge arrays that are sorted already
    is_first = np.empty(len(words), dtype=bool)
    is_first[:1], is_first[1:] = True, words[1:] != words[:-1]
    distinct: Array = words[is_first]
    return distinct


class WordCounts(State, tag="words"):
    """In how many of a swarm's messages each word occurs. Boilerplate is in many, and so weighs little."""

    messages: int = 0
    counts: Array = field(default_factory=lambda: np.zeros(_BUCKETS, dtype="<u2"))

    def add(self, words: Array) -> None:
        self.counts[words & _LOW_BITS] += 1
        self.messages += 1
        if self.messages >= _HALVE_AT:
            self.counts >>= 1
            self.messages //= 2

    def weights(self, words: Array) -> Array:
        # The added hundredth keeps one-off words, such as ids, from outweighing all the rest.
        messages = self.messages + _PRIOR_MESSAGES
        weights: Array = math.log(1.02 * messages) - np.log(self.counts[words & _LOW_BITS] + 0.01 * messages)
        return weights
