"""The swarms of one partition of the internal topic, and what each record does to them."""

import logging
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from swarmscope.engine import expiry
from swarmscope.engine.enforcement import Switches
from swarmscope.engine.engine import Engine
from swarmscope.engine.state import SWARM, State, SwarmState
from swarmscope.engine.step import Counts
from swarmscope.engine.timers import TIMERS
from swarmscope.pipeline.swarms import Swarms
from swarmscope.schemas.decisions import Decision
from swarmscope.schemas.enforcement import SwarmSwitches
from swarmscope.schemas.records import Record
from swarmscope.streams import wire
from swarmscope.streams.agenda import Waits
from swarmscope.streams.entries import Change, Stored
from swarmscope.streams.telemetry import Telemetry

log = logging.getLogger(__name__)


class Marks(State, tag="marks"):
    """The furthest that a swarm has got in each input partition."""

    sources: dict[str, wire.Source] = {}
    model: str | None = None

    def advance(self, source: wire.Source) -> bool:
        """False for what intake has sent before. A low offset with a later date comes from a topic made anew."""
        mark = self.sources.get(source.partition)
        if mark and (source.offset, source.index) <= (mark.offset, mark.index) and source.timestamp <= mark.timestamp:
            return False
        latest = max(source.timestamp, mark.timestamp) if mark else source.timestamp
        self.sources[source.partition] = wire.Source(source.partition, source.offset, source.index, latest)
        return True


class Applied(State, tag="applied"):
    """The last offsets of the internal topic that a swarm's state reflects. They can be ahead of the partition's."""

    offset: int = -1
    own_offset: int = -1  # of an event or a decision, not of a tick


class Reach(NamedTuple):
    """How far the work on a partition has come."""

    position: int  # all before this offset is done
    busy: Collection[str | None]  # the swarms that have records waiting
    now: float | None  # the time of the latest record that was fetched


def _full_model(identity: str) -> str:
    """The model that embeds memories. The `fast` profile's identity is "STATIC with FULL"."""
    return identity.rpartition(" with ")[2]


class Partition(Swarms):
    def __init__(self, engine: Engine, stored: Stored, telemetry: Telemetry):
        super().__init__(engine)
        self.swarms = {name: SwarmState(scopes) for name, scopes in stored.swarms.items()}
        self._gone: dict[str, SwarmState] = {}  # until that is saved
        self._telemetry = telemetry
        self._switched = set(self.swarms)
        for name, state in self.swarms.items():
            telemetry.swarms.adopt(name, state)

    def apply(self, message: wire.Opened, offset: int, timestamp: float) -> list[Record]:
        given = message.content
        name = given.swarm if isinstance(given, Decision) else given.event.swarm
        if name not in self.swarms:
            self.swarms[name] = self._gone.pop(name, SwarmState())
        state = self.swarms[name]
        if offset <= state.peek(TIMERS)[Applied].offset:
            return []
        applied = state.scope(TIMERS)[Applied]
        applied.offset = applied.own_offset = offset
        expiry.hear(state, timestamp)
        if not state.scope(SWARM)[Marks].advance(message.source):
            return []
        counts = state.scope(SWARM)[Counts]
        before = dict(counts.totals)
        if message.model is not None:
            self._check_model(name, state, message.model)
        elif isinstance(given, Decision) and given.action == "set_mode":
            self._switched.add(name)
        records = (
            self._engine.decide(state, given) if isinstance(given, Decision) else self._engine.observe(state, given)
        )
        self._telemetry.count_totals(before, counts.totals)
        if not self._telemetry.swarms.observe(name, records, message.source.timestamp):
            self._telemetry.unlabelled.inc()
        return records

    def waits(self, names: Iterable[str]) -> Waits:
        return {name: self._engine.wait_of(self.swarms[name]) if name in self.swarms else None for name in names}

    def tick(self, name: str, tick: wire.Tick, offset: int) -> list[Record]:
        state = self.swarms.get(name)
        if state is None or offset <= state.peek(TIMERS)[Applied].offset:
            return []
        before = dict(state.peek(SWARM)[Counts].totals)
        records = self._engine.tick(state, tick.seconds, name)
        if state.has_changes():
            state.scope(TIMERS)[Applied].offset = offset
        self._telemetry.count_totals(before, state.peek(SWARM)[Counts].totals)
        self._telemetry.swarms.follow_incidents(name, records)
        return records

    def standings_at(self, reach: Reach, idle: float) -> dict[str, expiry.Standing | None]:
        """A swarm cannot leave while a restart would bring some of its records again."""

        def is_done(name: str) -> bool:
            return name not in reach.busy and self.swarms[name].peek(TIMERS)[Applied].own_offset < reach.position

        return dict(self.standings(reach.now, idle, is_done))

    def _on_retired(self, name: str, state: SwarmState, reason: expiry.Reason) -> None:
        if name not in self.swarms:
            self._gone[name] = state
        self._telemetry.swarms.forget([name])
        self._telemetry.evictions.labels(reason).inc()

    def _check_model(self, name: str, state: SwarmState, model: str) -> None:
        marks = state.scope(SWARM)[Marks]
        if marks.model is not None and marks.model != model:
            log.warning("Swarm %r: the model changed from %s to %s; baselines start anew", name, marks.model, model)
            self._engine.forget_vectors(state, keep_knowledge=_full_model(marks.model) == _full_model(model))
            state.scope(SWARM)[Counts].add("model_changes")
        marks.model = model

    def take_switches(self) -> list[SwarmSwitches]:
        """Those that were set since the last call. The first call gives all that were restored."""
        names, self._switched = sorted(self._switched), set()
        found = (SwarmSwitches(swarm=name, modes=self.swarms[name].peek(SWARM)[Switches].modes) for name in names)
        return [switches for switches in found if switches.modes]

    def has_changes(self) -> bool:
        return bool(self._gone) or any(state.has_changes() for state in self.swarms.values())

    def take_changes(self) -> Iterator[Change]:
        gone, self._gone = self._gone, {}
        for name, state in (gone | self.swarms).items():
            for key, data in state.take_changes():
                yield name, key, data
