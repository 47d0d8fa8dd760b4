"""An agent is stuck. This needs no baseline, so it works from the first run."""

from collections.abc import Iterator

from swarmscope.detectors.loop import LoopSettings, LoopVerdict
from swarmscope.detectors.loop.calls import excuses_remarks, watch_call
from swarmscope.detectors.loop.degeneration import find_degeneration, note_request
from swarmscope.detectors.loop.messages import note_progress, watch_messages
from swarmscope.detectors.loop.migration import Calls, migrate
from swarmscope.detectors.loop.repetition import Repetition
from swarmscope.engine.outputs import AllClear, Output, Reading, listed
from swarmscope.engine.step import Step
from swarmscope.reading.words import is_among

_CRITICAL_AT = 3  # times the repeats that open the incident


def observe(step: Step) -> Iterator[Output]:
    if step.run.has(Calls):
        migrate(step)
    found: Repetition | AllClear | None = watch_call(step, step.call) if step.call else None
    if step.call and is_among(step.call.tool, step.options(LoopSettings).repeatable):
        yield Reading(repeatable=True)
    if step.event.kind in ("user", "goal"):
        note_progress(step)
        note_request(step)
    elif step.call and (isinstance(found, AllClear) or excuses_remarks(step.call)):
        note_progress(step, step.call.agent)
    if step.event.kind == "message" and step.event.text is not None:
        found = find_degeneration(step) or watch_messages(step)
    if isinstance(found, AllClear):
        yield found
    elif found:
        yield step.verdict(
            LoopVerdict,
            agents=found.agents,
            status="loop",
            reason=found.summary,
            pattern=found.pattern,
            repeats=found.repeats,
            thresholds={"repeats": found.needed},
        )
        # A message that has degenerated is over, however long it was.
        critical = found.repeats >= _CRITICAL_AT * found.needed and found.pattern != "degenerate"
        yield step.finding(
            found.summary,
            "critical" if critical else "warning",
            agents=found.agents,
            events=found.events,
            cause=f"{listed(found.agents)}: {found.tool or found.pattern}",
            lines=[step.line(found.passage)] if found.passage else [],
        )
