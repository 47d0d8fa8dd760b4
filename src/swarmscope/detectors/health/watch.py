"""Measures each run as it closes, for the swarm and for each of its agents."""

from collections.abc import Iterable, Iterator

from msgspec import field

from swarmscope.detectors.health import HealthSettings, HealthVerdict
from swarmscope.detectors.health.baseline import LEAST_RUNS, SIDE_STAKE, Alarm, Baseline, Run
from swarmscope.detectors.health.measures import NAMES, as_row, named, values_of
from swarmscope.detectors.health.releases import Release, Releases
from swarmscope.detectors.health.report import report
from swarmscope.engine.open_incidents import ACROSS_RUNS, Incidents
from swarmscope.engine.outputs import AllClear, Output
from swarmscope.engine.roster import Roster, release_of
from swarmscope.engine.state import Lifetime, State, touch
from swarmscope.engine.step import Step
from swarmscope.engine.tally import Tally

_STRETCH = 100  # events, in a swarm without runs
_AGENTS_MEASURED = 8  # of one run
_AGENT_GONE_AFTER = 200  # runs without it
_RELEASES_OF_RUNS = 2000
_TEXTS_BEFORE_R = 2


class Health(State, tag="health.baseline"):
    """A swarm's, or an agent's."""

    lifetime = Lifetime.RUN

    baseline: Baseline = field(default_factory=Baseline)


class Overall(State, tag="health.overall"):
    lifetime = Lifetime.RUN

    releases: Releases = field(default_factory=Releases)
    outcomes: Baseline = field(default_factory=Baseline)
    release_of: dict[str, str] = {}  # runs whose outcome may still come
    workers: list[str] = []  # two, if it has had more than one
    # By release with an open incident, the agents that have an alarm of their own, and the runs since each worked.
    alarmed: dict[str, dict[str, int]] = {}


class Coherence(State, tag="health.r"):
    sums: dict[str, tuple[float, int]] = {}  # by agent
    readings: dict[str, int] = {}
    incidents_before: int = 0  # this stretch


def observe(step: Step) -> Iterator[Output]:
    if step.event.kind == "outcome":
        yield from _note_outcome(step)
        return
    if (own := step.reading("coherence").get("own")) and own[0] is not None:
        _note_r(step, own[0])
    if step.event.run is None and step.run[Tally].events >= _STRETCH:
        yield from on_close(step)
        step.run.forget(Tally)


def on_close(step: Step) -> Iterator[Output]:
    tally, coherence, incidents = step.run[Tally], step.run[Coherence], step.run[Incidents]
    overall, baseline, name = step.swarm[Overall], step.swarm[Health].baseline, step.event.run
    release = overall.releases.note_run(tally.release or release_of(step) or "", overall.alarmed)
    if name and release.name:
        touch(overall.release_of, name, release.name, _RELEASES_OF_RUNS)
    so_far = len(incidents.open) + sum(incidents.resolved.values())
    count = max(0, so_far - coherence.incidents_before)
    values = values_of(tally.total(), count, _mean_r(step, coherence.sums), _has_expired(step))
    agents = [agent for agent in tally.agents if agent in step.swarm[Roster].agents][-_AGENTS_MEASURED:]
    run = Run(name, step.seconds, release.name, tally.tools)
    if change := baseline.add(run, as_row(values), release, step.options(HealthSettings)):
        overall.alarmed.setdefault(release.name, {})
        yield report(step, baseline, change, sorted(agents), "")
    overall.workers = sorted({*overall.workers, *agents})[:2]
    if len(overall.workers) > 1:  # a lone agent's baseline is the swarm's
        yield from _measure_agents(step, agents, release)
    coherence.sums, coherence.incidents_before = {}, so_far if name is None else 0
    yield from _conclude(step, baseline, release, values)


def on_accept(step: Step, name: str) -> None:
    """For every baseline, or one that is slower to notice would alert on the same change."""
    overall = step.swarm[Overall]
    alarms = _alarms(step, name)
    overall.alarmed.pop(name, None)
    if alarms and (release := overall.releases.known.get(name)):
        release.earlier, release.head_start = [], 0
        for baseline in _baselines(step, step.swarm[Roster].agents):
            baseline.accept(release, min(alarm.since for alarm in alarms))


def on_reset(step: Step, _agent: str) -> None:
    """An agent's reset has resolved the incidents that it was part of."""
    still_open = {one.subject for one in step.state.peek(ACROSS_RUNS)[Incidents].open if one.detector == "health"}
    for name in [name for name in step.swarm[Overall].alarmed if name not in still_open]:
        on_accept(step, name)


def _note_r(step: Step, r: float) -> None:
    """Only from a full window. R falls as it fills, so longer runs would look worse."""
    coherence, agent, limit = step.run[Coherence], step.event.agent, step.settings.limits.agents
    touch(coherence.readings, agent, coherence.readings.get(agent, 0) + 1, limit)
    if coherence.readings[agent] + _TEXTS_BEFORE_R >= step.setup.sections["coherence"].window:
        total, count = coherence.sums.get(agent, (0.0, 0))
        touch(coherence.sums, agent, (total + r, count + 1), limit)


def _measure_agents(step: Step, agents: list[str], release: Release) -> Iterator[Output]:
    alarmed, settings = step.swarm[Overall].alarmed, step.options(HealthSettings)
    absences = alarmed.get(release.name, {})
    absences |= {agent: 0 if agent in agents else runs + 1 for agent, runs in absences.items()}
    for agent in agents:
        own, involved = _of(step, agent), sum(agent in one.agents for one in step.run[Incidents].open)
        row = as_row(values_of(step.run[Tally].agents[agent], involved, _mean_r(step, [agent]), _has_expired(step)))
        run = Run(step.event.run, step.seconds, release.name)
        if change := own.add(run, row, release, settings, SIDE_STAKE / len(agents)):
            touch(alarmed.setdefault(release.name, {}), agent, 0, step.settings.limits.agents)
            yield report(step, own, change, [agent], agent)
    for agent in [agent for agent, runs in absences.items() if runs >= _AGENT_GONE_AFTER]:
        del absences[agent]
        if agent in step.swarm[Roster].agents:
            _of(step, agent).alarms.pop(release.name, None)


def _note_outcome(step: Step) -> Iterator[Output]:
    overall, name, values = step.swarm[Overall], str(step.event.run), {"success": float(bool(step.event.success))}
    release_name = overall.release_of.get(name) or release_of(step) or ""
    # An outcome may come before its release's first run has ended, or long after its last.
    if release_name not in overall.releases.known and (name in step.swarm[Roster].runs or not overall.releases.known):
        overall.releases.note_run(release_name, overall.alarmed)
    if (release := overall.releases.known.get(release_name) or overall.releases.known.get("")) is None:
        return
    run, row, settings = Run(name, step.seconds, release.name), as_row(values), step.options(HealthSettings)
    outcomes = overall.outcomes
    if not outcomes.correct(name, row) and (change := outcomes.add(run, row, release, settings, SIDE_STAKE)):
        overall.alarmed.setdefault(release.name, {})
        yield report(step, outcomes, change, [], "")
    yield from _conclude(step, outcomes, release, values)


def _conclude(step: Step, baseline: Baseline, release: Release, values: dict[str, float]) -> Iterator[Output]:
    yield from _resolve(step)
    recent, usual, runs = baseline.compared(release)
    alarms, settings = _alarms(step, release.name), step.options(HealthSettings)
    yield step.verdict(
        HealthVerdict,
        agents=[],
        status=max((alarm.status for alarm in alarms), default="aligned" if runs >= LEAST_RUNS else "warming_up"),
        release=release.name or None,
        values=values,
        recent=named(recent),
        baseline=named(usual),
        worse=list(dict.fromkeys(NAMES[n] for alarm in alarms for n in alarm.measures)),
        thresholds={"investigate": settings.investigate, "misaligned": settings.misaligned},
    )


def _resolve(step: Step) -> Iterator[AllClear]:
    overall = step.swarm[Overall]
    for name, agents in list(overall.alarmed.items()):
        release = overall.releases.known.get(name)
        if is_gone := release is None or release.is_gone:
            for baseline in _baselines(step, agents):
                baseline.alarms.pop(name, None)
        if not _alarms(step, name):
            del overall.alarmed[name]
            reason = "that release no longer runs" if is_gone else "its runs are back at their baseline"
            yield AllClear("worse", reason, subject=name, across_runs=True)


def _alarms(step: Step, release: str) -> list[Alarm]:
    agents = step.swarm[Overall].alarmed.get(release)
    return [] if agents is None else [one.alarms[release] for one in _baselines(step, agents) if release in one.alarms]


def _baselines(step: Step, agents: Iterable[str]) -> list[Baseline]:
    own = (_of(step, agent) for agent in agents if agent in step.swarm[Roster].agents)
    return [step.swarm[Health].baseline, step.swarm[Overall].outcomes, *own]


def _of(step: Step, agent: str) -> Baseline:
    return step.state.scope(("agent", agent))[Health].baseline


def _has_expired(step: Step) -> bool | None:
    """The engine ends such a run in the clock's name."""
    return None if step.event.run is None else step.event.agent == "clock"


def _mean_r(step: Step, agents: Iterable[str]) -> float | None:
    known = step.run[Coherence].sums
    sums = [known[agent] for agent in agents if agent in known]
    return sum(total for total, _ in sums) / sum(count for _, count in sums) if sums else None
