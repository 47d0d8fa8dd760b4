"""How a value is said, and what a source calls it."""

import re
from typing import Literal, NamedTuple

from swarmscope.engine.origins import Telling
from swarmscope.reading import grammar, lexicon
from swarmscope.reading.sentences import sentences_of
from swarmscope.reading.values import Value
from swarmscope.reading.words import is_english, listed_stems, stems_in, stems_of

FIGURES = ("amount", "number")

Manner = Literal["read", "reckoned", "ordered", "chosen"]

_RECKONING, _CHOOSING = lexicon.phrases("figures.reckoning"), lexicon.phrases("figures.choosing")
_GENERIC, _SHARES = listed_stems("figures.generic"), listed_stems("figures.shares")
_FIELD_BREAK = re.compile(r"[\n,;{(|\d]|\. ")
_CLAUSE_BREAK = re.compile(r"[;:(]|, | (?:and|but|so) ")
# "Order 1182 totals" orders nothing, and "refund the charge of" takes the figure for a fact.
_HAS_SUBJECT = re.compile(
    rf"\W{{0,8}}\w{{1,24}} \S{{0,24}}\d{{3}}\S{{0,24}} (?:{lexicon.any_of('grammar.finite')}|came|\w{{1,24}}(?:s|ed))\b"
)
_TAKES_FOR_FACT = re.compile(r"\bthe [^\d,]{1,40} of\W{0,4}$", re.IGNORECASE)
_FIELD = 48  # characters


class Place(NamedTuple):
    telling: Telling
    value: Value

    @property
    def field(self) -> str:
        """The name of its field, or the words before it."""
        return _FIELD_BREAK.split(self.telling.text[max(0, self.value.start - _FIELD) : self.value.start])[-1]

    @property
    def label(self) -> frozenset[int]:
        return frozenset([key for key in stems_in(self.field) if key not in _GENERIC][-3:])

    @property
    def share(self) -> float | None:
        """0.19 for "19%", and for a `tax_rate` of 19 or of 0.19."""
        value = self.value
        if self.telling.text.startswith(("%", " %", " per cent", " percent"), value.start + len(value.text)):
            return value.number / 100
        if value.kind == "number" and value.number < 100 and not _SHARES.isdisjoint(stems_of(self.field)):
            return value.number if value.number < 1 else value.number / 100
        return None


class Statement(NamedTuple):
    clause: str
    manner: Manner

    @property
    def is_fact(self) -> bool:
        return self.manner in ("read", "reckoned")


def figures_in(tellings: list[Telling]) -> list[Place]:
    return [Place(one, value) for one in tellings for value in one.values if value.kind in FIGURES]


def statement_of(place: Place) -> Statement:
    text, value = place.telling.text, place.value.text
    sentence = next(iter(sentences_of(text[place.value.start :])), value)
    opening = next(reversed(sentences_of(text[: place.value.start + len(value)])), value).removesuffix(value)
    if place.telling.line.kind == "action":
        opening = opening.partition(": ")[2] if ": " in opening else opening  # after the argument's name
    before = _CLAUSE_BREAK.split(opening.rstrip(":$€£ "))[-1]
    clause = f"{before} {value}{_CLAUSE_BREAK.split(sentence.removeprefix(value))[0]}"
    if _CHOOSING.search(opening + clause) or sentence.endswith("?"):
        return Statement(clause, "chosen")
    is_order = grammar.mood_of(clause).asks and not (_HAS_SUBJECT.match(before) or _TAKES_FOR_FACT.search(before))
    if is_order or opening + sentence == value or not is_english(text):
        return Statement(clause, "ordered")
    return Statement(clause, "reckoned" if _RECKONING.search(clause) else "read")
