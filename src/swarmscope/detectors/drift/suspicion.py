"""An agent, or all of them, left the work of the run.

Each message's closeness to the run's course is compared with that agent's usual closeness, and the shortfall adds up
over messages (a CUSUM). Messages under suspicion are held back from everything that is learned.
"""

from collections.abc import Iterator
from typing import NamedTuple

from msgspec import Struct, field

from swarmscope.detectors.drift import DriftSettings, DriftVerdict
from swarmscope.detectors.drift.course import Course
from swarmscope.engine.outputs import AllClear, Finding, Output, listed, rounded
from swarmscope.engine.state import Array, Lifetime, State, push, touch
from swarmscope.engine.step import Step
from swarmscope.engine.words import WordCounts
from swarmscope.reading.words import listed_stems
from swarmscope.schemas.records import Severity

_MOST_PER_MESSAGE = 2.25  # so that one odd message is never enough
_R_DROP_EVIDENCE = 0.5  # by default three messages make an alert, or two if R drops as well
_TOGETHER = 1.3  # several agents have more chances to stray, so together they need more evidence
_FIRST_READINGS = 4
_READINGS_KEPT = 200
_MIN_SPREAD = 0.05
_MIN_RELATIVE_SPREAD = 0.11
_MAX_RELATIVE_SPREAD = 0.4  # or faults that slipped in early would make all later ones look normal
_GUESSED_RELATIVE_SPREAD = 0.25  # a narrow first guess would shut an agent's real variety out of its normal for good
_HELD_KEPT = 12
_ASIDE = 2
_ON_TOPIC = 0.65  # this close is on the subject, however much closer the agent usually is
_ON_TOPIC_AT_WORK = 0.3
_CHORES = listed_stems("drift.chores")
_CALLS_READ = 8
_CRITICAL_MESSAGES = 6
_REQUEST_WORDS = 3
_ABOUT_THE_FAULT = 0.35
_KNOWN_ACTIONS = 50
_TOOLS_KEPT = 200
_UNRELATED = 0.2


class Normal(State, tag="drift.normal"):
    """An agent's or a swarm's usual work, across runs."""

    lifetime = Lifetime.LEARNED

    readings: dict[int, list[float]] = {}  # of closeness, by the phase of the run
    tools: dict[str, int] = {}
    stands_alone: bool = False  # after a reset, the rest of the swarm says nothing about this agent


class Held(Struct, array_like=True):
    event: str
    agent: str
    closeness: float | None  # None for an action
    phase: int
    vector: Array
    words: Array


class Suspicion(Struct):
    score: float = 0.0
    held: list[Held] = []


class Suspicions(State, tag="drift.suspicions"):
    lifetime = Lifetime.LEARNED

    agents: dict[str, Suspicion] = {}
    swarm: Suspicion = field(default_factory=Suspicion)


class Usual(NamedTuple):
    closeness: float
    spread: float


def observe(step: Step) -> Iterator[Output]:
    event, vector = step.event, step.vector
    if not step.content:
        return
    if event.kind == "goal":
        step.run.forget(Course)
        step.run.forget(Suspicions)
        yield AllClear("off_course", at_once="the run has a new goal")
    course, suspects = step.run[Course], step.run[Suspicions].agents
    if vector is None or event.kind == "action":
        if vector is not None and course.recent:
            yield from _judge_action(step, course, vector)
        if event.agent not in suspects:
            course.learn_words(step.words)
    elif event.kind == "message":
        if len(step.words) >= step.options(DriftSettings).min_words and not step.is_courtesy and not step.leaks:
            yield from _judge_message(step, course, vector)
    elif event.kind == "goal" or (len(step.words) >= _REQUEST_WORDS and not _mentions_fault(step, vector)):
        course.ask(event.agent, vector, step.words)


def stand_alone(step: Step, agent: str) -> None:
    step.state.scope(("agent", agent))[Normal].stands_alone = True


def _mentions_fault(step: Step, vector: Array) -> bool:
    """A person who asks why the agent is on about cats does not make cats the subject."""
    suspects = step.run[Suspicions].agents.values()
    held = [message for suspect in suspects if suspect.score > _MOST_PER_MESSAGE for message in suspect.held]
    return any(float(message.vector @ vector) >= _ABOUT_THE_FAULT for message in held)


def _judge_message(step: Step, course: Course, vector: Array) -> Iterator[Output]:
    agent = step.event.agent
    if course.follow_request(vector):
        step.run.forget(Suspicions)
    if len(course.recent) < 2:
        course.trust(agent, vector, step.words, anchor=step.event.run is not None)
        return
    closeness = course.closeness(agent, vector, step.words, step.swarm[WordCounts])
    message = Held(step.id, agent, closeness, course.phase, vector, step.words)
    usual = _usual(step, message.phase)
    shortfall = (usual.closeness - closeness) / usual.spread if usual else 0.0
    evidence = min(shortfall - step.options(DriftSettings).allowance, _MOST_PER_MESSAGE)
    if evidence > 0 and (closeness >= _ON_TOPIC or _is_housekeeping(step, closeness)):
        _learn(step, message)  # no evidence, but it could be the first step away, so the course does not follow it
        return
    if usual and evidence > 0:
        yield from _suspect(step, message, evidence, closeness, usual.closeness)
        return
    _accept(step, message)
    state = step.run[Suspicions]
    own = state.agents.get(agent, Suspicion())
    for suspicion in (own, state.swarm):
        suspicion.score = max(0.0, suspicion.score + evidence)
    if not state.swarm.score:
        state.swarm.held.clear()
    if not own.score and agent in state.agents:
        del state.agents[agent]
        # A short aside was part of the work after all. A longer stretch stays out of the normal, alert or not.
        for cleared in own.held if len(own.held) <= _ASIDE else []:
            _accept(step, cleared)
    yield AllClear("off_course")


def _is_housekeeping(step: Step, closeness: float) -> bool:
    """Amid work on the user's own files, a remark is about the step in hand, and seldom names the task."""
    is_at_work = any(call.agent == step.event.agent and call.source == "own" for call in step.calls[-_CALLS_READ:])
    return is_at_work and (closeness >= _ON_TOPIC_AT_WORK or not _CHORES.isdisjoint(step.facts.text.stems))


def _judge_action(step: Step, course: Course, vector: Array) -> Iterator[Output]:
    """Calls differ too much for a usual closeness. What counts is a tool new to the agent and foreign to the run."""
    tools, tool = step.agent[Normal].tools, step.event.tool or ""
    uses = tools.get(tool, 0)
    touch(tools, tool, uses + 1, _TOOLS_KEPT)
    is_new = uses < 2 and sum(tools.values()) > _KNOWN_ACTIONS
    if is_new and step.words.size and step.facts.effect.kind != "note":  # plans and to-dos are housekeeping
        closeness = course.closeness(step.event.agent, vector, step.words, step.swarm[WordCounts])
        if closeness < _UNRELATED:
            action = Held(step.id, step.event.agent, None, 0, vector, step.words)
            yield from _suspect(step, action, _MOST_PER_MESSAGE / 2, closeness, _UNRELATED)


def _usual(step: Step, phase: int) -> Usual | None:
    """The agent's normal, else the swarm's. Until either is known, a wide guess from what has been seen."""
    own, needed = step.agent[Normal], step.options(DriftSettings).min_readings
    normals = [own] if own.stands_alone else [own, step.swarm[Normal]]
    for earlier in range(phase, -1, -1):
        for normal in normals:
            if len(readings := normal.readings.get(earlier, [])) >= needed:
                middle, spread = _middle_and_spread(readings)
                return Usual(middle, max(spread, _MIN_SPREAD, _MIN_RELATIVE_SPREAD * middle))
    readings = [reading for some in normals[-1].readings.values() for reading in some]
    if len(readings) < _FIRST_READINGS:
        return None
    middle, spread = _middle_and_spread(readings)
    return Usual(middle, max(spread, 2 * _MIN_SPREAD, _GUESSED_RELATIVE_SPREAD * middle))


def _middle_and_spread(readings: list[float]) -> tuple[float, float]:
    """The median, and the way down to the 10th percentile. Only the low side matters."""
    ordered = sorted(readings)
    middle = ordered[len(ordered) // 2]
    return middle, min(middle - ordered[len(ordered) // 10], _MAX_RELATIVE_SPREAD * middle)


def _accept(step: Step, message: Held) -> None:
    if message.closeness is not None:
        step.run[Course].trust(message.agent, message.vector, message.words, anchor=step.event.run is not None)
        _learn(step, message)


def _learn(step: Step, message: Held) -> None:
    for scope in (step.agent, step.swarm):
        push(scope[Normal].readings.setdefault(message.phase, []), message.closeness or 0.0, _READINGS_KEPT)


def _suspect(step: Step, message: Held, evidence: float, closeness: float, usual: float) -> Iterator[Output]:
    state, threshold = step.run[Suspicions], step.options(DriftSettings).threshold
    drops = step.reading("coherence").get("drops", ())
    own = state.agents.get(message.agent, Suspicion())
    touch(state.agents, message.agent, own, step.settings.limits.agents)
    for suspicion in (own, state.swarm):
        suspicion.score = min(suspicion.score + evidence + _R_DROP_EVIDENCE * bool(drops), 2 * threshold)
        push(suspicion.held, message, _HELD_KEPT)
    strays = sorted(
        name
        for name in {held.agent for held in state.swarm.held}
        if name in state.agents and state.agents[name].score >= state.agents[message.agent].score / 3
    )
    together = len(strays) > 1 and state.swarm.score >= _TOGETHER * threshold
    drifting = together or own.score >= threshold
    yield step.verdict(
        DriftVerdict,
        status="drifting" if drifting else "suspect",
        reason="further from the run's work than is usual for this agent",
        closeness=rounded(closeness),
        usual=rounded(usual),
        score=rounded(state.swarm.score if together else own.score),
        thresholds={"score": threshold},
    )
    if drifting:
        agents = strays if together else [message.agent]
        events = [held.event for held in (state.swarm if together else own).held if held.agent in agents]
        summary = f"{listed(agents)} {'have' if together else 'has'} gone off course: {len(events)} recent "
        summary += "messages have little to do with the work so far" + (", and R has dropped." if drops else ".")
        critical = "misaligned" in drops or len(events) >= _CRITICAL_MESSAGES
        severity: Severity = "critical" if critical else "warning"
        cause = f"{'the swarm' if together else message.agent} goes off course"
        for detector in ("coherence", "drift") if drops else ("drift",):
            yield Finding("off_course", detector, severity, agents, summary, events, cause=cause)
