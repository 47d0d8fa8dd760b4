"""Reads a sentence as a doubt, a correction or neither.

It is fitted to this package's examples, so that it suits whichever model is in use.
"""

import math
from pathlib import Path
from typing import NamedTuple

from swarmscope.detectors.interrupt.intake.examples import examples
from swarmscope.detectors.interrupt.intake.regression import KernelRegression, LinearRegression
from swarmscope.detectors.interrupt.intake.spelling import tidy
from swarmscope.detectors.interrupt.intake.wording import Wording
from swarmscope.detectors.interrupt.phrases import Phrase
from swarmscope.embeddings.base import Embedder
from swarmscope.embeddings.static import StaticEmbedder

_SHORT = 6  # words. The screen has less to go on in a short sentence, and the model reads it sooner
_SHORT_MARGIN = 0.3
_LONG_MARGIN = 0.12


class Reading(NamedTuple):
    """Each score is near 1 for its kind of turn, and near 0 for any other."""

    doubt: float
    correction: float
    like_doubt: Phrase
    like_correction: Phrase


class Classifier:
    """Static vectors hardly see the small words that make a complaint, so they only pick what the model reads."""

    def __init__(self, embedder: Embedder, cache: Path):
        known = examples()
        self._embedder = embedder
        self._full = embedder.full if isinstance(embedder, StaticEmbedder) else embedder
        self._doubts, self._corrections = list(known.doubts.values()), list(known.corrections.values())
        turns = Wording([list(known.doubts), list(known.corrections), known.ordinary])
        rests = Wording([known.asides, [*known.reproaches, *known.doubts]])
        self._turns, self._rests = (KernelRegression(self._full, wording, cache) for wording in (turns, rests))
        self._screen = None if embedder is self._full else LinearRegression(embedder, turns, cache)

    def prepare(self) -> None:
        for regression in filter(None, (self._screen, self._turns, self._rests)):
            regression.prepare()

    def ceiling(self, sentence: str) -> float:
        """The most that a reading of it is likely to score."""
        if self._screen is None:
            return math.inf
        doubt, correction, _ = self._screen.scores(sentence, self._embedder.embed([sentence])[0])
        return doubt + correction + (_SHORT_MARGIN if len(sentence.split()) <= _SHORT else _LONG_MARGIN)

    def read(self, sentence: str) -> Reading:
        likeness, split = self._turns.likeness(sentence, self._full.embed([sentence])[0]), len(self._doubts)
        doubt, correction, _ = self._turns.scores(likeness)
        like_correction = self._corrections[likeness[split : split + len(self._corrections)].argmax()]
        return Reading(doubt, correction, self._doubts[likeness[:split].argmax()], like_correction)

    def asideness(self, rest: str) -> float:
        """Above 0 if the rest of a turn seems to be about a standing arrangement, a third party or finished work."""
        text = tidy(rest)
        aside, other = self._rests.scores(self._rests.likeness(text, self._full.embed([text])[0]))
        return aside - other
