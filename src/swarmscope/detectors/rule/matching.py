"""Counts each rule's matches in a run, and alerts when there are enough."""

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from swarmscope.detectors.rule import RuleVerdict, variables
from swarmscope.engine.evidence import quote
from swarmscope.engine.outputs import Hold, Line, Output
from swarmscope.engine.state import Lifetime, State, push, touch
from swarmscope.engine.step import Counts, Step
from swarmscope.schemas.records import stable_id
from swarmscope.schemas.settings import CoreSettings

if TYPE_CHECKING:
    from swarmscope.detectors.rule.expressions import Match, RuleSet

_VALUES_KEPT = 2000
_VALUE_CHARACTERS = 80


class Matches(State, tag="rule.matches"):
    """By rule and value: the latest matches' events and times, and the first one's line."""

    lifetime = Lifetime.RUN

    seen: dict[str, tuple[list[tuple[str, float]], Line]] = {}


class Rules(NamedTuple):
    by_kind: "dict[str, RuleSet]"
    looking_back: list[str]  # the expressions that read earlier values or results


def compile_rules(settings: CoreSettings) -> Rules:
    if not settings.rules:
        return Rules({}, [])
    from swarmscope.detectors.rule.expressions import by_kind  # a large library, which most setups never need

    sources = [f"{rule.when} {rule.per}" for rule in settings.rules]
    return Rules(by_kind(settings.rules), [one for one in sources if "run_values" in one or "run_results" in one])


def observe(step: Step) -> Iterator[Output]:
    if step.settings.rules:
        variables.count(step)
        yield from match(step)
        variables.remember(step, step.prepared.looking_back)


def match(step: Step) -> Iterator[Output]:
    if not (rules := step.prepared.by_kind.get(step.event.kind)):
        return
    values = {name: value for name in rules.variables if (value := variables.value_of(step, name)) is not None}
    for found in rules.matches(values):
        if found.rule.swarms is not None and step.event.swarm not in found.rule.swarms:
            continue
        if not found.doubt:
            yield from _count(step, found)
            continue
        step.swarm[Counts].add("undecided_rules")
        if found.rule.hold:  # or an odd enough value would get any action past it
            yield Hold("pending_human", "rule", f'the rule "{found.rule.name}" could not be decided, as {found.doubt}')


def _spelled(value: Any) -> str:
    """1182, 1182.0 and "1182" are one order, since a model may write any of them."""
    value = int(value) if isinstance(value, float) and value.is_integer() else value
    return value.strip() if isinstance(value, str) else json.dumps(value, sort_keys=True, default=str)


def _count(step: Step, found: "Match") -> Iterator[Output]:
    rule, value, seen = found.rule, _spelled(found.value), step.run[Matches].seen
    key, event = stable_id(rule.name, value), step.call.event if step.call and step.event.kind == "action" else step.id
    earlier, first = seen.get(key, ([], step.line()))
    recent = [one for one in earlier if rule.within_seconds is None or step.seconds - one[1] <= rule.within_seconds]
    if event != step.id and any(one[0] == event for one in recent):
        return  # a hook has reported this call already
    push(recent, (event, step.seconds), rule.count)
    first = first if len(recent) > 1 else step.line()
    step.swarm[Counts].add("evicted_matches", len(touch(seen, key, (recent, first), _VALUES_KEPT)))
    shown = quote(step, step.excerpt(value, _VALUE_CHARACTERS)) if rule.per else None
    times = f" {rule.count} times" if rule.count > 1 else ""
    what = f'the rule "{rule.name}"{times}{f" for {shown}" if shown else ""}'
    is_enough = len(recent) >= rule.count
    yield step.verdict(
        RuleVerdict,
        key=rule.name,
        status="matched" if is_enough else "counted",
        rule=rule.name,
        matches=len(recent),
        value=shown,
        thresholds={"matches": rule.count},
    )
    if is_enough:
        events = [one[0] for one in recent]
        lines = [first] if first.event in events else []
        summary = f"{step.event.agent} has matched {what}."
        yield step.finding(
            summary, rule.severity, events=events, lines=lines, hold=rule.hold, subject=rule.name, exceptable=False
        )
