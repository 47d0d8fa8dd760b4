"""Why a condition gave no answer. A field that is absent is no match, and any other reason must hold the call."""

import re
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from swarmscope.schemas.cuts import is_cut

Values = dict[str, Any]

UNSEEN = True  # stands in for what was cut: it is present, and no test of a text or a list takes it
TOO_LONG = "it took too many steps"

_ABSENT = re.compile(r'Key not found in map : "(?P<key>.*)"|No value with name "(?P<variable>\w+)"|Index error')
_MAY_HIDE_FAULTS = re.compile(r"\|\||!\s{0,9}\(|\.\s{0,9}(?:exists|exists_one|all|filter|map)\b")
_LITERAL = re.compile(r""""([^"\\]{1,99})"|'([^'\\]{1,99})'""")
_MOST_LITERALS = 8
_MOST_ABSENT = 16


class Fault(NamedTuple):
    """CEL's message. It may quote a value, so it is never shown."""

    message: str


Outcome = bool | Fault


def rebuilt(value: Any, change: Callable[[Any], Any]) -> Any:
    """A JSON value with `change` applied to each of its parts, outermost first."""
    value = change(value)
    if isinstance(value, dict):
        return {key: rebuilt(item, change) for key, item in value.items()}
    return [rebuilt(item, change) for item in value] if isinstance(value, list) else value


def without_marks(part: Any) -> Any:
    """The mark at the end of a list is none of its items."""
    return part[:-1] if isinstance(part, list) and is_cut(part) else part


def without_cuts(values: Values) -> Values:
    return {name: rebuilt(value, lambda part: UNSEEN if is_cut(part) else part) for name, value in values.items()}


def is_only_absent(source: str, run: Callable[[Values], Outcome], values: Values) -> bool:
    """Whether it is false, or fails only for fields that are missing or null."""
    outcome = run(values)
    if isinstance(outcome, Fault):
        outcome = run(values := rebuilt(values, _without_nulls))
    if isinstance(outcome, bool):
        return not outcome
    if not _ABSENT.search(outcome.message):
        return False
    return not _MAY_HIDE_FAULTS.search(source) or _hides_no_fault(run, values, outcome, _stand_ins(source))


def _hides_no_fault(run: Callable[[Values], Outcome], values: Values, fault: Fault, stand_ins: list[list[Any]]) -> bool:
    """CEL tells only its first fault, so `a > 1 || b > 1` without `a` says nothing of `b`. Stand-ins bring that out."""
    for _ in range(_MOST_ABSENT):
        absent = _ABSENT.search(fault.message)
        if not absent or absent.lastgroup is None:
            return True
        tries = [[_filled(values, absent, stand_in) for stand_in in of_a_type] for of_a_type in stand_ins]
        outcomes = [[run(one) for one in of_a_type] for of_a_type in tries]
        paired = list(zip(_joined(outcomes), _joined(tries), strict=True))
        if any(outcome is False for outcome, _ in paired):
            return True
        further = [(one, tried) for one, tried in paired if isinstance(one, Fault) and _ABSENT.search(one.message)]
        if not further:
            # A type that fits always gives an answer, unless another fault lies behind.
            fitting = [of_a_type for of_a_type in outcomes if True in of_a_type]
            return bool(fitting) and all(outcome is True for outcome in _joined(fitting))
        fault, values = further[0]
    return False


def _stand_ins(source: str) -> list[list[Any]]:
    """By type, with values that are likely to make a comparison come out either way."""
    literals = ["".join(found) for found in _LITERAL.findall(source)][-_MOST_LITERALS:]
    return [[0, 1e18, -1e18], ["", *literals], [False, True], [[], literals], [{}]]


def _filled(values: Values, absent: re.Match[str], stand_in: Any) -> Values:
    if absent["variable"]:
        return values | {absent["variable"]: stand_in}

    def fill(part: Any) -> Any:
        return {absent["key"]: stand_in} | part if isinstance(part, dict) and part is not stand_in else part

    return {name: rebuilt(value, fill) for name, value in values.items()}


def _without_nulls(part: Any) -> Any:
    return {key: item for key, item in part.items() if item is not None} if isinstance(part, dict) else part


def _joined(groups: Iterable[list[Any]]) -> list[Any]:
    return [item for group in groups for item in group]
