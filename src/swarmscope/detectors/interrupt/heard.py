"""What intake hears in a user's turn. It travels with the event."""

from typing import get_args

from msgspec import Struct

from swarmscope.detectors.interrupt.phrases import InterruptType, Phrase, Urgency


class InterruptMatch(Struct):
    phrase: str
    type: InterruptType
    confidence: float
    urgency: Urgency
    match: float
    mild: bool = False  # a correction, or a doubt that is none too clear
    aside: bool = False  # the rest of the turn shows that it is not about the work in hand

    @classmethod
    def of(cls, phrase: Phrase, match: float) -> "InterruptMatch":
        return cls(phrase.text, phrase.type, phrase.confidence, phrase.urgency, match)

    def rank(self) -> tuple[int, float, float]:
        return get_args(Urgency).index(self.urgency), self.confidence, self.match


class Heard(Struct):
    match: InterruptMatch | None = None
    complaint: float = 0.0  # how much the turn sounds like one, from 0 to 1
