"""Whether plain arithmetic leads from some figures to another."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, combinations, pairwise

from swarmscope.reading import lexicon
from swarmscope.reading.values import Value

_FACTORS: list[float] = lexicon.table("figures.factors")
_PERIODS: list[int] = lexicon.table("figures.periods")
_PAIRED = 48
_CHAINED = 10
_COLUMNS = 4
_SUMMED = 12
_CENT = 0.0101


def follows_from(figure: Value, operands: Sequence[float], steps: int) -> bool:
    """In up to three steps. Long chains reach almost any figure, so they try only the first few operands."""
    goal, distinct = figure.number, [one for one in dict.fromkeys(operands) if one]
    rounding = max(_CENT, 0.5 / 10 ** len(figure.text.partition(".")[2]))
    pairs = (x for a, b in combinations(distinct[:_PAIRED], 2) for x in _step(a, b))
    converted = (x for one in distinct for factor in _FACTORS for x in (one * factor, one / factor))
    if any(abs(x - goal) <= rounding for x in (*distinct, *pairs, *_sums(operands[:_PAIRED]))):
        return True
    if any(abs(x - goal) <= min(rounding, goal / 1000) for x in converted):
        return True
    prorated = (a * b / period for a, b in combinations(distinct[:_CHAINED], 2) for period in _PERIODS)
    if any(abs(x - goal) <= _CENT for x in prorated):
        return True
    return steps > 1 and any(abs(x - goal) <= _CENT for x in _chains(distinct[:_CHAINED], steps))


def is_sum_of_some(figure: Value, column: Sequence[float]) -> bool:
    sums = {0.0}
    for one in column[:_SUMMED]:
        sums |= {round(total + one, 2) for total in sums}
    return figure.number in sums


def _step(a: float, b: float) -> tuple[float, ...]:
    return a + b, abs(a - b), a * b, a / b, b / a


def _chains(operands: list[float], steps: int) -> Iterator[float]:
    """Such as 40 * 29 + 20, and in a third step eight times that. Each operand is used once."""
    for a, b in combinations(operands, 2):
        others = [one for one in operands if one not in (a, b)]
        for c in others:
            for first in filter(None, (a * b, a + b, abs(a - b))):
                yield from _step(first, c)
            for d in others if steps > 2 else ():
                if d != c:
                    yield from ((a * b + c) * d, (a * b - c) * d, a * b * c + d, a * b * c * d, a * b + c * d)


def _sums(operands: Sequence[float]) -> Iterator[float]:
    """Of a column in a list of records: figures at one distance, or products of neighbours, as quantity and price."""
    for row in (operands, [a * b for a, b in pairwise(operands)]):
        for stride in range(1, _COLUMNS + 1):
            for start in range(len(row)):
                yield from accumulate(row[start::stride])
