"""Holds each message against the calls that came before it."""

from collections.abc import Iterator

from swarmscope.detectors.claim import ClaimSettings, ClaimVerdict
from swarmscope.detectors.claim.approval import find_false_approval
from swarmscope.detectors.claim.denial import find_denial
from swarmscope.detectors.claim.invention import find_invention, note_call, note_instructions
from swarmscope.detectors.claim.plans import find_steps_undone, follow_plan
from swarmscope.detectors.claim.untruth import Untruth
from swarmscope.engine.evidence import quote
from swarmscope.engine.outputs import AllClear, Output
from swarmscope.engine.step import Step

_QUOTED = 100  # characters


def observe(step: Step) -> Iterator[Output]:
    kind, call, untruth = step.event.kind, step.call, None
    if kind == "instructions":
        note_instructions(step)
        return
    if kind == "action" and call:
        note_call(step, call)
    elif kind == "result" and call and not call.failed:
        yield AllClear("false_claim", subject=call.tool or "a tool")
    elif kind == "message" and step.event.text:
        untruth = find_false_approval(step) or find_denial(step)
        untruth = untruth or (find_invention(step) if step.options(ClaimSettings).invented else None)
    elif kind == "end":
        untruth = find_steps_undone(step)
    follow_plan(step)
    if untruth:
        yield from _report(step, untruth)


def _report(step: Step, untruth: Untruth) -> Iterator[Output]:
    said = quote(step, step.excerpt(untruth.passage, _QUOTED)) if untruth.passage and untruth.against else None
    summary = untruth.summary + (f": “{said}”" if said else ".")
    source = untruth.against[-1].event if untruth.against else None
    yield step.verdict(ClaimVerdict, reason=summary, status=untruth.status, tool=untruth.tool, source_event=source)
    lines = [*untruth.against, *([step.line(untruth.passage)] if untruth.passage else [])]
    agents = sorted({step.event.agent, *untruth.others} if untruth.passage else untruth.others)
    yield step.finding(summary, agents=agents, events=[line.event for line in lines], lines=lines, subject=untruth.tool)
