"""Runs the detectors over one swarm's events. No clock, network or disk: equal input gives equal records."""

from collections.abc import Iterator
from datetime import timedelta

from swarmscope.engine import evidence, forgetting, gate, incidents, origins, reviews
from swarmscope.engine.activity import activity_of
from swarmscope.engine.calls import Ledger
from swarmscope.engine.decisions import apply_decision
from swarmscope.engine.declaration import resolve
from swarmscope.engine.expiry import Presence
from swarmscope.engine.observation import Observation, Signals
from swarmscope.engine.protected.screening import screen
from swarmscope.engine.reports import Reports, hand_usage_on, is_second_report, set_usage_aside
from swarmscope.engine.roster import Clock, Roster, SeenIds, admit, forget_lapsed, leave
from swarmscope.engine.running import run_detector, run_named
from swarmscope.engine.settings import EngineSettings
from swarmscope.engine.setup import Inference, Setup
from swarmscope.engine.state import SWARM, SwarmState
from swarmscope.engine.step import Counts, Step
from swarmscope.engine.tally import Tally
from swarmscope.engine.timers import TIMERS, Quiet, Timers
from swarmscope.engine.words import WordCounts
from swarmscope.ingest.redaction import Redactor
from swarmscope.schemas.decisions import Decision
from swarmscope.schemas.events import Event
from swarmscope.schemas.records import Record
from swarmscope.schemas.times import EPOCH, parse_time


class Engine:
    def __init__(self, settings: EngineSettings, infer: Inference | None = None, *, activity: bool = False):
        settings = settings.with_swarm_names(Redactor(settings.redaction).name)
        self._activity = activity and settings.activity.enabled
        self._limits = settings.limits
        self._usual = Setup(settings, settings.detectors(), infer)
        own = {swarm: settings.for_swarm(swarm) for swarm in settings.swarms}
        self._own = {swarm: Setup(changed, changed.detectors(), infer) for swarm, changed in own.items()}

    def observe(self, state: SwarmState, observation: Observation) -> list[Record]:
        event, counts = observation.event, state.scope(SWARM)[Counts]
        if event.kind == "waiting":
            return list(reviews.renew(state, event))
        set_usage_aside(state, event, self._limits.event_ids)
        if not self._is_new(state, event):
            counts.add("repeated_events")
            return []
        counts.add("events")
        if event.kind != "outcome":  # which is no sign of life
            state.scope(TIMERS).forget(Quiet)
        step = Step(observation, self._setup(event.swarm), state, counts.totals["events"])
        closing = list(admit(step))
        timed = list(self._fire_timers(state, step.swarm[Clock].floor()))  # first, as a closed run has no timers
        records = [record for run, reason in closing for record in _expire_run(step, run, reason)]
        if is_second_report(step) or not _note_call(step):
            counts.add("second_reports")
            records += _answer_ask(step) if event.kind == "action" and event.ask_id else ()
        else:
            if step.call:
                step.ledger.read(step.call, event, step.facts, step.content)
            hand_usage_on(step)
            screen(step)
            records += [activity_of(step)] if self._activity else ()
            records += _reset(step) if event.kind == "reset" else _judge(step)
        if event.kind == "outcome" and event.run not in step.swarm[Roster].runs:
            records += _close_run(step, event.run, "its run had ended")
        return timed + reviews.follow(step, records)

    def is_first_report(self, state: SwarmState, event: Event) -> bool:
        """Whether the detectors would get this event. It is for a state of its own, on which none of them runs."""
        if event.kind == "waiting" or not self._is_new(state, event):
            return event.kind == "waiting"
        step = Step(Observation(event, Signals()), self._setup(event.swarm), state)
        closing = [run for run, _ in admit(step)]
        is_first = not is_second_report(step) and _note_call(step)
        for run in closing:
            _drop_run(step, run)
        if event.kind == "end":
            _drop_run(step, event.run)
        return is_first

    def tick(self, state: SwarmState, seconds: float, swarm: str) -> list[Record]:
        """The wall clock, which only a live worker has. It stands in for events while a swarm is quiet."""
        records = list(reviews.tick(state, seconds, self._setup(swarm).settings))
        if not state.peek(TIMERS)[Quiet].is_due(seconds):
            return records
        quiet, clock = state.scope(TIMERS)[Quiet], state.peek(SWARM)[Clock]
        quiet.tick(seconds)
        records += self._fire_timers(state, clock.floor() + quiet.seconds)
        if quiet.seconds > self._limits.idle_seconds:
            records += self._settle(state, swarm, seconds)
        next_timer = state.peek(TIMERS)[Timers].earliest - clock.floor()
        quiet.rest_before(min(next_timer, self._limits.idle_seconds) - quiet.seconds)
        return records

    def wait_of(self, state: SwarmState) -> Quiet:
        """Until this is due, `tick` would do nothing."""
        return Quiet() if reviews.any_pending(state) else state.peek(TIMERS)[Quiet]

    def retire(self, state: SwarmState, swarm: str) -> list[Record]:
        """Ends all that is open in a swarm that leaves. Its state is empty afterwards, unless it was told something."""
        step = self._clock_step(state, swarm, max(state.peek(SWARM)[Clock].latest, default=0.0))
        reason, was_retired = "its swarm was retired", state.peek(TIMERS)[Presence].is_retired
        heard = state.peek(TIMERS)[Presence].heard
        alerts = [alert for run in (*step.swarm[Roster].runs, None) for alert in _close_run(step, run, reason)]
        alerts += incidents.resolve_across_runs(step, reason)
        forget_lapsed(step)
        records = [*reviews.follow(step, alerts), *reviews.expire_all(step, reason)]
        forgetting.forget_swarm(state, keep_knowledge=not was_retired)
        if state.scope_keys():
            timers = state.scope(TIMERS)
            timers[Quiet].settled, timers[Presence].is_retired, timers[Presence].heard = True, True, heard
        return records

    def decide(self, state: SwarmState, decision: Decision) -> list[Record]:
        if not state.scope(SWARM)[SeenIds].add(f"decision {decision.id}", self._limits.event_ids):
            return []
        return apply_decision(decision, self._setup(decision.swarm), state)

    def forget_vectors(self, state: SwarmState, keep_knowledge: bool = False) -> None:
        """Drop all that rests on one model's vectors, before another's arrive. Incidents stay open."""
        forgetting.forget_vectors(state, keep_knowledge)

    def _setup(self, swarm: str) -> Setup:
        return self._own.get(swarm, self._usual)

    def _is_new(self, state: SwarmState, event: Event) -> bool:
        """Every ask needs an answer, even under an id that has been used before."""
        seen, limit = state.scope(SWARM)[SeenIds], self._limits.event_ids
        has_new_id = seen.add(f"{event.run}\n{event.id}" if event.run else str(event.id), limit)
        return seen.add(f"ask {event.ask_id}", limit) if event.kind == "action" and event.ask_id else has_new_id

    def _fire_timers(self, state: SwarmState, now: float) -> Iterator[Record]:
        """A timer gives the same records whether an event or a tick fires it."""
        if state.peek(TIMERS)[Timers].earliest > now:
            return
        for timer in state.scope(TIMERS)[Timers].take_due(now):
            setup = self._setup(timer.swarm)
            detector = setup.detectors.get(timer.detector)
            if detector and detector.on_timer and setup.sections[detector.name].enabled:
                place = {"swarm": timer.swarm, "run": timer.run, "agent": timer.agent}
                event = Event.model_validate({"id": timer.event, "time": parse_time(timer.due), **place})
                step = Step(Observation(event, Signals()), setup, state, cause=f"{detector.name} {timer.name}")
                run_named(step, detector, resolve(detector.on_timer), timer.name)
                yield from reviews.follow(step, _records(step))

    def _clock_step(self, state: SwarmState, swarm: str, seconds: float) -> Step:
        event = Event(id="tick", time=EPOCH + timedelta(seconds=seconds), swarm=swarm, agent="clock")
        return Step(Observation(event, Signals()), self._setup(swarm), state)

    def _settle(self, state: SwarmState, swarm: str, seconds: float) -> list[Record]:
        """A swarm that stops without `end` must not keep its incidents firing."""
        step = self._clock_step(state, swarm, seconds)
        runs = list(step.swarm[Roster].runs)
        step.swarm[Counts].add("expired_runs", len(runs))
        records = [record for run in runs for record in _expire_run(step, run, "its run went idle")]
        records += incidents.resolve(step, None, "its swarm went quiet")
        forget_lapsed(step)
        state.scope(TIMERS)[Quiet].settled = not state.peek(TIMERS)[Timers].waiting
        return reviews.follow(step, records)


def _note_call(step: Step) -> bool:
    """False for the second report of a call, or of its result."""
    is_first = True
    if step.event.kind == "action":
        step.call, is_first = step.run[Ledger].note_action(step.event, step.content, step.seconds)
    elif step.event.kind == "result":
        step.call, is_first = step.run[Ledger].note_result(step.event)
    return is_first


def _note_work(step: Step) -> None:
    event, call = step.event, step.call
    if event.kind in ("user", "goal"):
        step.ledger.turns += 1
    elif event.kind in ("message", "action", "result"):
        step.joins = step.team.note(event, step.content, call, step.calls, step.settings.limits.agents)
    step.run[Tally].note(event, call)
    if call and (call.failed or call.effect not in ("read", "note")):
        call.lines = [*call.lines[:1], step.line()]


def _judge(step: Step) -> list[Record]:
    event = step.event
    if event.kind == "message" and (event.text is not None or not event.error):
        step.swarm[Counts].add("messages" if event.text is not None else "messages_without_text")
    evidence.remember(step)
    _note_work(step)
    origins.remember(step)
    if event.text and event.kind in ("user", "goal", "instructions"):
        _hear_request(step)
    for detector, observe in step.setup.by_kind[event.kind]:
        run_detector(step, detector, observe)
    if event.kind == "message" and event.text and step.is_normal(event.agent):
        step.swarm[WordCounts].add(step.words)
    if event.kind == "end":
        _sum_up(step)
    records = _records(step)
    if event.kind == "action":
        records += gate.decide(step)
    if event.kind == "end":
        records += _close_run(step, event.run, "its run ended")
    return records


def _hear_request(step: Step) -> None:
    """A goal that a working agent sets by itself is no person's wish: it may have read it anywhere."""
    event = step.event
    if event.kind == "instructions":
        step.brief.hear_once(step.facts.text, step.line)
    elif event.kind == "user" or event.confirmed or all(call.agent != event.agent for call in step.calls):
        step.request.hear(step.facts.text, step.line)


def _answer_ask(step: Step) -> list[Record]:
    """Its call was judged when a hook reported it, but the ask may say more, such as a target."""
    screen(step)
    for detector, _ in step.setup.by_kind["action"]:
        if detector.on_ask and step.setup.sections[detector.name].enabled:
            run_detector(step, detector, resolve(detector.on_ask))
    return [*_records(step), *gate.decide(step)]


def _records(step: Step) -> list[Record]:
    return [*[output for output in step.outputs if isinstance(output, Record)], *incidents.update(step)]


def _sum_up(step: Step) -> None:
    if step.event.run is not None and step.run[Tally].agents:
        if step.run.has(Reports):
            next(reversed(step.run[Tally].agents.values())).spend(step.run[Reports].take_usage())
        for detector in step.setup.detectors.values():
            if detector.on_close and step.setup.sections[detector.name].enabled:
                run_detector(step, detector, resolve(detector.on_close))
        step.run.forget(Tally)  # a run that lapsed may go on, and must not count twice


def _expire_run(step: Step, run: str, reason: str) -> Iterator[Record]:
    """To the detectors that sum a run up, it ends."""
    event = Event(id=step.id, time=step.time, swarm=step.event.swarm, run=run, agent="clock", kind="end")
    ending = Step(Observation(event, Signals()), step.setup, step.state, cause="expiry")
    _sum_up(ending)
    yield from _records(ending) if ending.outputs else ()
    yield from _close_run(step, run, reason)


def _close_run(step: Step, run: str | None, reason: str) -> Iterator[Record]:
    yield from incidents.resolve(step, run, reason)
    _drop_run(step, run)


def _drop_run(step: Step, run: str | None) -> None:
    leave(step, run)
    step.state.scope(TIMERS)[Timers].cancel_run(run)


def _reset(step: Step) -> Iterator[Record]:
    """Take what happens from now on as normal, for one agent or for all."""
    agent = step.event.target
    runs = [run for run in (None, *step.swarm[Roster].runs) if step.event.run in (None, run)]
    for run in runs:
        yield from incidents.resolve(step, run, "it was accepted as the new normal", agent)
    yield from incidents.resolve_across_runs(step, "it was accepted as the new normal", agent)
    forgetting.forget_normal(step, None if agent is None else [agent], runs)
