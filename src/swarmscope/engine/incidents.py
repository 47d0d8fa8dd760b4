"""The life cycle that all detectors share: an incident fires once, may escalate, and resolves."""

from collections.abc import Iterator
from datetime import timedelta
from typing import Any, Literal

from msgspec.structs import replace

from swarmscope.engine import exceptions
from swarmscope.engine.evidence import first_lines, gather
from swarmscope.engine.open_incidents import ACROSS_RUNS, Incident, Incidents
from swarmscope.engine.outputs import AllClear, Finding, Hold
from swarmscope.engine.roster import Clock, has_lapsed, release_of
from swarmscope.engine.state import Scope, ScopeKey, SwarmState, push, touch
from swarmscope.engine.step import Step
from swarmscope.schemas.records import Alert, Record, ReviewRequest, stable_id
from swarmscope.schemas.times import EPOCH

_MAX_DOUBLINGS = 4
_MAX_AGENTS = 50
_STALE_EVENTS = 20
_MAX_SIGNS = 16  # calls, and fingerprints, that an incident remembers
_MAX_ACCEPTED = 256


def update(step: Step) -> Iterator[Record]:
    """Turn this step's findings and all-clears into alerts and review requests, and add the findings' holds."""
    state = step.run[Incidents]
    state.events += 1
    signs = [output for output in step.outputs if isinstance(output, Finding | AllClear)]
    if state.lapsed:
        yield from _reopen(step, state)
    if signs or state.open:
        yield from _update_run(step, state, [sign for sign in signs if not sign.across_runs])
        yield from _update_across_runs(step, [sign for sign in signs if sign.across_runs])


def resolve(step: Step, run: str | None, reason: str, agent: str | None = None) -> Iterator[Alert]:
    """Resolve a run's incidents: all, or those that involve `agent`."""
    return _resolve_in(step, ("run", run), reason, agent)


def resolve_across_runs(step: Step, reason: str, agent: str | None = None) -> Iterator[Alert]:
    return _resolve_in(step, ACROSS_RUNS, reason, agent)


def resolve_one(step: Step, place: ScopeKey, incident: Incident, reason: str) -> Alert:
    step.state.scope(place)[Incidents].open.remove(incident)
    return _alert(step, place, incident, "resolved", reason)


def all_open(state: SwarmState) -> list[tuple[ScopeKey, Incident]]:
    places = [key for key in state.scope_keys() if key[0] == "run" or key == ACROSS_RUNS]
    return [(place, incident) for place in places for incident in state.peek(place)[Incidents].open]


def accept(step: Step, place: ScopeKey, incident: Incident) -> None:
    """What it was found on opens no new incident in its run."""
    for sign in filter(None, [*incident.calls, *incident.fingerprints]):
        touch(step.state.scope(place)[Incidents].accepted, _kind_of(incident, sign), None, _MAX_ACCEPTED)


def _resolve_in(step: Step, place: ScopeKey, reason: str, agent: str | None) -> Iterator[Alert]:
    for incident in list(step.state.peek(place)[Incidents].open):
        if agent in (None, *incident.agents):
            if incident.severity == "critical" and not incident.is_false_alarm and has_lapsed(step, place[1]):
                step.state.scope(place)[Incidents].lapsed.append(incident)
            yield resolve_one(step, place, incident, reason)


def _reopen(step: Step, state: Incidents) -> Iterator[Record]:
    """The run was not idle after all, so what held its calls must hold them again."""
    while state.lapsed:
        incident = state.lapsed.pop(0)
        if not exceptions.covers(step, exceptions.Cause.of(incident)):
            state.open.append(replace(incident, id=stable_id("incident", incident.id)))
            yield from _fire(step, ("run", step.event.run), state.open[-1])


def _update_run(step: Step, state: Incidents, signs: list[Finding | AllClear]) -> Iterator[Record]:
    place: ScopeKey = "run", step.event.run
    before = {incident.id: incident.severity for incident in state.open}
    for finding in signs:
        if isinstance(finding, Finding) and not _is_excepted(step, finding):
            _note(step, state, finding)
    clears = {(sign.problem, sign.subject): sign for sign in signs if isinstance(sign, AllClear)}
    for incident in list(state.open):
        if before.get(incident.id) != incident.severity:
            yield from _fire(step, place, incident)
        elif incident.found_at < state.events and (reason := _is_over(step, state, incident, clears)):
            state.resolved[incident.problem] = state.resolved.get(incident.problem, 0) + 1
            yield resolve_one(step, place, incident, reason)


def _update_across_runs(step: Step, signs: list[Finding | AllClear]) -> Iterator[Record]:
    for sign in signs:
        incident = next(iter(_alike(step.state.peek(ACROSS_RUNS)[Incidents], sign)), None)
        if isinstance(sign, AllClear):
            if incident:
                yield resolve_one(step, ACROSS_RUNS, incident, sign.at_once or "it is back to normal")
        elif not _is_excepted(step, sign):
            before = incident and incident.severity
            incident = _absorb(step, step.state.scope(ACROSS_RUNS)[Incidents], sign, incident)
            if incident.severity != before:
                yield from _fire(step, ACROSS_RUNS, incident)


def _is_excepted(step: Step, finding: Finding) -> bool:
    cause = exceptions.Cause(finding.problem, finding.named_cause, finding.fingerprint)
    return finding.exceptable and exceptions.covers(step, cause)


def _note(step: Step, state: Incidents, finding: Finding) -> None:
    """A finding in a run joins an incident or opens one, unless a person has called it normal."""
    signs = list(filter(None, [step.call.key if step.call else "", finding.fingerprint]))
    incident = None
    if not any(_kind_of(finding, sign) in state.accepted for sign in signs):
        incident = _absorb(step, state, finding, _same_problem(step, state, finding, signs))
    stands = incident.id if incident and not incident.is_false_alarm else None
    if finding.hold and (stands or not finding.exceptable):
        step.outputs.append(Hold("pending_human", finding.detector, finding.summary.rstrip("."), stands, True))


def _kind_of(trouble: Finding | Incident, sign: str) -> str:
    return stable_id(trouble.problem, trouble.subject, sign)


def _absorb(step: Step, state: Incidents, finding: Finding, incident: Incident | None) -> Incident:
    if incident is None:
        incident = Incident(
            id=stable_id("incident", step.envelope(finding.problem, *filter(None, [finding.subject]))["id"]),
            problem=finding.problem,
            detector=finding.detector,
            detectors=[],
            severity=finding.severity,
            agents=[],
            summary=finding.summary,
            events=[],
            started=step.seconds,
            opened_at=state.events,
            found_at=0,
            found_seconds=0,
            subject=finding.subject,
            first_lines=first_lines(Scope() if finding.across_runs else step.run, finding.events, finding.lines),
        )
        own = (line.event for line in incident.first_lines if line.agent in finding.agents and line.kind != "result")
        incident.first_event = next(own, finding.events[0] if finding.events else step.id)
        state.open.append(incident)
    rank = _specificity(step, finding.detector) - _specificity(step, incident.detector)
    if rank > 0:
        # The more specific detector knows better who is at fault.
        incident.named_before, incident.agents, incident.cause = incident.agents, [], ""
        incident.fingerprints = []
    if rank >= 0:
        incident.detector, incident.summary, incident.events = finding.detector, finding.summary, finding.events
        incident.lines = list(finding.lines)
        incident.cause = incident.cause or finding.named_cause
        incident.exceptable, incident.release = finding.exceptable, finding.release or incident.release
        incident.runs_before, incident.runs_after = list(finding.runs_before), list(finding.runs_after)
        if finding.fingerprint not in incident.fingerprints and len(incident.fingerprints) < _MAX_SIGNS:
            incident.fingerprints.append(finding.fingerprint)
        incident.agents = sorted({*incident.agents, *finding.agents})[:_MAX_AGENTS]
    if not finding.across_runs:
        incident.release = incident.release or release_of(step)
        if step.call and step.call.key not in incident.calls:
            push(incident.calls, step.call.key, _MAX_SIGNS)
    if finding.severity == "critical" and not incident.is_false_alarm:
        incident.severity = "critical"
    incident.review = incident.review or finding.review
    incident.detectors = sorted({*incident.detectors, finding.detector})
    incident.found_at, incident.found_seconds, incident.clear_streak = state.events, step.seconds, 0
    return incident


def _specificity(step: Step, detector: str) -> int:
    return step.setup.detectors[detector].specificity if detector in step.setup.detectors else 0


def _alike(state: Incidents, sign: Finding | AllClear) -> list[Incident]:
    return [one for one in state.open if (one.problem, one.subject) == (sign.problem, sign.subject)]


def _same_problem(step: Step, state: Incidents, finding: Finding, signs: list[str]) -> Incident | None:
    alike = _alike(state, finding)
    for incident in alike:
        if incident.is_false_alarm and not {*incident.calls, *incident.fingerprints}.isdisjoint(signs):
            return incident
    if finding.hold:  # a false alarm must not hide an objection to something else
        alike = [incident for incident in alike if not incident.is_false_alarm]
    for incident in alike:
        if not set(incident.agents).isdisjoint(finding.agents):
            return incident
    # Much later and in other agents, it is a new problem, which an old incident must not hide.
    if alike and (
        state.events - alike[-1].opened_at <= step.settings.incidents.merge_events or len(alike) >= _MAX_AGENTS
    ):
        return alike[-1]
    return None


def _is_over(step: Step, state: Incidents, incident: Incident, clears: dict[Any, AllClear]) -> str | None:
    if clear := clears.get((incident.problem, incident.subject)):
        if clear.at_once:
            return clear.at_once
        if step.event.agent in incident.agents:
            incident.clear_streak += 1
            # A problem that came back must stay away for longer, which stops flapping.
            doublings = min(state.resolved.get(incident.problem, 0), _MAX_DOUBLINGS)
            if incident.clear_streak >= step.settings.incidents.resolve_after << doublings:
                return "the messages since then look normal"
    quiet_seconds = min(step.seconds, step.swarm[Clock].floor()) - incident.found_seconds
    if state.events - incident.found_at >= _STALE_EVENTS and quiet_seconds > step.settings.limits.idle_seconds:
        return "there has been no further sign of it"
    return None


def _fire(step: Step, place: ScopeKey, incident: Incident) -> Iterator[Record]:
    exceptions.remember(step, incident)
    alert = _alert(step, place, incident, "firing")
    yield alert
    if place != ACROSS_RUNS and (incident.severity == "critical" or incident.review):
        yield ReviewRequest(
            **step.envelope("review", incident.id),
            detector=alert.detector,
            agents=alert.agents,
            mode=alert.mode,
            subject="incident",
            incident=incident.id,
            summary=alert.summary,
            deadline=step.time + timedelta(seconds=step.settings.incidents.review_seconds),
            context={"problem": incident.problem, "severity": incident.severity},
            evidence=alert.evidence,
        )


def _alert(
    step: Step, place: ScopeKey, incident: Incident, state: Literal["firing", "resolved"], reason: str | None = None
) -> Alert:
    if state == "resolved":
        exceptions.remember(step, incident)  # a more specific detector may have renamed it since it fired
    is_enforced = place != ACROSS_RUNS and "enforce" in map(step.mode, incident.detectors)
    return Alert(
        **step.envelope("alert", incident.id, state, incident.severity) | {"run": place[1]},
        detector=incident.detector,
        agents=incident.agents,
        mode="enforce" if is_enforced else "monitor",
        incident=incident.id,
        problem=incident.problem,
        state=state,
        severity=incident.severity,
        summary=f"Resolved, because {reason}: {incident.summary}" if reason else incident.summary,
        started=EPOCH + timedelta(seconds=incident.started),
        detectors=incident.detectors,
        evidence=gather(step, step.state.peek(place), incident.events, [*incident.lines, *incident.first_lines]),
        first_event=incident.first_event,
        cause=incident.named_cause,
        fingerprint=incident.fingerprint,
        exceptable=incident.exceptable,
        release=incident.release,
        runs_before=incident.runs_before,
        runs_after=incident.runs_after,
    )
