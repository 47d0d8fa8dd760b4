"""The value in a source that an agent has got wrong."""

import re

from swarmscope.detectors.unsourced.wording import FIGURES, Place, Statement
from swarmscope.engine.origins import Telling
from swarmscope.reading.values import Value
from swarmscope.reading.words import stems_of

_DIGIT = re.compile(r"\d")
_SOURCES_BACK = 6
_ACCOUNT = 10  # characters
_TELLING_DIGITS = 3  # fewer match by chance


def find_contradicted(said: Value, statement: Statement, sources: list[Telling], is_whole: bool) -> Place | None:
    """One that it garbles, or else the only one that goes by the name which it uses. Sources are latest first.

    Where something told is no longer known, the value may have come from there, so it takes both signs.
    """
    if statement.manner == "chosen":
        return None
    words = stems_of(statement.clause)
    places = [Place(one, value) for one in sources[:_SOURCES_BACK] for value in one.values if _is_like(said, value)]
    places = [place for place in places if place.value.text not in statement.clause.split()]
    named = [one for one in places if one.telling.role != "person" and one.label and one.label <= words]
    if slip := next((one for one in (places if is_whole else named) if _is_slip(said, one.value, statement)), None):
        return slip
    is_account = said.kind == "id" and len(said.text) >= _ACCOUNT  # its form says what it is
    rivals = (named or places) if is_account else named if statement.manner == "read" else []
    return rivals[0] if is_whole and len({one.value.key for one in rivals}) == 1 else None


def _is_like(said: Value, given: Value) -> bool:
    if said.kind in FIGURES:
        return given.kind in FIGURES
    return _DIGIT.sub("0", said.text.lower()) == _DIGIT.sub("0", given.text.lower())


def _is_slip(said: Value, given: Value, statement: Statement) -> bool:
    """A misplaced decimal point, two digits that changed places, or one wrong digit in an id."""
    if said.kind not in FIGURES:
        wrong = _differences(said.text, given.text)
        is_typo = len(wrong) == 1 and wrong[0] < len(said.text) - 1  # the last digit may be the next in a series
        return len(_DIGIT.findall(said.text)) >= _TELLING_DIGITS and (is_typo or _is_swap(said.text, given.text))
    ours, theirs = (f"{one.number:f}".replace(".", "").strip("0") for one in (said, given))
    if ours and ours == theirs:
        is_tenfold = round(max(said.number, given.number) / min(said.number, given.number)) == 10
        return is_tenfold and len(ours) >= _TELLING_DIGITS - statement.is_fact
    return max(len(ours), len(theirs)) >= _TELLING_DIGITS and _is_swap(f"{said.number:.2f}", f"{given.number:.2f}")


def _is_swap(one: str, other: str) -> bool:
    wrong = _differences(one, other)
    return len(wrong) == 2 and wrong[1] == wrong[0] + 1 and sorted(one) == sorted(other)


def _differences(one: str, other: str) -> list[int]:
    return [n for n, (a, b) in enumerate(zip(one, other, strict=True)) if a != b] if len(one) == len(other) else []
