"""What the patterns of `loop` share."""

from collections.abc import Sequence
from itertools import pairwise
from statistics import median
from typing import NamedTuple


class Repetition(NamedTuple):
    pattern: str
    repeats: int
    needed: int
    agents: list[str]
    summary: str
    events: list[str]
    passage: str | None = None  # the part of this event to show
    tool: str | None = None


def typical_gap(seconds: Sequence[float]) -> float:
    """The median, which one wrong timestamp cannot move."""
    return median(abs(after - before) for before, after in pairwise(seconds)) if len(seconds) > 1 else 0.0
