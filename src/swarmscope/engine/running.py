"""Runs one detector, so that its failure costs no other's work, and its text leaves masked."""

import logging
import traceback
from collections.abc import Callable, Iterable
from dataclasses import replace

from swarmscope.engine.declaration import Detector
from swarmscope.engine.outputs import Finding, Hold, Output, Reading
from swarmscope.engine.protected.masking import mask
from swarmscope.engine.step import Counts, Step
from swarmscope.schemas.records import FailureVerdict, Record, Verdict

log = logging.getLogger(__name__)


def run_detector(step: Step, detector: Detector, hook: Callable[[Step], Iterable[Output] | None]) -> None:
    step.detector = detector
    try:
        if not (outputs := list(hook(step) or ())):
            return
        for output in outputs if detector.name in step.settings.plugins else ():
            if isinstance(output, Record):
                output.to_json()  # so that one that cannot be written is its detector's failure, and not the stream's
        for output in outputs:
            if isinstance(output, Finding):
                outputs = [_masked(step, one) for one in outputs]
                break
    except Exception as error:  # a plug-in can raise anything
        outputs = _report(step, error)
        if step.event.kind == "action" and detector.problem:  # or whatever breaks a detector would get a call past it
            reason = f"{detector.name} could not judge it ({type(error).__name__})"
            outputs.append(Hold("pending_human", detector.name, reason))
    for output in outputs:
        if isinstance(output, Reading):
            step.readings[detector.name] = output
        else:
            step.outputs.append(output)


def run_named(step: Step, detector: Detector, hook: Callable[[Step, str], Iterable[Output] | None], name: str) -> None:
    """For a hook that is also given a name: a timer's, or an agent's."""
    run_detector(step, detector, lambda step: hook(step, name))


def _masked(step: Step, output: Output) -> Output:
    if isinstance(output, Finding):
        return replace(output, summary=mask(step, output.summary), cause=mask(step, output.cause))
    if isinstance(output, Verdict) and output.reason and (reason := mask(step, output.reason)) != output.reason:
        return output.model_copy(update={"reason": reason})
    return output


def _report(step: Step, error: Exception) -> list[Output]:
    """The 1st, 2nd, 4th, 8th ... failure is reported. The error's own message may quote text, so it is left out."""
    counts, name = step.swarm[Counts], f"failures_of_{step.detector.name}"
    counts.add(name)
    if (count := counts.totals[name]).bit_count() > 1:
        return []
    frame, line = list(traceback.walk_tb(error.__traceback__))[-1]
    reason = f"it raised {type(error).__name__} in {frame.f_globals.get('__name__')}, line {line}; failure {count}"
    log.error("The detector %s skipped an event: %s", step.detector.name, reason)
    return [step.verdict(FailureVerdict, reason=reason)]
