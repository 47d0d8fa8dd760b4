"""Which events, runs and agents a swarm knows, within its limits."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from msgspec import Struct, field

from swarmscope.engine.state import State, push, touch
from swarmscope.engine.step import Counts, Step

_ID_BYTES = 8
_ID_GROUPS = 32
_WITNESSES = 3
_AGENTS_PER_RUN = 8
_SWEEP_SHARE = 0.02  # of the idle time, between two searches for idle runs
_UNWITNESSED_EVENTS = 500


class SeenIds(State, tag="ids", dict=True):
    hashes: bytearray = field(default_factory=bytearray)  # oldest first

    def add(self, event_id: str, limit: int) -> bool:
        """False if the id is a repeat."""
        digest = hashlib.blake2b(event_id.encode(), digest_size=_ID_BYTES).digest()
        group = self._groups[digest[0] % _ID_GROUPS]
        if digest in group:
            return False
        group += digest
        self.hashes += digest
        while len(self.hashes) > limit * _ID_BYTES:
            del self._groups[self.hashes[0] % _ID_GROUPS][:_ID_BYTES], self.hashes[:_ID_BYTES]
        return True

    @cached_property
    def _groups(self) -> dict[int, bytearray]:
        """The same hashes by their first byte, so that few are searched. A set would take ten times the memory."""
        groups: dict[int, bytearray] = defaultdict(bytearray)
        for start in range(0, len(self.hashes), _ID_BYTES):
            groups[self.hashes[start] % _ID_GROUPS] += self.hashes[start : start + _ID_BYTES]
        return groups


class Clock(State, tag="clock"):
    latest: list[float] = []

    def floor(self) -> float:
        """A time that several events in a row agree has been reached, so that one wild clock cannot move it."""
        return min(self.latest, default=0.0)


class OpenRun(Struct, array_like=True):
    seconds: float
    number: int
    agents: list[str]
    release: str | None = None
    lag: float = 0.0  # by which its clock has turned out to be behind another run's


class Roster(State, tag="roster"):
    """In order of last activity."""

    runs: dict[str, OpenRun] = {}
    agents: dict[str, None] = {}
    swept: float = 0.0
    # Idle by other runs' clocks, which may be wrong. So they keep their state while there is room.
    lapsed: dict[str, OpenRun] = {}


def admit(step: Step) -> Iterator[tuple[str, str]]:
    """Note this event's run and agent. Yields each run that must now close, with the reason."""
    event, roster, limits, counts = step.event, step.swarm[Roster], step.settings.limits, step.swarm[Counts]
    if event.kind == "outcome":  # it may come from anywhere, and long after its run
        return
    push(step.swarm[Clock].latest, step.seconds, _WITNESSES)
    # People are not counted, or a crowd of them would evict what the agents have learned.
    for agent in touch(roster.agents, event.agent, None, limits.agents) if event.kind != "user" else []:
        step.state.drop(("agent", agent))
        step.state.drop(("memory", agent))
        counts.add("evicted_agents")
    if event.run is not None:
        run = roster.runs.get(event.run) or _revive(step, roster, event.run) or OpenRun(0, 0, [])
        run.seconds, run.number, run.release = step.seconds, step.number, run.release or event.release
        if event.agent not in run.agents:
            push(run.agents, event.agent, _AGENTS_PER_RUN)
        for name in touch(roster.runs, event.run, run, limits.runs):
            counts.add("evicted_runs")
            yield name, "its run was evicted at the limit of open runs"
        while roster.lapsed and len(roster.runs) + len(roster.lapsed) > limits.runs:
            _forget_lapsed(step, next(iter(roster.lapsed)))
    for name in _idle_runs(step, roster):
        counts.add("expired_runs")
        run = roster.lapsed[name] = roster.runs[name]
        run.lag = roster.swept - run.seconds
        yield name, "its run went idle"


def leave(step: Step, run: str | None) -> None:
    """After its incidents have been resolved."""
    if not has_lapsed(step, run):
        step.state.drop(("run", run))
    if run is not None:
        step.swarm[Roster].runs.pop(run, None)


def has_lapsed(step: Step, run: str | None) -> bool:
    return run in step.swarm[Roster].lapsed


def forget_lapsed(step: Step) -> None:
    """For when more than the events' clocks say that they are over."""
    for name in list(step.swarm[Roster].lapsed):
        _forget_lapsed(step, name)


def release_of(step: Step) -> str | None:
    """The first that the event's run has named. Without an open run, the event's own."""
    run = step.swarm[Roster].runs.get(step.event.run or "")
    return run.release if run else step.event.release


def _revive(step: Step, roster: Roster, name: str) -> OpenRun | None:
    """A lapsed run goes on where it was, unless its own clock agrees that it was idle."""
    if name in roster.lapsed and step.seconds - roster.lapsed[name].seconds > step.settings.limits.idle_seconds:
        _forget_lapsed(step, name)
    return roster.lapsed.pop(name, None)


def _forget_lapsed(step: Step, name: str) -> None:
    del step.swarm[Roster].lapsed[name]
    step.state.drop(("run", name))


def _idle_runs(step: Step, roster: Roster) -> list[str]:
    now, idle = step.swarm[Clock].floor(), step.settings.limits.idle_seconds
    if abs(now - roster.swept) < idle * _SWEEP_SHARE:
        return []
    roster.swept = now
    # Another agent's clock may be wrong, so it expires a run only after much traffic has passed that run by.
    return [
        name
        for name, run in roster.runs.items()
        if now - run.seconds - run.lag > idle
        and (step.event.agent in run.agents or step.number - run.number > _UNWITNESSED_EVENTS)
    ]
