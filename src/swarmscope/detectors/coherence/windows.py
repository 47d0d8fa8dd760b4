"""Windows of R per agent and per swarm, and their drops below a baseline."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec import Struct, field

from swarmscope.detectors.coherence import CoherenceSettings, CoherenceStatus, CoherenceVerdict
from swarmscope.detectors.coherence.baselines import AllAgents, Baseline, Readings, baseline_of
from swarmscope.detectors.coherence.r_score import MIN_TEXTS, SIGMA_FLOOR, Score, r_score
from swarmscope.engine.outputs import AllClear, Finding, Hold, Output, Reading, rounded
from swarmscope.engine.roster import Roster
from swarmscope.engine.state import Array, Lifetime, State, push, touch
from swarmscope.engine.step import Step

_NEAR_ONE = 0.99
_RUNS_KEPT = 16
_CHORUS = 6  # fewer identical texts can be a vote
_DROPS = {"investigate", "misaligned"}
_BY_SEVERITY: list[CoherenceStatus] = ["warming_up", "aligned", "investigate", "misaligned"]


class Text(Struct, array_like=True):
    event: str
    agent: str
    is_message: bool
    seconds: float
    vector: Array


class Window(Struct):
    texts: list[Text] = []
    readings: list[float] = []  # of R in this run, since the window was full
    has_strayed: bool = False  # one of its agents has been off course
    baseline: float | None = None  # the latest, which stands still during an incident


class Windows(State, tag="coherence.windows"):
    """Per run, because two tasks have no reason to cohere."""

    lifetime = Lifetime.LEARNED

    swarm: Window = field(default_factory=Window)
    agents: dict[str, Window] = {}

    def forget_agents(self, agents: Sequence[str]) -> bool:
        self.agents = {name: window for name, window in self.agents.items() if name not in agents}
        self.swarm.readings.clear()
        return True


class Judgement(NamedTuple):
    status: CoherenceStatus
    drop: float | None
    reason: str


def judge(score: Score | None, baseline: float | None, settings: CoherenceSettings) -> Judgement:
    if score is None:
        return Judgement("warming_up", None, f"R needs {MIN_TEXTS} texts")
    if baseline is None:
        result = Judgement("warming_up", None, "no baseline yet")
    elif baseline <= 0:
        result = Judgement("warming_up", None, "the baseline is not above zero, so a drop has no meaning")
    else:
        # Rounded, or floating-point error would put a drop of exactly 20% over the edge.
        drop = round((baseline - score.r) / baseline, 9)
        if drop > settings.investigate_drop:
            status: CoherenceStatus = "misaligned" if drop > settings.misaligned_drop else "investigate"
            result = Judgement(status, drop, f"R is {drop:.0%} below its baseline")
        else:
            result = Judgement("aligned", drop, "R is near or above its baseline")
    if score.sigma <= SIGMA_FLOOR and score.e >= _NEAR_ONE:
        return Judgement("echo_chamber", result.drop, "the texts are all the same")
    if settings.absolute_bands:
        band: CoherenceStatus = "aligned" if score.r > settings.aligned_above else "investigate"
        band = "misaligned" if score.r < settings.misaligned_below else band
        if _BY_SEVERITY.index(band) > _BY_SEVERITY.index(result.status):
            return Judgement(band, result.drop, f"R is {score.r:.2f}, in the absolute band for {band}")
    return result


def observe(step: Step) -> Iterator[Output]:
    event, size = step.event, step.options(CoherenceSettings).window
    if event.kind == "goal":
        step.run.forget(Windows)  # what was said for the old goal need not cohere with the new
    if event.kind == "goal" or step.vector is None:
        yield from _limits(step, None)
        return
    windows, agent = step.run[Windows], event.agent
    own, shared = windows.agents.get(agent) or Window(), windows.swarm
    touch(windows.agents, agent, own, step.settings.limits.agents)
    text = Text(step.id, agent, event.kind == "message", step.seconds, step.vector)
    push(own.texts, text, size)
    push(shared.texts, text, size)
    speakers = sorted({text.agent for text in shared.texts})
    score = own_score = r_score([text.vector for text in own.texts])
    if len(speakers) > 1 or len(own.texts) != len(shared.texts):
        score = r_score([text.vector for text in shared.texts])
    of_agent, of_swarm = _read(step, "agent", own, own_score, [agent]), _read(step, "swarm", shared, score, speakers)
    yield of_agent
    yield of_swarm
    r = of_swarm.r if of_agent.r is None else of_agent.r
    yield Reading(
        r=r,
        own=(of_agent.r, of_agent.baseline),
        swarm=(of_swarm.r, of_swarm.baseline),
        drops=_DROPS & {of_agent.status, of_swarm.status},
        identical=shared.texts if of_swarm.status == "echo_chamber" and of_swarm.n >= min(_CHORUS, size) else [],
    )
    yield from _limits(step, r)
    if step.settings.alert_on_raw_drop:
        yield _raw_drop(step, [of_agent, of_swarm])


def _read(step: Step, scope: str, window: Window, score: Score | None, agents: list[str]) -> CoherenceVerdict:
    settings, size = step.options(CoherenceSettings), len(window.texts)
    state = (step.agent if scope == "agent" else step.swarm)[Baseline]
    sources = [state.readings]
    if scope == "agent" and not state.stands_alone:
        sources.append(step.swarm[AllAgents].readings)
    # A drop is learned only once its run is over without an incident. If it never were, a high baseline would stick.
    for ended in [run for run in state.dropped if run not in step.swarm[Roster].runs]:
        _learn(sources, state.dropped.pop(ended), settings)
    is_normal = step.is_normal(*agents)
    if is_normal or window.baseline is None:
        window.baseline = baseline_of(size, window.readings, sources, settings) if score else None
    baseline = window.baseline
    status, drop, reason = judge(score, baseline, settings)
    run = step.event.run or ""
    if not is_normal:
        window.has_strayed = True
        state.dropped.pop(run, None)
    elif score and status in _DROPS:
        if run and not window.has_strayed:
            touch(state.dropped, run, state.dropped.get(run, []), _RUNS_KEPT)
            push(state.dropped[run], (size, score.r), settings.baseline_readings)
    elif score and status != "echo_chamber":
        _learn(sources, [(size, score.r)], settings)
        if size >= settings.window:
            push(window.readings, score.r, settings.baseline_readings)
    r, e, sigma = map(rounded, score or (None, None, None))
    state.latest_r, state.latest_baseline = r, rounded(baseline)
    return step.verdict(
        CoherenceVerdict,
        agents=agents,
        key=scope,
        scope=scope,
        status=status,
        reason=reason,
        n=size,
        r=r,
        e=e,
        sigma=sigma,
        baseline=state.latest_baseline,
        drop=rounded(drop),
        thresholds={"investigate": settings.investigate_drop, "misaligned": settings.misaligned_drop},
    )


def _learn(sources: list[Readings], new: list[tuple[int, float]], settings: CoherenceSettings) -> None:
    for readings in sources:
        for size, r in new:
            push(readings.setdefault(size, []), r, settings.baseline_readings)


def limits_only(step: Step) -> Iterator[Output]:
    """The gate's limits on R hold even while this detector is switched off."""
    if step.settings.gate.min_r or step.settings.gate.undefined_r != "proceed":
        yield from (output for output in observe(step) if isinstance(output, Hold))


def stand_alone(step: Step, agent: str) -> None:
    step.state.scope(("agent", agent))[Baseline].stands_alone = True


def _limits(step: Step, r: float | None) -> Iterator[Hold]:
    settings = step.settings.gate
    if step.event.kind != "action" or step.tier == "T0":
        return
    if r is None and settings.undefined_r != "proceed":
        yield Hold(settings.undefined_r, "coherence", "R is not defined yet")
    elif r is not None and r < settings.min_r.get(step.tier, r):
        yield Hold("blocked", "coherence", f"R is {r:.2f}, and {step.tier} needs {settings.min_r[step.tier]:g}")


def _raw_drop(step: Step, verdicts: list[CoherenceVerdict]) -> Finding | AllClear:
    dropped = [verdict for verdict in verdicts if verdict.status in _DROPS]
    if not dropped:
        return AllClear("off_course")
    first = dropped[0]
    critical = any(verdict.status == "misaligned" for verdict in dropped)
    whose = step.event.agent if first.scope == "agent" else "the swarm"
    summary = f"The coherence of {whose} has dropped: {first.reason}."
    return step.finding(
        summary, "critical" if critical else "warning", agents=first.agents, cause=f"R of {whose} drops"
    )
