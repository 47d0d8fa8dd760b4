"""The engine's input: an event, with all that intake worked out about it."""

from typing import get_args

from msgspec import Struct

from swarmscope.detectors.state import Array
from swarmscope.schemas.detector_settings import InterruptType, Phrase, Urgency
from swarmscope.schemas.events import Event


class InterruptMatch(Struct):
    phrase: str
    type: InterruptType
    confidence: float
    urgency: Urgency
    match: float

    @classmethod
    def of(cls, phrase: Phrase, match: float) -> "InterruptMatch":
        return cls(phrase.text, phrase.type, phrase.confidence, phrase.urgency, match)

    def rank(self) -> tuple[int, float, float]:
        return get_args(Urgency).index(self.urgency), self.confidence, self.match


class Passage(Struct, array_like=True):
    """A part of the event's text that has a vector of its own."""

    text: str
    vector: Array


class Signals(Struct, omit_defaults=True):
    """What needs a model or the network. It travels with the event, so that detect sees the same after a crash."""

    vector: Array | None = None
    courtesy: float = 0.0
    interrupt: InterruptMatch | None = None
    passages: list[Passage] = []  # of a protected brief, of a message's statements, or a query's retrieved memories
    judged_balance: float | None = None
    judge_error: str | None = None


class Observation(Struct):
    event: Event  # its id and time are always set
    signals: Signals
