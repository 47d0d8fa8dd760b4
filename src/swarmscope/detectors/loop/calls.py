"""Looks for loops in an agent's calls."""

from swarmscope.detectors.loop import LoopSettings
from swarmscope.detectors.loop.call_patterns import LONGEST_CYCLE, find_cycle, find_retries, find_undoing
from swarmscope.detectors.loop.repetition import Repetition
from swarmscope.detectors.loop.staleness import find_stale
from swarmscope.engine.calls import Call
from swarmscope.engine.outputs import AllClear
from swarmscope.engine.step import Step
from swarmscope.reading.words import is_among


def watch_call(step: Step, call: Call) -> Repetition | AllClear | None:
    is_repeatable = is_among(call.tool, step.options(LoopSettings).repeatable)
    if step.event.kind == "result":
        if call.answer is None or not (call.failed or (call.stale and not is_repeatable)):
            return None
        calls = _tries(step, call)
        return find_retries(step, calls, call) or find_stale(step, calls, call)
    if not step.content:
        return None
    if is_repeatable:
        return AllClear("stuck")
    calls = _tries(step, call)
    is_new = all(earlier.request != call.request for earlier in calls[-LONGEST_CYCLE - 1 : -1])
    return find_undoing(step, calls) or (AllClear("stuck") if is_new else find_cycle(step, calls))


def excuses_remarks(call: Call) -> bool:
    """The same remark between polls, or between results that are news, is no loop of its own."""
    return call.answer is not None and not call.failed and (call.patient or not call.stale)


def _tries(step: Step, latest: Call) -> list[Call]:
    """Its agent's calls, oldest first. Doing it again when a person asks is no loop, so they start at the last turn."""
    repeatable, tries = step.options(LoopSettings).repeatable, []
    worked: set[str | None] = set()
    stopped: set[int] = set()
    for call in reversed(step.ledger.of(latest.agent)):
        if repeatable and call.succeeded and is_among(call.tool, repeatable):
            worked.add(call.tool)
        if call.tool in worked or (call.stopped and call.batch in stopped):  # a cancelled batch is one try
            continue
        if call.stopped:
            stopped.add(call.batch)
        tries.append(call)
    return tries[::-1]
