"""What stands in an action's way, both when it arrives and while it waits."""

from collections.abc import Iterable, Iterator

from swarmscope.engine.open_incidents import Incidents
from swarmscope.engine.outputs import Hold
from swarmscope.engine.step import Step
from swarmscope.schemas.events import Tier


def incident_holds(step: Step, run: str | None, agent: str, tier: Tier) -> Iterator[Hold]:
    """One for each detector that has seen a critical incident, whichever of them it is named after now."""
    for incident in step.state.peek(("run", run))[Incidents].open if tier in ("T2", "T3") else []:
        # In a swarm without runs, one agent's trouble is no reason to stop all the others.
        concerned = run is not None or agent in (*incident.agents, *incident.named_before)
        holds = incident.severity == "critical" and concerned and not incident.is_false_alarm
        for detector in incident.detectors if holds else ():
            yield Hold("pending_human", detector, f"a critical {incident.detector} incident is open", incident.id)


def incidents_of(holds: Iterable[Hold]) -> list[str]:
    return list(dict.fromkeys(hold.incident for hold in holds if hold.incident))


def binding(step: Step, holds: Iterable[Hold]) -> list[Hold]:
    return [hold for hold in holds if step.mode(hold.detector) == "enforce"]
