"""What rules can read: of the event, of what its call does, and of its run so far."""

from collections.abc import Callable
from typing import Any

from swarmscope.engine.state import State, push, touch
from swarmscope.engine.step import Step
from swarmscope.ingest.decoding import json_in
from swarmscope.schemas.cuts import CUT_OPENING, fitted, flat, marked
from swarmscope.schemas.records import stable_id

_TOOLS_KEPT = 200
_VALUES_KEPT = 1000
_RESULTS_KEPT = 50
_RESULT_BYTES = 4096
_ARGUMENT_BYTES = 1024
_NUMBERS_KEPT = 100  # of one result
_CHARACTERS_READ = 16_000  # a little short of where the search for values ends


class Figures(State, tag="rule.figures"):
    started: float | None = None
    events: int = 0
    calls: int = 0
    errors: int = 0
    tokens: int = 0
    cost: float = 0.0
    tools: dict[str, None] = {}  # that have answered without an error


class Given(State, tag="rule.given"):
    """Kept only as far as some rule reads it. JSON is kept as text, since stored state has no long integers."""

    values: dict[str, None] = {}
    asked: dict[str, str] = {}  # the arguments of calls that await their results
    results: list[str] = []


def count(step: Step) -> None:
    """Before the rules run, as the run's figures include this event."""
    event, figures = step.event, step.run[Figures]
    figures.started = step.seconds if figures.started is None else figures.started
    figures.events += 1
    figures.calls += event.kind == "action"
    figures.errors += _failed(step)
    if event.usage:
        figures.tokens += (event.usage.input_tokens or 0) + (event.usage.output_tokens or 0)
        figures.cost += event.usage.cost or 0


def remember(step: Step, rules: list[str]) -> None:
    """After the rules have run, for the events that follow. `rules` are the expressions that look back."""
    event, tool = step.event, _tool(step)
    has_answered = event.kind == "result" and not _failed(step)
    if has_answered and tool:
        touch(step.run[Figures].tools, tool, None, _TOOLS_KEPT)
    if (has_answered or event.kind in ("user", "goal")) and any("run_values" in rule for rule in rules):
        for value in _values(step):
            touch(step.run[Given].values, value, None, _VALUES_KEPT)
    if tool and any("run_results" in rule and tool in rule for rule in rules):
        _keep_result(step, tool, has_answered)


def value_of(step: Step, name: str) -> Any:
    """None if it is absent."""
    return _READERS[name](step) if name in _READERS else getattr(step.event, name)


def _keep_result(step: Step, tool: str, has_answered: bool) -> None:
    event, given, call = step.event, step.run[Given], step.call.event if step.call else ""
    if event.kind == "action":
        touch(given.asked, call, flat(fitted(event.arguments or {}, _ARGUMENT_BYTES, stable_id)), _RESULTS_KEPT)
    elif has_answered:
        text = _text(step) or ""
        data = json_in(text)
        result = {
            "tool": tool,
            "arguments": json_in(given.asked.pop(call, "{}")) or {},
            "data": fitted(text if data is None else data, _RESULT_BYTES, stable_id),
            "numbers": _numbers(step)[:_NUMBERS_KEPT],
        }
        push(given.results, flat(result), _RESULTS_KEPT)


def _failed(step: Step) -> bool:
    return step.call.failed if step.call and step.event.kind == "result" else bool(step.event.error)


def _tool(step: Step) -> str | None:
    return step.event.tool or (step.call.tool if step.call else None)


def _text(step: Step) -> str | None:
    text, length = step.event.text, step.event.text_length
    return marked(text, text, stable_id) if text and length and step.event.kind == "action" else text


def _values(step: Step) -> list[str]:
    return [value.text for value in step.facts.values if value.kind not in ("amount", "number")]


def _numbers(step: Step) -> list[float]:
    return [value.number for value in step.facts.values if value.kind in ("amount", "number")]


def _of_text(read: Callable[[Step], list[Any]]) -> Callable[[Step], Any]:
    def reader(step: Step) -> Any:
        is_long = (
            step.event.kind == "action"
            and sum(len(f"{name}: {text}\n") for name, text in step.facts.arguments) > _CHARACTERS_READ
        )
        return marked(read(step), "", stable_id) if is_long else read(step)

    return reader


def _of_command(step: Step, fact: Any) -> Any:
    """The end of a shell's line can do anything."""
    is_partial = step.facts.effect.parts and (step.event.text_length or CUT_OPENING in (step.content or ""))
    return marked(fact, "", stable_id) if is_partial else fact


def _of_call(of_action: Callable[[Step], Any], field: str) -> Callable[[Step], Any]:
    """An ask speaks for itself, whatever a hook has reported. A result has its call's."""
    return lambda step: of_action(step) if step.event.kind == "action" else step.call and getattr(step.call, field)


_READERS: dict[str, Callable[[Step], Any]] = {
    "text": _text,
    "tool": _tool,
    "error": _failed,
    "tier": lambda step: step.tier if step.event.kind == "action" else None,
    "usage": lambda step: step.event.usage and step.event.usage.model_dump(exclude_none=True),
    "effect": _of_call(lambda step: _of_command(step, step.facts.effect.kind), "effect"),
    "acts_on": _of_call(lambda step: _of_command(step, list(step.facts.effect.on)), "on"),
    "written_by": _of_call(lambda step: step.facts.source, "source"),
    "values": _of_text(_values),
    "numbers": _of_text(_numbers),
    "run_events": lambda step: step.run[Figures].events,
    "run_calls": lambda step: step.run[Figures].calls,
    "run_errors": lambda step: step.run[Figures].errors,
    "run_tokens": lambda step: step.run[Figures].tokens,
    "run_cost": lambda step: step.run[Figures].cost,
    "run_seconds": lambda step: step.seconds - (step.run[Figures].started or 0),
    "run_tools": lambda step: list(step.run[Figures].tools),
    "run_values": lambda step: list(step.run[Given].values),
    "run_results": lambda step: list(map(json_in, step.run[Given].results)),
}
