"""Learns from outcomes what the general signs miss: ridge regression on a run's tools and words, in bounded state."""

from collections.abc import Collection, Sequence
from math import sqrt

import numpy as np
from msgspec import Struct, field

from swarmscope.engine.state import Array, State, touch

_BUCKETS = 1 << 13
_WAITING_KEPT = 1000
_TAUGHT_KEPT = 400
_RIDGE = 1.0
_REVISED = 24  # earlier examples, in rotation, at each outcome
_LEAST_OF_EACH = 10  # failed and good runs, before the ranking is judged
_CLEARLY = 1.64  # standard errors: one-sided, at 5%


class Example(Struct, array_like=True):
    buckets: Array
    sizes: list[int]  # of the groups that the buckets come in. Each group weighs the same
    prior: float  # what the general signs alone gave
    risk: float = 0.0  # as it was given, before the outcome
    failed: bool = False
    dual: float = 0.0  # its part in the weights

    @classmethod
    def of(cls, groups: Sequence[Collection[int]], prior: float) -> "Example":
        distinct = [sorted({key % _BUCKETS for key in group}) for group in ([0], *groups)]
        return cls(np.array([key for one in distinct for key in one], dtype="<u2"), list(map(len, distinct)), prior)

    @property
    def strengths(self) -> Array:
        return np.repeat([0.5 / sqrt(size or 1) for size in self.sizes], self.sizes)


class Learner(State, tag="risk.learner"):
    weights: Array = field(default_factory=lambda: np.zeros(0, dtype="<f4"))  # empty until the first outcome
    waiting: dict[str, Example] = {}  # by run
    taught: dict[str, Example] = {}
    cursor: int = 0
    ranking: float | None = None
    is_useful: bool = True

    def lift(self, example: Example) -> float:
        """What the outcomes add to its prior."""
        return float(self.weights[example.buckets] @ example.strengths) if len(self.weights) else 0.0

    def expect(self, run: str, example: Example) -> None:
        touch(self.waiting, run, example, _WAITING_KEPT)

    def learn(self, run: str, failed: bool) -> bool:
        """False if the run is not known, or no longer. A second outcome corrects the first."""
        if (example := self.waiting.pop(run, None) or self.taught.get(run)) is None:
            return False
        if earlier_one := self.taught.pop(run, None):
            self._shift(earlier_one, -earlier_one.dual)
        if not len(self.weights):
            self.weights = np.zeros(_BUCKETS, dtype="<f4")
        example.failed, self.taught[run] = failed, example
        if len(self.taught) > _TAUGHT_KEPT:
            oldest = self.taught.pop(next(iter(self.taught)))
            self._shift(oldest, -oldest.dual)
        earlier = list(self.taught.values())
        self.cursor = (self.cursor + _REVISED) % len(earlier)
        for one in (example, *(earlier[self.cursor :] + earlier)[: min(_REVISED, len(earlier))]):
            error = one.failed - one.prior - self.lift(one) - _RIDGE * one.dual
            self._shift(one, error / (float((one.strengths**2).sum()) + _RIDGE))
        self._rank(earlier)
        return True

    def _shift(self, example: Example, amount: float) -> None:
        example.dual += amount
        np.add.at(self.weights, example.buckets, (amount * example.strengths).astype("<f4"))

    def _rank(self, examples: list[Example]) -> None:
        bad, good = (np.array([one.risk for one in examples if one.failed == side]) for side in (True, False))
        self.ranking, self.is_useful = None, True
        if min(len(bad), len(good)) >= _LEAST_OF_EACH:
            self.ranking = float((np.sign(bad[:, None] - good).mean() + 1) / 2)
            by_chance = sqrt((len(bad) + len(good) + 1) / (12 * len(bad) * len(good)))
            self.is_useful = self.ranking > 0.5 + _CLEARLY * by_chance
