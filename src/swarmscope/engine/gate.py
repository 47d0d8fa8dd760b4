"""Whether an action may go ahead. It runs after the incidents have been updated."""

from collections.abc import Iterator
from datetime import timedelta

from swarmscope.engine import exceptions, reviews
from swarmscope.engine.evidence import correct, gather, whole
from swarmscope.engine.holds import binding, incident_holds, incidents_of
from swarmscope.engine.open_incidents import Incidents
from swarmscope.engine.outputs import Hold
from swarmscope.engine.step import Step
from swarmscope.schemas.records import GateVerdict, Objection, Record, ReviewRequest


def decide(step: Step) -> Iterator[Record]:
    event, settings, tier = step.event, step.settings.gate, step.tier
    if not settings.enabled or step.call is None:
        return
    if event.ask_id and step.call.event != step.id:
        correct(step, step.call.event)
    step.call.holds += (
        output for output in step.outputs if isinstance(output, Hold) and not _is_dismissed(step, output)
    )
    enforcing = any(step.mode(detector) == "enforce" for detector in step.setup.enforceable)
    holds = sorted(_holds(step), key=lambda hold: hold.status != "blocked")
    enforced = binding(step, holds)
    if refusal := reviews.rejection(step):
        holds = [refusal]
        enforced = holds if enforcing else []
    deciding = enforced or holds
    status = deciding[0].status if deciding else "proceed"
    reason = "; ".join(dict.fromkeys(hold.reason for hold in deciding)) or "nothing speaks against it"
    is_awaited = not event.observed or bool(event.ask_id)
    review = _review(step, reason, holds) if is_awaited and enforced and status == "pending_human" else None
    verdict = step.verdict(
        GateVerdict,
        detector="gate",
        mode="enforce" if enforcing else "monitor",
        status=status,
        reason=reason,
        enforced=is_awaited and (bool(enforced) if holds else enforcing),
        tier=tier,
        tool=event.tool,
        r=next((reading["r"] for reading in step.readings.values() if "r" in reading), None),
        held_by=_detectors(deciding),
        incidents=incidents_of(deciding),
        review=review.id if review else None,
        wait_seconds=step.settings.incidents.review_seconds if review else None,
        ask_id=event.ask_id,
        source_event=step.call.event if step.call.event != step.id else None,
        thresholds={"r": settings.min_r[tier]} if tier in settings.min_r else {},
    )
    yield verdict
    if review:
        yield review
        yield from reviews.hold_action(step, verdict, holds)


def _holds(step: Step) -> Iterator[Hold]:
    if step.event.tier == "T0":
        return  # its caller does not wait for an answer
    yield from step.call.holds if step.call else ()
    yield from incident_holds(step, step.event.run, step.event.agent, step.tier)
    if step.tier == "T3":
        yield Hold("pending_human", "gate", "T3 needs a person")


def _is_dismissed(step: Step, hold: Hold) -> bool:
    """Its cause is excepted, or an incident about the same call is a false alarm."""
    if not (problem := hold.cause and step.setup.detectors[hold.detector].problem):
        return False
    false_alarms = (one for one in step.run[Incidents].open if one.is_false_alarm and one.problem == problem)
    is_false_alarm = any(step.call and step.call.key in one.calls for one in false_alarms)
    return is_false_alarm or exceptions.covers(step, exceptions.Cause(problem, hold.cause))


def _detectors(holds: list[Hold]) -> list[str]:
    return list(dict.fromkeys(hold.detector for hold in holds))


def _review(step: Step, reason: str, holds: list[Hold]) -> ReviewRequest:
    event, enforced = step.event, binding(step, holds)
    return ReviewRequest(
        **step.envelope("review", "action"),
        detector="gate",
        agents=[event.agent],
        mode="enforce",
        subject="action",
        summary=f"{event.agent} wants to call {event.tool or 'a tool'}, which is held because {reason}.",
        deadline=step.time + timedelta(seconds=step.settings.incidents.review_seconds),
        context={"tier": step.tier, "tool": event.tool, "call": whole(step), "held_by": _detectors(enforced)},
        evidence=gather(step, step.run, [step.call.event if step.call else step.id]),
        incidents=incidents_of(enforced),
        objections=[
            Objection(detector=hold.detector, reason=hold.reason, incident=hold.incident, is_direct=hold.is_direct)
            for hold in holds
        ],
    )
