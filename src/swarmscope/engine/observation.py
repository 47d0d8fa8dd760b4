"""The engine's input: an event, with all that intake worked out about it."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from msgspec import Struct

from swarmscope.engine.state import Array, pack
from swarmscope.engine.words import Lexis, lexis_of
from swarmscope.reading.words import split_words
from swarmscope.schemas.events import Event


class Passage(Struct, array_like=True):
    """A part of the event's text that has a vector of its own."""

    text: str
    vector: Array
    detector: str = ""  # that asked for it; none for a brief's


class Signals(Struct, omit_defaults=True):
    """What needs a model or the network. It travels with the event, so that detect sees the same after a crash."""

    vector: Array | None = None
    courtesy: float = 0.0
    passages: list[Passage] = []
    judged_balance: float | None = None
    judge_error: str | None = None
    unread: str | None = None  # the language of a text that the model cannot read, and so has no vector
    text_key: str = ""  # with protected text: the key of its placeholders, unless that is `redaction.key`
    by_detector: dict[str, bytes] = {}  # what each one's `intake` worked out, packed
    # Only in stored records:
    interrupt: Any = None
    complaint: float = 0.0

    def __post_init__(self) -> None:
        """Records of 0.1 and 0.2 have fields of their own for two detectors."""
        if self.interrupt or self.complaint:
            self.by_detector["interrupt"] = pack({"match": self.interrupt, "complaint": self.complaint})
        if self.judged_balance is not None or self.judge_error:
            self.by_detector["trust"] = pack({"balance": self.judged_balance, "error": self.judge_error})


@dataclass
class Observation:
    event: Event  # its id and time are always set
    signals: Signals

    @cached_property
    def content(self) -> str | None:
        return self.event.content()

    @cached_property
    def tokens(self) -> list[str]:
        return split_words(self.content or "")

    @cached_property
    def lexis(self) -> Lexis:
        return lexis_of(self.content or "")


def read_ahead(items: Iterable[object]) -> None:
    """Optional. Work that needs no state takes a third less time in a loop of its own, which stays in the cache."""
    for item in items:
        if isinstance(item, Observation) and item.signals.vector is not None:
            item.lexis = lexis_of(item.content or "")
