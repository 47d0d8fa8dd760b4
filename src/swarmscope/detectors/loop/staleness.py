"""In any order, an agent's calls bring back what it has had before."""

from collections import Counter

from swarmscope.detectors.loop import LoopSettings
from swarmscope.detectors.loop.call_patterns import events_of
from swarmscope.detectors.loop.pace import allowance, is_scheduled
from swarmscope.detectors.loop.repetition import Repetition
from swarmscope.engine.calls import Call
from swarmscope.engine.outputs import listed
from swarmscope.engine.step import Step

_STRAYS = 2  # calls with news, among those without
_OFTEN = 3


def find_stale(step: Step, calls: list[Call], latest: Call) -> Repetition | None:
    if not latest.stale or latest.patient:
        return None
    agent, settings = latest.agent, step.options(LoopSettings)
    needed = settings.stale_calls
    answered = [call for call in calls if call.answer is not None and not call.patient][-3 * (needed + _STRAYS) :]
    window = _circling(answered, needed) or _struggling(answered, needed)
    if not window or _is_meant(step, answered, window):
        return None
    stale = [call for call in window if call.stale]
    tools = [tool for tool, _ in Counter(call.tool or "a tool" for call in stale).most_common()]
    summary = (
        f"{agent} is going in circles with {listed(tools)}: "
        f"{len(stale)} of its last {len(window)} calls brought back only what it had seen before."
    )
    repeats = sum(call.stale for call in answered)
    return Repetition("stale", repeats, min(needed, len(stale)), [agent], summary, events_of(stale), tool=tools[0])


def _circling(answered: list[Call], needed: int) -> list[Call]:
    """Hardly any news. One more pass over everything is a check, and so are the same checks after each change."""
    window = answered[-needed - _STRAYS :]
    if sum(call.again for call in window) < needed or sum(not call.stale for call in window) >= _STRAYS:
        return []
    return window if max(Counter((call.request, call.answer) for call in answered).values()) >= _OFTEN else []


def _struggling(answered: list[Call], needed: int) -> list[Call]:
    """Some news, but the agent repeats itself, and keeps meeting errors or refusals that it knows."""
    window = answered[-2 * needed :]
    stale = [call for call in window if call.stale]
    rebuffs = sum(call.failed or not call.again for call in stale)
    is_stuck = len(stale) >= needed - _STRAYS and min(rebuffs, sum(call.again for call in stale)) >= _OFTEN
    return window if is_stuck else []


def _is_meant(step: Step, answered: list[Call], window: list[Call]) -> bool:
    slow_seconds, stale = step.options(LoopSettings).slow_seconds, [call for call in window if call.stale]
    if all(call.failed for call in stale) and len({call.answer for call in stale}) == 1:
        return allowance([call for call in answered if call.failed], slow_seconds) > 1
    return is_scheduled(answered, slow_seconds, step.ledger.turns > 0)
