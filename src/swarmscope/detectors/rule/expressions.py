"""Rules' conditions, compiled and run by Google's CEL library."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple, get_args

from cel_expr_python import cel
from cel_expr_python.ext import ext_strings

from swarmscope.detectors.rule.doubts import (
    TOO_LONG,
    UNSEEN,
    Fault,
    Outcome,
    Values,
    is_only_absent,
    rebuilt,
    without_cuts,
    without_marks,
)
from swarmscope.detectors.rule.screens import Clause, passes, screen_of
from swarmscope.schemas.cuts import CUT_OPENING
from swarmscope.schemas.errors import SettingsError
from swarmscope.schemas.events import Kind
from swarmscope.schemas.rule_settings import Rule

_TEXTS = "kind agent swarm run id text tool target tier reply_to layer source domain effect written_by"
_TYPES = {
    **dict.fromkeys(_TEXTS.split(), cel.Type.STRING),
    **dict.fromkeys(["error", "confirmed"], cel.Type.BOOL),
    **dict.fromkeys(["to", "acts_on", "values", "run_tools", "run_values"], cel.Type.List(cel.Type.STRING)),
    # Numbers are left untyped, so that `run_cost > 5` need not be written `5.0`.
    **dict.fromkeys(["arguments", "context", "usage", "balance", "confidence", "numbers", "run_results"], cel.Type.DYN),
    **dict.fromkeys(["run_events", "run_calls", "run_errors", "run_seconds", "run_tokens", "run_cost"], cel.Type.DYN),
}
_ENVIRONMENT = cel.NewEnv(variables=_TYPES, extensions=[ext_strings.ExtStrings()])
_GROUP = 10
# CEL stops after 10,000 turns of its loops, but each loop can also multiply the size of a value.
_MAX_LOOPS = 4
_LOOP = re.compile(r"\.\s{0,99}(?:all|exists|exists_one|filter|map)\s{0,99}\(")
_PATTERN = re.compile(r"""\.matches\( {0,9}(r?"(?:[^"\\]|\\.){0,999}+"|r?'(?:[^'\\]|\\.){0,999}+') {0,9}\)""")
_TAKES_ANY_TYPE = re.compile(r"\b(?:type|string|format)\s{0,99}\(")
_LONG_NUMBER = re.compile(r"\d{19}")
_UNEXPECTED = "a value is not of the type or form that it expects"
_NUL_SIGN = "␀"
# CEL's library ends a string at a NUL. A tool may do so too, or pass over it, or keep it.
_NUL_READINGS: list[Callable[[str], str]] = [
    lambda text: text.replace("\0", _NUL_SIGN),
    lambda text: text.replace("\0", ""),
    lambda text: text.partition("\0")[0],
]


class Match(NamedTuple):
    rule: Rule
    value: Any = None  # of its `per`
    doubt: str = ""  # why it could not be decided


class _Compiled(NamedTuple):
    rule: Rule
    when: Any
    per: Any
    screen: list[Clause]


class RuleSet:
    def __init__(self, compiled: Sequence[_Compiled], holds: bool):
        sources = " ".join(f"{one.rule.when} {one.rule.per}" for one in compiled)
        self.variables = [name for name in _TYPES if re.search(rf"\b{name}\b", sources)]
        self._holding = [one for one in compiled if holds and one.rule.hold]
        # Most events match nothing, and one call that says so for a whole group costs far less than a call a rule.
        groups = (compiled[start : start + _GROUP] for start in range(0, len(compiled), _GROUP))
        self._groups = [
            (_ENVIRONMENT.compile(" || ".join(f"({one.rule.when}\n)" for one in group)), group) for group in groups
        ]

    def matches(self, values: Values) -> Iterable[Match]:
        """At most one for each rule. A rule that holds calls also answers when it cannot tell."""
        # Far quicker than a walk, and most values hold nothing that needs care.
        texts = "".join([value for value in values.values() if type(value) is str])
        spelled = repr([value for value in values.values() if type(value) in (dict, list, int)])
        has_nul = "\0" in texts or "\\x00" in spelled
        readings = [rebuilt(values, partial(_readable, nul)) for nul in _NUL_READINGS] if has_nul else []
        has_cuts = CUT_OPENING in spelled or CUT_OPENING in texts
        found: dict[str, Match] = {}
        for reading in readings or [rebuilt(values, _within_range) if _LONG_NUMBER.search(spelled) else values]:
            for match in self._matches(rebuilt(reading, without_marks) if has_cuts else reading):
                if match.rule.name not in found or found[match.rule.name].doubt:
                    found[match.rule.name] = match
            for one in self._holding if has_cuts else ():
                if one.rule.name not in found and _needs_what_was_cut(one, reading):
                    found[one.rule.name] = Match(one.rule, doubt="it needs a part that was cut for its length")
        return found.values()

    def _matches(self, values: Values) -> Iterator[Match]:
        activation = None
        for any_of, group in self._groups:
            if not (possible := [one for one in group if passes(one.screen, values)]):
                continue
            activation = activation or _ENVIRONMENT.Activation(values)
            for one in possible if _run(any_of, activation) is not False else ():
                if (outcome := _run(one.when, activation)) is True:
                    yield from self._with_per(one, activation, values)
                elif outcome == Fault(TOO_LONG):
                    yield Match(one.rule, doubt=TOO_LONG)
                elif (
                    outcome is not False and one in self._holding and not _is_no_match(one.rule.when, one.when, values)
                ):
                    yield Match(one.rule, doubt=_UNEXPECTED)

    def _with_per(self, one: _Compiled, activation: Any, values: Values) -> Iterator[Match]:
        if one.per is None:
            yield Match(one.rule)
        elif (value := one.per.eval(activation)).type() != cel.Type.ERROR:
            yield Match(one.rule, value.plain_value())
        elif one in self._holding and not _is_no_match("", one.per, values):
            yield Match(one.rule, doubt=_UNEXPECTED)


def by_kind(rules: Sequence[Rule]) -> dict[str, RuleSet]:
    """For each kind of event, the rules that are not false by the kind alone."""
    compiled, sets = [_compile(rule) for rule in rules], {}
    for kind in get_args(Kind):
        alone = _ENVIRONMENT.Activation({"kind": kind})
        sets[kind] = RuleSet([one for one in compiled if _run(one.when, alone) is not False], kind == "action")
    return sets


def _is_no_match(source: str, expression: Any, values: Values) -> bool:
    return is_only_absent(source, lambda tried: _run(expression, _ENVIRONMENT.Activation(tried)), values)


def _needs_what_was_cut(one: _Compiled, values: Values) -> bool:
    seen = without_cuts(values)
    if not passes([clause for clause in one.screen if seen.get(clause[0]) is not UNSEEN], seen):
        return False
    if _TAKES_ANY_TYPE.search(one.rule.when):  # these would answer for the stand-in
        return True
    return not _is_no_match(one.rule.when, one.when, seen)


def _readable(nul: Callable[[str], str], part: Any) -> Any:
    if isinstance(part, dict):  # two keys must not become one
        return {key.replace("\0", _NUL_SIGN): item for key, item in part.items()}
    return nul(part) if isinstance(part, str) else _within_range(part)


def _within_range(part: Any) -> Any:
    """One integer beyond 64 bits would make all of the arguments unreadable."""
    return float(str(part)) if isinstance(part, int) and part.bit_length() > 63 else part


def _run(condition: Any, activation: Any) -> Outcome:
    try:
        result = condition.eval(activation)
    except RuntimeError:
        return Fault(TOO_LONG)
    if result.type() == cel.Type.ERROR:
        return Fault(result.value())
    return bool(result.value()) if result.type() == cel.Type.BOOL else Fault("it is neither true nor false")


def _compile(rule: Rule) -> _Compiled:
    when, per = _expression(rule, "when", rule.when), rule.per and _expression(rule, "per", rule.per)
    if when.return_type() not in (cel.Type.BOOL, cel.Type.DYN):
        raise SettingsError(f'the rule "{rule.name}": `when` must be true or false')
    return _Compiled(rule, when, per or None, screen_of(rule.when, _TEXTS.split()))


def _expression(rule: Rule, field: str, source: str) -> Any:
    place = f'the rule "{rule.name}": `{field}`'
    if len(_LOOP.findall(source)) > _MAX_LOOPS:
        raise SettingsError(f"{place} has more than {_MAX_LOOPS} loops")
    try:
        compiled = _ENVIRONMENT.compile(source)
    except RuntimeError as error:
        found = re.search(r"<input>:(\d+):(\d+): (.*)", str(error))
        fault = "line {}, column {}: {}".format(*found.groups()) if found else error
        raise SettingsError(f"{place}, {fault}") from None
    # CEL finds a broken pattern only when it runs, where that would just look like no match.
    for pattern in _PATTERN.finditer(source):
        if (tried := _ENVIRONMENT.compile(f'"".matches({pattern[1]})').eval()).type() == cel.Type.ERROR:
            raise SettingsError(f"{place}, column {pattern.start(1) + 1}: {tried.value()}")
    return compiled
