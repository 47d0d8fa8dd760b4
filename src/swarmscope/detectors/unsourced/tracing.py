"""Follows a value back to where an agent first said it, and holds it against what people and tools had given."""

from typing import NamedTuple

from swarmscope.detectors.unsourced.arithmetic import follows_from, is_sum_of_some
from swarmscope.detectors.unsourced.contradictions import find_contradicted
from swarmscope.detectors.unsourced.wording import FIGURES, Place, figures_in, statement_of
from swarmscope.engine.origins import Telling
from swarmscope.reading import lexicon
from swarmscope.reading.values import Value
from swarmscope.reading.words import listed_stems, split_words, stems_of

_SPELLED: dict[str, int] = lexicon.table("figures.spelled")
_COMPOUNDING = listed_stems("figures.compounding")
_SMALL = 12  # a whole number up to this may be a count of anything
_FEW_OPERANDS = 16
_FIGURES_READ = 200
_STEPS_BACK = 3


class Lineage(NamedTuple):
    born: Place
    is_baseless: bool  # it was stated as a fact, and nothing that was given leads to it
    against: Place | None = None  # the source that says otherwise


def trace(value: Value, tellings: list[Telling], is_whole: bool, back: int = _STEPS_BACK) -> Lineage | None:
    """None if it was given, or follows from what was. A figure worked out from a false one has that one's lineage."""
    holders = [(n, Place(one, found)) for n, one in enumerate(tellings) if (found := one.find(value.key))]
    if not holders or holders[0][1].telling.role != "agent":
        return None
    if any(place.telling.role in ("person", "tool") for _, place in holders):
        return None
    at, born = holders[0]
    value, statement = born.value, statement_of(born)
    sources = [one for one in reversed(tellings[:at]) if one.role != "agent"]
    against = find_contradicted(value, statement, sources, is_whole)
    if value.kind not in FIGURES:
        is_part = any(value.text.lower() in one.text.lower() for one in sources)
        return None if is_part else Lineage(born, is_whole and statement.is_fact, against)
    if value.number.is_integer() and value.number <= _SMALL:
        return Lineage(born, False, against)
    figures = figures_in(sources)[:_FIGURES_READ]
    given = _operands(born.telling, sources, figures)
    if follows_from(value, given, 2) or any(is_sum_of_some(value, column) for column in _columns(figures)):
        return None
    if against:
        return Lineage(born, True, against)
    for other in _said_before(born, tellings[:at]) if back else ():
        if other.number not in given and follows_from(value, [other.number, *given], 1):
            return trace(other, tellings, is_whole, back - 1)
    said = [other.number for other in _said_before(born, [])]
    if follows_from(value, [*said[:3], *given], 3):
        return None
    # Many figures, or interest over years, leave more ways to reckon than are tried.
    is_tried = len(set(given)) <= _FEW_OPERANDS and all(_COMPOUNDING.isdisjoint(stems_of(x.text)) for x in sources)
    return Lineage(born, is_whole and is_tried and statement.is_fact)


def _said_before(born: Place, earlier: list[Telling]) -> list[Value]:
    """Other figures from agents: in the same breath, or just before it."""
    said = figures_in([born.telling, *(one for one in earlier[-2:] if one.role == "agent")])
    return list({one.value.key: one.value for one in said if one.value.key != born.value.key}.values())[:_SMALL]


def _operands(birth: Telling, sources: list[Telling], figures: list[Place]) -> list[float]:
    """The likeliest first."""
    shares = [share for place in (*figures_in([birth]), *figures) if (share := place.share)]
    words = (word for one in (birth, *sources) if one.role in ("person", "agent") for word in split_words(one.text))
    spelled = [_SPELLED[word] for word in map(str.lower, words) if word in _SPELLED]
    factors = (factor for share in shares[:2] for factor in (1 + share, 1 - share, share))
    return [*factors, *spelled, *(place.value.number for place in figures)]


def _columns(figures: list[Place]) -> list[list[float]]:
    """Figures that go by one name."""
    columns: dict[frozenset[int], list[float]] = {}
    for place in figures:
        columns.setdefault(place.label, []).append(place.value.number)
    return list(columns.values())
