"""What an operator's decision does. Acknowledging and silencing are the dashboard's."""

from collections.abc import Iterator

from swarmscope.engine import exceptions, incidents, reviews
from swarmscope.engine.declaration import resolve
from swarmscope.engine.enforcement import Switches
from swarmscope.engine.forgetting import forget_normal
from swarmscope.engine.observation import Observation, Signals
from swarmscope.engine.open_incidents import ACROSS_RUNS, Incident
from swarmscope.engine.protected.masking import mask
from swarmscope.engine.running import run_named
from swarmscope.engine.setup import Setup
from swarmscope.engine.state import ScopeKey, SwarmState
from swarmscope.engine.step import Step
from swarmscope.schemas.decisions import Decision
from swarmscope.schemas.events import Event
from swarmscope.schemas.records import Note, Record

_ACCEPTED = "it was accepted as the new normal"


def apply_decision(decision: Decision, setup: Setup, state: SwarmState) -> list[Record]:
    pending = reviews.find(state, decision.review) if decision.action in ("approve", "reject") else None
    key = pending.incident if pending else decision.incident
    # Other clients may name only the incident.
    named = (found for found in (incidents.all_open(state) if key else ()) if found[1].id == key)
    place, incident = next(named, (("run", pending.run if pending else decision.run), None))
    event = Event(id=decision.id, time=decision.time, swarm=decision.swarm, run=place[1], agent=decision.by)
    step = Step(Observation(event, Signals()), setup, state)
    decision = decision.model_copy(update={"note": mask(step, decision.note)})
    records: list[Record] = []
    if decision.action == "set_mode" and decision.mode:
        step.swarm[Switches].set(decision.detector, decision.mode)
        records += reviews.release(step, decision)
    elif decision.action == "accept_normal":
        records += _accept(step, decision, place, incident)
    elif decision.action in ("except", "unexcept"):
        records += exceptions.decide(step, decision, incident)
        records += _resolve_excepted(step)
    elif decision.action in ("false_alarm", "real"):
        _label(step, place, incident, decision.action == "false_alarm")
    elif pending and decision.action == "reject":
        _label(step, place, incident, False)
        records += reviews.reject(step, decision, str(decision.review))
    elif pending:
        records += reviews.approve(step, decision, str(decision.review))
        if incident:
            records.append(incidents.resolve_one(step, place, incident, "a reviewer let the agents go on"))
            records += reviews.release(step, decision, incident.id)
    if decision.note:
        records.append(Note(**step.envelope("note"), decision=decision.id, note=decision.note))
    return reviews.follow(step, records)


def _label(step: Step, place: ScopeKey, incident: Incident | None, is_false_alarm: bool) -> None:
    if incident:
        step.state.scope(place)  # it changes
        incident.is_false_alarm = is_false_alarm


def _accept(step: Step, decision: Decision, place: ScopeKey, incident: Incident | None) -> Iterator[Record]:
    """It concerns one incident and that incident's agents, and no others."""
    if incident:
        incidents.accept(step, place, incident)
        yield incidents.resolve_one(step, place, incident, _ACCEPTED)
        for detector in step.setup.detectors.values():
            if (
                detector.on_accept
                and detector.name in incident.detectors
                and step.setup.sections[detector.name].enabled
            ):
                run_named(step, detector, resolve(detector.on_accept), incident.subject)
    yield from reviews.release(step, decision, decision.incident)
    if place != ACROSS_RUNS and (agents := incident.agents if incident else decision.agents):
        forget_normal(step, agents, [step.event.run] if place in step.state.scope_keys() else [])


def _resolve_excepted(step: Step) -> Iterator[Record]:
    """The calls that wait keep their reviews. An incident that also has findings of another kind stays open."""
    for place, incident in incidents.all_open(step.state):
        if len(incident.fingerprints) <= 1 and exceptions.covers(step, exceptions.Cause.of(incident)):
            yield incidents.resolve_one(step, place, incident, "its cause was excepted")
