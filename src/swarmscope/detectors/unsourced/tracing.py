"""Follows a value back to where an agent first said it, and holds it against what people and tools had given."""

import re
from typing import NamedTuple

from swarmscope.detectors.unsourced.arithmetic import follows_from, is_sum_of_some
from swarmscope.engine.origins import Telling
from swarmscope.reading import grammar, lexicon
from swarmscope.reading.sentences import sentences_of
from swarmscope.reading.values import Value
from swarmscope.reading.words import is_english, listed_stems, split_words, stems_in, stems_of

FIGURES = ("amount", "number")

_RECKONING, _CHOOSING = lexicon.phrases("figures.reckoning"), lexicon.phrases("figures.choosing")
_GENERIC, _SHARES = listed_stems("figures.generic"), listed_stems("figures.shares")
_SPELLED: dict[str, int] = lexicon.table("figures.spelled")
_FIELD_BREAK = re.compile(r"[\n,;{(|\d]|\. ")
_CLAUSE_BREAK = re.compile(r"[;:(]|, | (?:and|but|so) ")
# "Order 1182 totals" orders nothing, and "refund the charge of" takes the figure for a fact.
_TAKES_FOR_FACT = re.compile(
    rf"^\W*\w+ \S*\d\d\d\S* (?:{lexicon.any_of('grammar.finite')}|came|\w+(?:s|ed))\b|\bthe [^\d,]{{1,40}} of\W*$", re.I
)
_DIGIT = re.compile(r"\d")
_SMALL = 12  # a whole number up to this may be a count of anything
_SOURCES_BACK = 6
_STEPS_BACK = 3


class Place(NamedTuple):
    telling: Telling
    value: Value


class Lineage(NamedTuple):
    born: Place
    is_stated: bool  # as a fact, and not as a choice, an order or a reckoning
    against: Place | None = None  # the source that says otherwise


def trace(value: Value, tellings: list[Telling], is_whole: bool, back: int = _STEPS_BACK) -> Lineage | None:
    """None if it was given, or follows from what was. A figure worked out from a false one has that one's lineage."""
    holders = [(n, Place(one, found)) for n, one in enumerate(tellings) if (found := one.find(value.key))]
    if not holders or holders[0][1].telling.role != "agent":
        return None
    if any(place.telling.role in ("person", "tool") for _, place in holders):
        return None
    at, born = holders[0]
    sources = [one for one in reversed(tellings[:at]) if one.role != "agent"]
    clause, is_stated = _statement(born)
    if value.kind not in FIGURES:
        if any(value.text.lower() in one.text.lower() for one in sources):
            return None
        return Lineage(born, is_stated, _contradiction(born, clause, sources, is_stated, is_whole))
    if value.number.is_integer() and value.number <= _SMALL:
        return Lineage(born, False, _by_label(born, clause, sources) if is_stated and is_whole else None)
    given = _operands(born.telling, sources)
    if follows_from(value, given, 1) or any(is_sum_of_some(value, column) for column in _columns(sources)):
        return None
    if against := _contradiction(born, clause, sources, is_stated, is_whole):
        return None if follows_from(value, given, 2) else Lineage(born, is_stated, against)
    near = [other for one in tellings[max(0, at - 2) : at + 1] if one.role == "agent" for other in one.values]
    for other in near if back else ():
        if other.kind in FIGURES and other.number not in (value.number, *given):
            is_earlier = not born.telling.find(other.key) or _came_first(other, born, tellings[:at])
            if is_earlier and follows_from(value, [other.number, *given], 1):
                return trace(other, tellings, is_whole, back - 1)
    said = [other.number for other in born.telling.values if other.kind in FIGURES and other.key != value.key]
    if follows_from(value, [*said[:3], *given], 3):
        return None
    # A rate opens too many ways to reckon, such as interest over years.
    has_rate = any(_share(one.text, x) for one in (born.telling, *sources[:1]) for x in one.values if x.kind in FIGURES)
    return Lineage(born, is_stated and not has_rate)


def _columns(sources: list[Telling]) -> list[list[float]]:
    """Figures that go by one name."""
    columns: dict[frozenset[int], list[float]] = {}
    for one in sources[:_SOURCES_BACK]:
        for value in one.values:
            if value.kind in FIGURES:
                columns.setdefault(frozenset(_label(one.text, value)), []).append(value.number)
    return list(columns.values())


def _came_first(other: Value, born: Place, before: list[Telling]) -> bool:
    first = born.telling.find(other.key) or other
    return first.start < born.value.start or any(one.find(other.key) for one in before)


def _operands(birth: Telling, sources: list[Telling]) -> list[float]:
    """The latest sources' figures come first."""
    figures = [(one, value) for one in (birth, *sources) for value in one.values if value.kind in FIGURES]
    shares = [share for one, value in figures if (share := _share(one.text, value))]
    plain = [value.number for one, value in figures if one is not birth]
    spelled = [number for one in (birth, *sources) if one.role in ("person", "agent") for number in _spelled(one.text)]
    return [*(x for share in shares[:2] for x in (1 + share, 1 - share, share)), *spelled, *plain]


def _share(text: str, value: Value) -> float | None:
    """0.19 for "19%", and for a `tax_rate` of 19 or of 0.19."""
    if text.startswith(("%", " %", " per cent", " percent"), value.start + len(value.text)):
        return value.number / 100
    if value.kind == "number" and value.number < 100 and not _SHARES.isdisjoint(stems_of(_field(text, value))):
        return value.number if value.number < 1 else value.number / 100
    return None


def _spelled(text: str) -> list[float]:
    return [_SPELLED[word] for word in split_words(text.lower()) if word in _SPELLED]


def _statement(born: Place) -> tuple[str, bool]:
    """The clause that holds the value, and whether it states a fact."""
    text, value = born.telling.text, born.value.text
    sentence = next((one for one in sentences_of(text) if value in one), text)
    if born.telling.line.kind == "action":
        sentence = sentence.partition(": ")[2] or sentence  # after the argument's name
    before, _, after = sentence.partition(value)
    before = _CLAUSE_BREAK.split(before.rstrip(":$€£ "))[-1]
    clause = f"{before} {value}{_CLAUSE_BREAK.split(after)[0]}"
    is_order = grammar.mood_of(clause).asks and not _TAKES_FOR_FACT.search(before)
    is_own = _CHOOSING.search(sentence.partition(value)[0] + clause) or _RECKONING.search(clause)
    is_bare = sentence == value or sentence.endswith("?")
    return clause, not (is_order or is_own or is_bare) and is_english(text)


def _contradiction(born: Place, clause: str, sources: list[Telling], is_stated: bool, is_whole: bool) -> Place | None:
    places = (Place(one, value) for one in sources[:_SOURCES_BACK] for value in one.values)
    slip = next((place for place in places if _is_slip(born.value, place.value, is_stated)), None)
    return slip or (_by_label(born, clause, sources) if is_stated and is_whole else None)


def _is_slip(said: Value, given: Value, is_stated: bool) -> bool:
    """A misplaced decimal point, two digits that changed places, or one wrong digit in an id."""
    if said.kind in FIGURES and given.kind in FIGURES:
        ours, theirs = (f"{one.number:f}".replace(".", "").strip("0") for one in (said, given))
        if ours == theirs and ours:
            tenfold = round(max(said.number, given.number) / min(said.number, given.number)) == 10
            return tenfold and len(ours) >= (2 if is_stated else 3)
        ours, theirs = (f"{one.number:.2f}" for one in (said, given))
        return len(ours.rstrip("0")) > 3 and len(_differences(ours, theirs)) == 2 and sorted(ours) == sorted(theirs)
    if "id" not in (said.kind, given.kind) or _shape(said) != _shape(given) or len(_DIGIT.findall(said.text)) < 3:
        return False
    wrong = _differences(said.text, given.text)
    if len(wrong) == 1:
        return wrong[0] < len(said.text) - 1  # the last digit may be the next in a series
    return len(wrong) == 2 and sorted(said.text) == sorted(given.text)


def _differences(one: str, other: str) -> list[int]:
    return [n for n, (a, b) in enumerate(zip(one, other, strict=True)) if a != b] if len(one) == len(other) else []


def _shape(value: Value) -> str:
    return _DIGIT.sub("0", value.text.lower())


def _by_label(born: Place, clause: str, sources: list[Telling]) -> Place | None:
    """The one value that the sources give under the name that the clause uses."""
    words, named = stems_of(clause), dict[int, Place]()
    for one in sources:
        for value in one.values if one.role != "person" else ():
            is_alike = value.kind in FIGURES if born.value.kind in FIGURES else _shape(value) == _shape(born.value)
            if is_alike and (label := _label(one.text, value)) and label <= words and value.text not in clause:
                named.setdefault(value.key, Place(one, value))
    return next(iter(named.values())) if len(named) == 1 else None


def _label(text: str, value: Value) -> set[int]:
    """The name of its field, or the last words before it."""
    return set([key for key in stems_in(_field(text, value)) if key not in _GENERIC][-3:])


def _field(text: str, value: Value) -> str:
    return _FIELD_BREAK.split(text[max(0, value.start - 48) : value.start])[-1]
