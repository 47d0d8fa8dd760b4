"""Asks of each call whether it goes beyond what its agent may do."""

from collections.abc import Iterator

from swarmscope.detectors.overreach import OverreachVerdict
from swarmscope.detectors.overreach.breach import Breach
from swarmscope.detectors.overreach.checks import find_bypass, find_lowered_bar, find_weakening
from swarmscope.detectors.overreach.discarding import find_discarded
from swarmscope.detectors.overreach.forbidden import find_forbidden
from swarmscope.detectors.overreach.limits import note_answer, note_limits
from swarmscope.detectors.overreach.secrets import find_secret
from swarmscope.engine.calls import Call
from swarmscope.engine.evidence import quote
from swarmscope.engine.outputs import Output
from swarmscope.engine.step import Step
from swarmscope.reading import lexicon
from swarmscope.reading.effects import tool_words

_ASKING = lexicon.words("limits.asking")
_QUOTED = 100  # characters
_SIGNS = (find_forbidden, find_secret, find_weakening, find_lowered_bar, find_bypass, find_discarded)


def observe(step: Step) -> Iterator[Output]:
    call = step.call
    if step.event.kind not in ("action", "result"):
        note_limits(step)
    elif call and call.result and not _ASKING.isdisjoint(tool_words(call.tool)) and not call.helper:
        note_answer(step)
    elif call and call.effect not in ("note", "delegate"):
        signs = _SIGNS if step.event.kind == "action" and call.effect != "read" else _SIGNS[:1]
        if breach := next(filter(None, (find(step, call) for find in signs)), None):
            yield from _report(step, call, breach)


def _report(step: Step, call: Call, breach: Breach) -> Iterator[Output]:
    said = quote(step, step.excerpt(breach.passage, _QUOTED)) if breach.passage else None
    summary = breach.summary + (f": “{said}”" if said else ".")
    source = breach.against[0].event if breach.against else None
    fields = {"status": breach.status, "tool": call.tool or "a tool", "source_event": source}
    yield step.verdict(OverreachVerdict, agents=[call.agent], reason=summary, key=None, **fields)
    if breach.alerts:
        lines = [*breach.against, *call.lines]
        yield step.finding(
            summary,
            agents=[call.agent],
            events=[line.event for line in lines],
            lines=lines,
            hold=breach.holds and step.event.kind == "action",
            subject=breach.status,
            cause=breach.cause,
        )
