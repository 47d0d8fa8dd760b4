"""Causes that an operator has excepted for a swarm, and the causes of its latest incidents, which decisions name."""

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from swarmscope.engine.open_incidents import Incident
from swarmscope.engine.state import ScopeKey, State, touch
from swarmscope.engine.step import Step
from swarmscope.schemas.decisions import Decision
from swarmscope.schemas.records import ExceptionChange

EXCEPTIONS: ScopeKey = ("exceptions", None)
_MAX_EXCEPTIONS = 1000
_CAUSES_A_PAGE = 320  # sixteen pages, so that a new incident rewrites only one


class Cause(Struct, array_like=True, frozen=True):
    problem: str
    cause: str
    fingerprint: str = ""
    exceptable: bool = True

    @classmethod
    def of(cls, incident: Incident) -> "Cause":
        return cls(incident.problem, incident.named_cause, incident.fingerprint, incident.exceptable)


class Excepted(Struct, array_like=True):
    cause: Cause
    incident: str
    until: float | None

    def lasts(self, seconds: float) -> bool:
        return self.until is None or seconds < self.until


class Exceptions(State, tag="exceptions"):
    made: list[Excepted] = []


class PastCauses(State, tag="causes"):
    by_incident: dict[str, Cause] = {}


def remember(step: Step, incident: Incident) -> None:
    touch(step.state.scope(_page(incident.id))[PastCauses].by_incident, incident.id, Cause.of(incident), _CAUSES_A_PAGE)


def covers(step: Step, cause: Cause) -> bool:
    return any(one.cause == cause and one.lasts(step.seconds) for one in step.state.peek(EXCEPTIONS)[Exceptions].made)


def decide(step: Step, decision: Decision, incident: Incident | None) -> Iterator[ExceptionChange]:
    """`incident` is the one that the decision names, if that is still open."""
    made, cause = step.state.peek(EXCEPTIONS)[Exceptions].made, _cause_of(step, decision, incident)
    others = [one for one in made if one.cause != cause]
    if len(others) >= _MAX_EXCEPTIONS:
        others = [one for one in others if one.lasts(step.seconds)]
    if cause is None:
        yield _change(step, decision, cause, "refused", "the incident is not known; name its `problem` and `cause` too")
    elif decision.action == "unexcept":
        _store(step, others)
        yield _change(step, decision, cause, "undone")
    elif not cause.exceptable:
        yield _change(step, decision, cause, "refused", "a rule cannot be excepted; change the rule")
    elif len(others) >= _MAX_EXCEPTIONS:
        yield _change(step, decision, cause, "refused", f"a swarm can have {_MAX_EXCEPTIONS} exceptions")
    else:
        until = decision.until.timestamp() if decision.until else None
        _store(step, [*others, Excepted(cause, str(decision.incident), until)])
        yield _change(step, decision, cause, "made")


def _cause_of(step: Step, decision: Decision, incident: Incident | None) -> Cause | None:
    made = step.state.peek(EXCEPTIONS)[Exceptions].made
    if decision.action == "unexcept" and (own := [one.cause for one in made if one.incident == decision.incident]):
        return own[-1]
    if incident:
        return Cause.of(incident)
    key = str(decision.incident)
    told = Cause(decision.problem, decision.cause, decision.fingerprint) if decision.problem else None
    return step.state.peek(_page(key))[PastCauses].by_incident.get(key, told)


def _store(step: Step, made: list[Excepted]) -> None:
    if made:
        step.state.scope(EXCEPTIONS)[Exceptions].made = made
    else:
        step.state.drop(EXCEPTIONS)


def _page(incident: str) -> ScopeKey:
    return "causes", incident[0]


def _change(
    step: Step,
    decision: Decision,
    cause: Cause | None,
    state: Literal["made", "undone", "refused"],
    reason: str | None = None,
) -> ExceptionChange:
    covered = {"problem": cause.problem, "cause": cause.cause, "fingerprint": cause.fingerprint} if cause else {}
    return ExceptionChange(
        **step.envelope("exception") | covered,
        decision=decision.id,
        incident=str(decision.incident),
        by=decision.by,
        state=state,
        reason=reason,
        until=decision.until if state == "made" else None,
    )
