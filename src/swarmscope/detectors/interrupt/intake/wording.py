"""Compares a sentence with many texts by their words, where vectors would compare their subjects."""

import re
from collections import defaultdict
from functools import cached_property
from itertools import pairwise, product

import numpy as np

from swarmscope.engine.state import Array
from swarmscope.reading.text import is_negated

_ADDRESSES = re.compile(r"\byour?\b")
_OTHER_STANCE = 0.6


class Wording:
    """The texts are grouped in classes, and numbered straight through."""

    def __init__(self, classes: list[list[str]]):
        self.classes = classes
        self.texts = [text for some in classes for text in some]

    def likeness(self, sentence: str) -> Array:
        """The cosine with each text, over words and pairs of words."""
        terms, (holders, lengths) = _terms(sentence), self._index
        hits = [np.empty(0, dtype=int), *(holders[term] for term in terms if term in holders)]
        return np.asarray(np.bincount(np.concatenate(hits), minlength=len(lengths)) / (lengths * len(terms) ** 0.5))

    def accord(self, sentence: str) -> Array:
        """With each text: 1 if it takes the same stance, and less for each difference."""
        return self._accords[_stance(sentence)]

    @cached_property
    def _index(self) -> tuple[dict[str, Array], Array]:
        terms, holders = [_terms(text) for text in self.texts], defaultdict(list)
        for number, some in enumerate(terms):
            for term in some:
                holders[term].append(number)
        return {term: np.array(numbers) for term, numbers in holders.items()}, np.sqrt([len(some) for some in terms])

    @cached_property
    def _accords(self) -> dict[tuple[bool, ...], Array]:
        stances = np.array([_stance(text) for text in self.texts])
        possible = product((False, True), repeat=stances.shape[1])
        return {stance: _OTHER_STANCE ** (stances != stance).sum(axis=1) for stance in possible}


def _terms(sentence: str) -> set[str]:
    words = sentence.split()
    return {*words, *map(" ".join, pairwise(["<", *words, ">"]))}


def _stance(sentence: str) -> tuple[bool, ...]:
    """Vectors hardly show whether a sentence denies, or whether it addresses the listener."""
    return is_negated(sentence), bool(_ADDRESSES.search(sentence))
