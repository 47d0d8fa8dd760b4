"""Reviews that await a person. The first decision stands, and an unanswered review expires."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from sys import intern

from msgspec import Struct

from swarmscope.engine.holds import binding, incident_holds, incidents_of
from swarmscope.engine.outputs import Hold
from swarmscope.engine.state import ScopeKey, State, SwarmState, touch
from swarmscope.engine.step import Counts, Step
from swarmscope.engine.timers import watched
from swarmscope.schemas.decisions import Decision
from swarmscope.schemas.events import Event, Tier
from swarmscope.schemas.records import Alert, GateVerdict, Outcome, Record, ReviewOutcome, ReviewRequest, stable_id
from swarmscope.schemas.settings import CoreSettings
from swarmscope.schemas.times import EPOCH

_SCOPE: ScopeKey = ("reviews", None)
_NOBODY_WAITS = "nobody waits for it any more"


class Pending(Struct, gc=False, omit_defaults=True):
    swarm: str
    run: str | None
    event: str
    agents: tuple[str, ...]
    incident: str | None
    tier: Tier | None  # None unless an action is held
    tool: str | None
    held_by: tuple[str, ...]
    expires: float | None = None
    holds: tuple[Hold, ...] = ()  # enforced or not, since that can change while it waits
    ask_id: str | None = None
    lease: float | None = None  # seconds left for its asker to say that it still waits
    ticked: float | None = None
    source_event: str | None = None

    def __post_init__(self) -> None:
        # Restored, each would have its own copies, and a full queue is much of a swarm's memory.
        self.swarm, self.run = intern(self.swarm), self.run and intern(self.run)
        self.agents = tuple(map(intern, self.agents))
        if self.tier and not self.holds:  # from format 1
            self.holds = tuple(Hold("pending_human", d, "") for d in (*self.held_by, *["gate"] * (self.tier == "T3")))


class Queue(State, tag="reviews"):
    pending: dict[str, Pending] = {}
    rejected: dict[str, str] = {}  # who rejected each action, by `_action_key`


def hold_action(step: Step, verdict: GateVerdict, holds: list[Hold]) -> Iterator[Record]:
    event = step.event
    action = verdict.tier, event.tool, tuple(verdict.held_by)
    pending = Pending(event.swarm, event.run, step.id, (event.agent,), None, *action, holds=tuple(holds))
    pending.ask_id, pending.lease, pending.source_event = event.ask_id, event.wait_seconds or None, verdict.source_event
    yield from _add(step, str(verdict.review), pending)


def follow(step: Step, records: list[Record]) -> list[Record]:
    """The records, and what they mean for the queue: an incident's review lasts only as long as the incident."""
    more: list[Record] = []
    for record in records:
        if isinstance(record, ReviewRequest) and record.subject != "action":
            place = record.swarm, record.run, record.event, tuple(record.agents), record.incident
            more += _add(step, record.id, Pending(*place, None, None, ()))
        elif isinstance(record, Alert) and record.state == "resolved":
            for key in [key for key, one in _pending(step.state).items() if one.incident == record.incident]:
                more += _close(step.state, key, "released", record.time, reason="its incident is resolved")
    return records + more


def rejection(step: Step) -> Hold | None:
    rejected = step.state.peek(_SCOPE)[Queue].rejected
    # Formats 1 and 2 stored the id alone.
    by = rejected and (rejected.get(_action_key(step.event.run, step.id)) or rejected.get(step.id))
    return Hold("blocked", "gate", f"{by} has rejected an action with this id") if by else None


def renew(state: SwarmState, event: Event) -> Iterator[Record]:
    """A `waiting` event says that its asker is still there, or has left."""
    for key in [key for key, pending in _pending(state).items() if event.ask_id and pending.ask_id == event.ask_id]:
        if event.wait_seconds:
            state.scope(_SCOPE)[Queue].pending[key].lease = event.wait_seconds
        else:
            yield from _close(state, key, "expired", event.time or EPOCH, reason=_NOBODY_WAITS)


def tick(state: SwarmState, seconds: float, settings: CoreSettings) -> Iterator[Record]:
    """The time allowed runs from when the worker saw the request, so a backlog or a wrong clock cannot use it up."""
    now = EPOCH + timedelta(seconds=seconds)
    for key, pending in list(_pending(state).items()):
        if pending.expires is None or pending.lease is not None:
            state.scope(_SCOPE)  # it changes
        pending.expires = pending.expires or seconds + settings.incidents.review_seconds
        if pending.lease is not None:
            pending.lease, pending.ticked = pending.lease - watched(pending.ticked, seconds), seconds
        if seconds >= pending.expires:
            yield from _close(state, key, "expired", now)
        elif pending.lease is not None and pending.lease <= 0:
            yield from _close(state, key, "expired", now, reason=_NOBODY_WAITS)


def any_pending(state: SwarmState) -> bool:
    return bool(_pending(state))


def expire_all(step: Step, reason: str) -> Iterator[Record]:
    for key in list(_pending(step.state)):
        yield from _close(step.state, key, "expired", step.time, reason=reason)


def find(state: SwarmState, review: str | None) -> Pending | None:
    return _pending(state).get(review or "")


def approve(step: Step, decision: Decision, review: str) -> Iterator[Record]:
    return _close(step.state, review, "approved", decision.time, decision)


def reject(step: Step, decision: Decision, review: str) -> Iterator[Record]:
    """An incident's review takes with it the calls that the incident holds."""
    pending = _pending(step.state)[review]
    if pending.tier:
        rejected, limit = step.state.scope(_SCOPE)[Queue].rejected, step.settings.limits.reviews
        touch(rejected, _action_key(pending.run, pending.event), decision.by, limit)
    yield from _close(step.state, review, "rejected", decision.time, decision)
    for key, other in list(_pending(step.state).items()) if pending.incident else ():
        if pending.incident in incidents_of([*other.holds, *_newer_holds(step, other)]):
            yield from reject(step, decision, key)


def release(step: Step, decision: Decision, incident: str | None = None) -> Iterator[Record]:
    """Let go of the actions that nothing enforced holds any more, after a switch or a person's word on `incident`."""
    for key, pending in list(_pending(step.state).items()):
        remaining = tuple(hold for hold in pending.holds if not incident or hold.incident != incident or hold.is_direct)
        if not pending.tier or (incident and remaining == pending.holds):
            continue
        newer = _newer_holds(step, pending)
        step.state.scope(_SCOPE)[Queue].pending[key].holds = holds = tuple(dict.fromkeys([*remaining, *newer]))
        if not binding(step, holds):
            reason = "the incident that held it was cleared" if incident else None
            yield from _close(step.state, key, "released", decision.time, decision, reason)


def _newer_holds(step: Step, pending: Pending) -> list[Hold]:
    """An incident also holds the calls that were waiting when it opened."""
    return list(incident_holds(step, pending.run, pending.agents[0], pending.tier)) if pending.tier else []


def _action_key(run: str | None, event: str) -> str:
    return stable_id(run, event)


def _pending(state: SwarmState) -> dict[str, Pending]:
    return state.peek(_SCOPE)[Queue].pending


def _add(step: Step, key: str, pending: Pending) -> Iterator[Record]:
    queue = step.state.scope(_SCOPE)[Queue].pending
    queue[key] = pending
    if len(queue) > step.settings.limits.reviews:
        step.swarm[Counts].add("evicted_reviews")
        yield from _close(step.state, next(iter(queue)), "expired", step.time)


def _close(
    state: SwarmState,
    key: str,
    outcome: Outcome,
    time: datetime,
    cause: Decision | None = None,
    reason: str | None = None,
) -> Iterator[Record]:
    pending = state.scope(_SCOPE)[Queue].pending.pop(key)
    place = {"time": time, "swarm": pending.swarm, "run": pending.run, "event": pending.event}
    by, note = (cause.by, cause.note) if cause else (None, "")
    details = {"review": key, "outcome": outcome, "by": by, "note": note, "decision": cause and cause.id}
    yield ReviewOutcome.model_validate({"id": stable_id("outcome", key), **place, **details, "reason": reason})
    if pending.tier:
        switched_off = outcome == "released" and not reason
        yield GateVerdict.model_validate(
            place
            | {
                "id": stable_id("gate", key),
                "agents": pending.agents,
                "mode": "monitor" if switched_off else "enforce",
                "status": "proceed" if outcome in ("approved", "released") else "blocked",
                "reason": f"{outcome} by {by}{note and ': '}{note}" if by else reason or "the review expired",
                "enforced": not switched_off,
                "tier": pending.tier,
                "tool": pending.tool,
                "r": None,
                "held_by": pending.held_by,
                "incidents": incidents_of(pending.holds),
                "review": key,
                "ask_id": pending.ask_id,
                "source_event": pending.source_event,
            }
        )
