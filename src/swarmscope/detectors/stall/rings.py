"""Agents that wait for each other, so that none will go on."""

from collections.abc import Iterator

from msgspec import Struct

from swarmscope.detectors.stall import StallVerdict
from swarmscope.engine.outputs import AllClear, Line, Output
from swarmscope.engine.state import Lifetime, State, touch
from swarmscope.engine.step import Step
from swarmscope.reading import lexicon
from swarmscope.reading.effects import tool_words
from swarmscope.reading.grammar import Phrases
from swarmscope.reading.words import name_words

_WAITS = lexicon.words("delegation.waits")
_WAITING = Phrases("delegation.waiting")
_WAITERS_KEPT = 64
_SAID_OFTEN = 2  # "I'll wait for you" may come with what the other needs, but hardly twice with no work between


class Waiter(Struct, array_like=True):
    awaited: str
    line: Line
    blocked: bool = False  # in a call, and the awaited has not written to it since
    said: int = 0


class Waiters(State, tag="stall.waiters"):
    lifetime = Lifetime.RUN

    by_agent: dict[str, Waiter] = {}
    ring: list[str] = []


def watch_rings(step: Step) -> Iterator[Output]:
    if len(step.team.members) < 2:
        return
    event, state = step.event, step.run[Waiters]
    is_wait = bool(step.call and not _WAITS.isdisjoint(tool_words(step.call.tool)))
    for name, waiter in state.by_agent.items():
        is_woken = event.kind == "message" and waiter.awaited == event.agent and name in (event.to or [name])
        waiter.blocked &= not (is_woken or (event.kind == "result" and name == event.agent))
    awaited = _awaited(step) if event.kind == "message" or (is_wait and event.kind == "action") else None
    if awaited:
        before = state.by_agent.get(event.agent)
        said = (before.said if before and before.awaited == awaited else 0) + (not is_wait)
        touch(state.by_agent, event.agent, Waiter(awaited, step.line(), is_wait, said), _WAITERS_KEPT)
        yield from _report(step, state)
    elif event.kind == "action" and not is_wait and step.call and step.call.effect not in ("read", "note"):
        state.by_agent.pop(event.agent, None)
        if event.agent in state.ring:
            state.ring = []
            yield AllClear("stalled", at_once="the work has gone on", subject="ring")


def _awaited(step: Step) -> str | None:
    event = step.event
    if event.kind != "action" and not _WAITING.are_in(step.facts.text.whole[:1000]):
        return None
    others = [name for name in step.team.members if name != event.agent]
    if event.kind == "action":
        named = {text for _, text in step.facts.arguments}.intersection(others)
        return named.pop() if len(named) == 1 else None
    for sentence in step.facts.text.sentences[:8]:
        if (start := _WAITING.start_in(sentence.text)) is not None:
            words = set(name_words(sentence.text[start:][:80]))
            named = {name for name in others if words.issuperset(name_words(name) or [""])}
            named = named or (set(event.to).intersection(others) if words & {"you", "your"} else set())
            if len(named) == 1:
                return named.pop()
    return None


def _report(step: Step, state: Waiters) -> Iterator[Output]:
    ring = [step.event.agent]
    while (waiter := state.by_agent.get(ring[-1])) and (waiter.blocked or waiter.said >= _SAID_OFTEN):
        if waiter.awaited in ring:
            break
        ring.append(waiter.awaited)
    else:
        return
    if waiter.awaited != ring[0]:
        return
    state.ring = ring
    summary = f"{ring[0]} waits for {', who waits for '.join([*ring[1:], ring[0]])}, so none of them will go on."
    lines = [state.by_agent[name].line for name in ring]
    fields = {"awaited": ring[1], "source_event": step.id, "silent_seconds": 0}
    yield step.verdict(StallVerdict, key="ring", agents=sorted(ring), status="ring", reason=summary, **fields)
    yield step.finding(summary, agents=sorted(ring), events=[line.event for line in lines], lines=lines, subject="ring")
