"""The life cycle that all detectors share: an incident fires once, may escalate, and resolves."""

from collections.abc import Iterator
from datetime import timedelta
from typing import Any, Literal

from swarmscope.engine.evidence import first_lines, gather
from swarmscope.engine.open_incidents import Incident, Incidents
from swarmscope.engine.outputs import AllClear, Finding, listed
from swarmscope.engine.roster import Clock
from swarmscope.engine.step import Step
from swarmscope.schemas.records import Alert, Record, ReviewRequest, stable_id
from swarmscope.schemas.times import EPOCH

_MAX_DOUBLINGS = 4
_MAX_AGENTS = 50
_STALE_EVENTS = 20


def update(step: Step) -> Iterator[Record]:
    """Turn this step's findings and all-clears into alerts and review requests."""
    state = step.run[Incidents]
    state.events += 1
    findings = [output for output in step.outputs if isinstance(output, Finding)]
    if not state.open and not findings:
        return
    before = {incident.id: incident.severity for incident in state.open}
    for finding in findings:
        _absorb(step, state, finding)
    clears = {(output.problem, output.subject): output for output in step.outputs if isinstance(output, AllClear)}
    for incident in list(state.open):
        if before.get(incident.id) != incident.severity:
            yield from _fire(step, incident)
        elif incident.found_at < state.events and (reason := _is_over(step, state, incident, clears)):
            state.open.remove(incident)
            state.resolved[incident.problem] = state.resolved.get(incident.problem, 0) + 1
            yield _alert(step, step.event.run, incident, "resolved", reason)


def resolve(
    step: Step, run: str | None, reason: str, agent: str | None = None, incident: str | None = None
) -> Iterator[Alert]:
    """Resolve a run's incidents: all, those that involve `agent`, or the one named."""
    for one in list(step.state.peek(("run", run))[Incidents].open):
        if agent in (None, *one.agents) and incident in (None, one.id):
            step.state.scope(("run", run))[Incidents].open.remove(one)
            yield _alert(step, run, one, "resolved", reason)


def _absorb(step: Step, state: Incidents, finding: Finding) -> None:
    incident = _same_problem(step, state, finding)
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
            first_lines=first_lines(step.run, finding.events, finding.lines),
        )
        own = (line.event for line in incident.first_lines if line.agent in finding.agents and line.kind != "result")
        incident.first_event = next(own, finding.events[0] if finding.events else step.id)
        state.open.append(incident)
    rank = _specificity(step, finding.detector) - _specificity(step, incident.detector)
    if rank > 0:
        # The more specific detector knows better who is at fault.
        incident.named_before, incident.agents, incident.cause = incident.agents, [], ""
    if rank >= 0:
        incident.detector, incident.summary, incident.events = finding.detector, finding.summary, finding.events
        incident.lines = list(finding.lines)
        incident.cause = incident.cause or finding.cause or finding.subject or listed(sorted(finding.agents))
        incident.agents = sorted({*incident.agents, *finding.agents})[:_MAX_AGENTS]
    if finding.severity == "critical":
        incident.severity = "critical"
    incident.review = incident.review or finding.review
    incident.detectors = sorted({*incident.detectors, finding.detector})
    incident.found_at, incident.found_seconds, incident.clear_streak = state.events, step.seconds, 0


def _specificity(step: Step, detector: str) -> int:
    return step.setup.detectors[detector].specificity if detector in step.setup.detectors else 0


def _same_problem(step: Step, state: Incidents, finding: Finding) -> Incident | None:
    alike = [one for one in state.open if (one.problem, one.subject) == (finding.problem, finding.subject)]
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


def _fire(step: Step, incident: Incident) -> Iterator[Record]:
    alert = _alert(step, step.event.run, incident, "firing")
    yield alert
    if incident.severity == "critical" or incident.review:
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
    step: Step, run: str | None, incident: Incident, state: Literal["firing", "resolved"], reason: str | None = None
) -> Alert:
    return Alert(
        **step.envelope("alert", incident.id, state, incident.severity) | {"run": run},
        detector=incident.detector,
        agents=incident.agents,
        mode="enforce" if "enforce" in map(step.mode, incident.detectors) else "monitor",
        incident=incident.id,
        problem=incident.problem,
        state=state,
        severity=incident.severity,
        summary=f"Resolved, because {reason}: {incident.summary}" if reason else incident.summary,
        started=EPOCH + timedelta(seconds=incident.started),
        detectors=incident.detectors,
        evidence=gather(step, step.state.peek(("run", run)), incident.events, [*incident.lines, *incident.first_lines]),
        first_event=incident.first_event,
        cause=incident.cause or incident.subject or listed(incident.agents),
    )
