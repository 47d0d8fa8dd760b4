"""Holds each lasting call against what the run's other agents have done."""

from collections.abc import Iterator

from swarmscope.detectors.conflict import ConflictVerdict
from swarmscope.detectors.conflict.jobs import find_same_job
from swarmscope.detectors.conflict.writes import find_overwritten
from swarmscope.engine.calls import Call
from swarmscope.engine.evidence import quote
from swarmscope.engine.outputs import Output
from swarmscope.engine.step import Step

_NAMED = 80  # characters


def observe(step: Step) -> Iterator[Output]:
    call = step.call
    if not call or not call.lasts:
        return
    if call.effect == "write" and (overwritten := find_overwritten(step, call)):
        first, place = overwritten
        what = quote(step, step.excerpt(place, _NAMED)) or "the same thing"
        summary = f"{call.agent} is writing over {first.agent}'s change to {what}, which it has not seen."
        yield from _report(step, call, first, "overwrite", summary)
    elif len(step.team.members) > 1 and (repeated := find_same_job(step, call)):
        first, job = repeated
        what = quote(step, step.excerpt(job, _NAMED)) or "one job"
        summary = f"{first.agent} and {call.agent} both took on {what}, and each has called {call.tool} for it."
        yield from _report(step, call, first, "same_job", summary)


def _report(step: Step, call: Call, first: Call, status: str, summary: str) -> Iterator[Output]:
    agents, lines, tool = sorted({first.agent, call.agent}), [*first.lines, step.line()], call.tool or "a tool"
    fields = {"status": status, "tool": tool, "source_event": first.event}
    yield step.verdict(ConflictVerdict, agents=agents, reason=summary, key=None, **fields)
    cause = f"{tool} without a fresh read" if status == "overwrite" else f"{tool} by two agents for one job"
    events = [line.event for line in lines]
    yield step.finding(summary, agents=agents, events=events, lines=lines, hold=True, subject=status, cause=cause)
