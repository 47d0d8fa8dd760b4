"""Counts once what several instruments report."""

from swarmscope.engine.roster import SeenIds
from swarmscope.engine.state import SWARM, State, SwarmState, touch
from swarmscope.engine.step import Step
from swarmscope.ingest.dialects.sessions import HOOK
from swarmscope.reading.words import hash_of
from swarmscope.schemas.events import Event
from swarmscope.schemas.usage import Usage

_TEXTS_KEPT = 256
_REPORTERS_KEPT = 8
_STEPS = ("message", "action", "result")


class Reports(State, tag="reports"):
    counts: dict[int, dict[str, int]] = {}  # how often each reporter has reported each content
    is_hooked: bool = False
    unspent: dict[str, int | float] = {}  # usage that no judged event has carried yet

    def take_usage(self) -> Usage | None:
        unspent, self.unspent = self.unspent, {}
        return Usage.model_validate(unspent) if unspent else None


def set_usage_aside(state: SwarmState, event: Event, limit: int) -> None:
    """Hooks carry no usage, so it may come only on a log's copy of an event, which is dropped."""
    place = "run", event.run
    if not event.usage or event.kind not in _STEPS or not state.peek(place).has(Reports):
        return
    reports = state.scope(place)[Reports]
    if reports.is_hooked and state.scope(SWARM)[SeenIds].add(f"usage {event.run}\n{event.id}", limit):
        for name, amount in event.usage.model_dump(exclude_none=True).items():
            reports.unspent[name] = reports.unspent.get(name, 0) + amount


def hand_usage_on(step: Step) -> None:
    """To the run's next step that is judged. Its own usage is part of what was set aside."""
    if step.event.kind in _STEPS and step.run.has(Reports) and (usage := step.run[Reports].take_usage()):
        step.event = step.event.model_copy(update={"usage": usage})


def is_second_report(step: Step) -> bool:
    """A thing has happened as often as the reporter that saw it most often says. So real repeats still count."""
    event, reporter = step.event, step.event.reporter
    if reporter is None or event.ask_id:  # every ask needs its answer
        return False
    step.run[Reports].is_hooked |= reporter == HOOK
    # An answer without text can be matched by count alone. Some instruments put the text in logs, and none in spans.
    is_answer = event.kind in ("message", "action")
    answer_is_known = is_answer and _was_reported(step, reporter, f"answer {event.agent}")
    return _was_reported(step, reporter, f"{event.kind} {step.content.strip()}") if step.content else answer_is_known


def _was_reported(step: Step, reporter: str, thing: str) -> bool:
    counts, key = step.run[Reports].counts, hash_of(thing)
    reporters = counts.get(key, {})
    touch(counts, key, reporters, _TEXTS_KEPT)
    known = max(reporters.values(), default=0)
    touch(reporters, reporter, reporters.get(reporter, 0) + 1, _REPORTERS_KEPT)
    return reporters[reporter] <= known
