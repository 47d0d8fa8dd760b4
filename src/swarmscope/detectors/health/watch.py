"""Measures each run as it closes, for the swarm and for each of its agents."""

from collections.abc import Iterator

from msgspec import field

from swarmscope.detectors.health import HealthSettings, HealthVerdict
from swarmscope.detectors.health.baseline import LEAST_RUNS, Baseline, Run
from swarmscope.detectors.health.measures import MEASURES, as_row, named, values_of
from swarmscope.detectors.health.report import report
from swarmscope.engine.open_incidents import Incidents
from swarmscope.engine.outputs import AllClear, Output
from swarmscope.engine.roster import Roster, release_of
from swarmscope.engine.state import Lifetime, State, touch
from swarmscope.engine.step import Step
from swarmscope.engine.tally import Tally

_STRETCH = 100  # events, in a swarm without runs
_AGENTS_MEASURED = 8  # of one run
_SIDE_CAUTION = 4  # outcomes, and all agents together, each get this part of the false alarms
_RELEASES_OF_RUNS = 2000


class Health(State, tag="health.baseline"):
    """A swarm's, or an agent's."""

    lifetime = Lifetime.RUN

    baseline: Baseline = field(default_factory=Baseline)


class Overall(State, tag="health.overall"):
    lifetime = Lifetime.RUN

    outcomes: Baseline = field(default_factory=Baseline)
    releases: dict[str, str] = {}  # of runs whose outcome may still come
    workers: list[str] = []  # two, if it has had more than one
    alarmed: dict[str, list[str]] = {}  # by release with an open incident, the agents that have an alarm of their own


class Coherence(State, tag="health.r"):
    sums: dict[str, tuple[float, int]] = {}  # by agent
    incidents_before: int = 0  # this stretch


def observe(step: Step) -> Iterator[Output]:
    if step.event.kind == "outcome":
        yield from _note_outcome(step)
        return
    if (r := (step.reading("coherence").get("own") or [None])[0]) is not None:
        sums = step.run[Coherence].sums
        total, count = sums.get(step.event.agent, (0.0, 0))
        touch(sums, step.event.agent, (total + r, count + 1), step.settings.limits.agents)
    if step.event.run is None and step.run[Tally].events >= _STRETCH:
        yield from on_close(step)
        step.run.forget(Tally)


def on_close(step: Step) -> Iterator[Output]:
    tally, coherence, incidents = step.run[Tally], step.run[Coherence], step.run[Incidents]
    settings, release, name = step.options(HealthSettings), tally.release or release_of(step) or "", step.event.run
    so_far, sums = len(incidents.open) + sum(incidents.resolved.values()), coherence.sums
    values = values_of(tally.total(), max(0, so_far - coherence.incidents_before), _mean([*sums.values()]), bool(name))
    coherence.sums, coherence.incidents_before = {}, so_far
    if name and release:
        touch(step.swarm[Overall].releases, name, release, _RELEASES_OF_RUNS)
    baseline, known = step.swarm[Health].baseline, step.swarm[Roster].agents
    agents = [agent for agent in tally.agents if agent in known][-_AGENTS_MEASURED:]
    change = baseline.add(Run(name, step.seconds, release, tally.tools), as_row(values), settings)
    if change:
        step.swarm[Overall].alarmed.setdefault(release, [])
        yield report(step, baseline, change, sorted(agents), "")
    overall = step.swarm[Overall]
    overall.workers = sorted({*overall.workers, *agents})[:2]
    for agent in agents if len(overall.workers) > 1 else ():  # a lone agent's baseline is the swarm's
        own, involved = _of(step, agent), sum(agent in one.agents for one in incidents.open)
        row = as_row(
            values_of(tally.agents[agent], involved, _mean([sums[agent]] if agent in sums else []), bool(name))
        )
        if change := own.add(Run(name, step.seconds, release, {}), row, settings, _SIDE_CAUTION * len(agents)):
            step.swarm[Overall].alarmed.setdefault(release, []).append(agent)
            yield report(step, own, change, [agent], agent)
    yield from _conclude(step, baseline, release, values)


def on_accept(step: Step, release: str) -> None:
    for baseline in _baselines(step, step.swarm[Overall].alarmed.pop(release, [])):
        baseline.accept(release)


def _note_outcome(step: Step) -> Iterator[Output]:
    overall, name, values = step.swarm[Overall], str(step.event.run), {"success": float(bool(step.event.success))}
    release = overall.releases.get(name) or release_of(step) or ""
    if overall.outcomes.correct(name, as_row(values)):
        return
    run = Run(name, step.seconds, release, {})
    if change := overall.outcomes.add(run, as_row(values), step.options(HealthSettings), _SIDE_CAUTION):
        overall.alarmed.setdefault(release, [])
        yield report(step, overall.outcomes, change, [], "")
    yield from _conclude(step, overall.outcomes, release, values)


def _conclude(step: Step, baseline: Baseline, release: str, values: dict[str, float]) -> Iterator[Output]:
    alarmed = step.swarm[Overall].alarmed
    alarms = {
        name: [alarm for one in _baselines(step, agents) if (alarm := one.alarms().get(name))]
        for name, agents in alarmed.items()
    }
    for name in (name for name, some in alarms.items() if not some):
        del alarmed[name]
        reason = "its runs are back at their baseline" if name == release else "that release no longer runs"
        yield AllClear("worse", reason, subject=name, across_runs=True)
    recent, usual, runs = baseline.compared(release)
    own, settings = alarms.get(release, []), step.options(HealthSettings)
    yield step.verdict(
        HealthVerdict,
        agents=[],
        status=max((alarm.status for alarm in own), default="aligned" if runs >= LEAST_RUNS else "warming_up"),
        release=release or None,
        values=values,
        recent=named(recent),
        baseline=named(usual),
        worse=list(dict.fromkeys(MEASURES[n].name for alarm in own for n in alarm.measures)),
        thresholds={"investigate": settings.investigate, "misaligned": settings.misaligned},
    )


def _baselines(step: Step, agents: list[str]) -> list[Baseline]:
    own = (_of(step, agent) for agent in agents if agent in step.swarm[Roster].agents)
    return [step.swarm[Health].baseline, step.swarm[Overall].outcomes, *own]


def _of(step: Step, agent: str) -> Baseline:
    return step.state.scope(("agent", agent))[Health].baseline


def _mean(sums: list[tuple[float, int]]) -> float | None:
    return sum(total for total, _ in sums) / sum(count for _, count in sums) if sums else None
