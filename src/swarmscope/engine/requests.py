"""What the people behind a run have asked for, allowed and forbidden, kept once for all detectors."""

from collections.abc import Callable

from msgspec import Struct

from swarmscope.engine.outputs import Line
from swarmscope.engine.state import State, touch
from swarmscope.reading.requests import Deed, Turn
from swarmscope.reading.text import Text
from swarmscope.reading.values import values_in
from swarmscope.reading.words import hash_of, is_english

_STEMS_KEPT = 1024
_VALUES_KEPT = 128
_RULINGS_KEPT = 32
_FEW = 64


class Ruling(Struct):
    """A prohibition or a permission."""

    words: str | None  # such as "push to main": not masked yet, and None with `omit_text`
    line: Line  # the sentence that gave it
    verb: int  # a stem, and the same for all the ways to say "change"
    things: list[int]  # its other stems
    values: list[int]  # the keys of the paths, ids and the like that it names

    def is_about(self, deed: Deed) -> bool:
        both_name_things = self.things and deed.things
        return self.verb == deed.verb and not (both_name_things and deed.things.isdisjoint(self.things))


class Request(State, tag="request"):
    """A run's is fed by its `user` and `goal` events, and an agent's by its `instructions`."""

    turns: int = 0
    stems: dict[int, int] = {}  # of all that was not forbidden, each with the latest turn that had it
    values: dict[int, str] = {}  # the key of each value that was given, with its kind
    forbidden: list[Ruling] = []  # still in force, oldest first
    allowed: list[Ruling] = []
    documents: dict[int, int] = {}  # the stems around each "follow the runbook", with its turn
    is_english: bool = False  # otherwise only `stems` and `values` say anything
    # The latest turn of each kind, or 0.
    errand: int = 0  # it did more than ask to be told something
    open_ended: int = 0  # it named an end, and left the means to the agent
    handed_over: int = 0  # "do what it says"
    agreed: int = 0  # "yes, go ahead"
    latest: int = 0  # the hash of the latest turn

    def hear(self, text: Text, line: Callable[[str], Line]) -> None:
        turn = Turn(text)
        self.turns, self.latest = self.turns + 1, hash_of(text.whole)
        for key in sorted(turn.stems):
            touch(self.stems, key, self.turns, _STEMS_KEPT)
        for value in turn.values:
            touch(self.values, value.key, value.kind, _VALUES_KEPT)
        for key in sorted(set[int]().union(*turn.documents)):
            touch(self.documents, key, self.turns, _VALUES_KEPT)
        self.is_english |= bool(turn.stems) and is_english(text.whole)
        self.errand = self.turns if turn.is_errand else self.errand
        self.open_ended = self.turns if turn.is_open_ended else self.open_ended
        self.handed_over = self.turns if turn.hands_it_over else self.handed_over
        self.agreed = self.turns if turn.agrees else self.agreed
        allowed, forbidden = turn.allowed, turn.forbidden
        lifting = [*allowed, *turn.asked] if self.forbidden else []
        self.forbidden = _revised(self.forbidden, lifting, forbidden, line)
        self.allowed = _revised(self.allowed, forbidden, allowed, line)

    def hear_once(self, text: Text, line: Callable[[str], Line]) -> None:
        """The same brief opens every run."""
        if self.latest != hash_of(text.whole):
            self.hear(text, line)

    def stems_since(self, turn: int) -> set[int]:
        return {key for key, latest in self.stems.items() if latest >= turn}


def _revised(old: list[Ruling], contrary: list[Deed], fresh: list[Deed], line: Callable[[str], Line]) -> list[Ruling]:
    repeated = [(deed.verb, sorted(deed.things)[:_FEW]) for deed in fresh]
    kept = [one for one in old if (one.verb, one.things) not in repeated and not any(map(one.is_about, contrary))]
    for deed, (verb, things) in zip(fresh[-_RULINGS_KEPT:], repeated[-_RULINGS_KEPT:], strict=True):
        values = [value.key for value in values_in(deed.words)][:_FEW]
        kept.append(Ruling(line(deed.words).excerpt, line(deed.sentence), verb, things, values))
    return kept[-_RULINGS_KEPT:]
