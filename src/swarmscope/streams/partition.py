"""The swarms of one partition of the internal topic, and what each record does to them."""

import logging
from collections.abc import Iterator

from swarmscope.detectors.engine import Engine
from swarmscope.detectors.state import SWARM, State, SwarmState
from swarmscope.detectors.step import Counts
from swarmscope.schemas.records import Record
from swarmscope.streams import wire
from swarmscope.streams.journal import Change, Stored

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


class Partition:
    def __init__(self, engine: Engine, stored: Stored):
        self.swarms = {name: SwarmState(scopes) for name, scopes in stored.swarms.items()}
        self._engine = engine

    def apply(self, message: wire.Message) -> list[Record]:
        if isinstance(message, wire.Tick):
            return []
        observation = message.observation()
        name = observation.event.swarm
        if name not in self.swarms:
            self.swarms[name] = SwarmState()
        state = self.swarms[name]
        marks = state.scope(SWARM)[Marks]
        if not marks.advance(message.source):
            return []
        if marks.model not in (None, message.model):
            log.warning(
                "Swarm %r: the model changed from %s to %s; baselines start anew", name, marks.model, message.model
            )
            self._engine.forget_vectors(state)
            state.scope(SWARM)[Counts].add("model_changes")
        marks.model = message.model
        return self._engine.observe(state, observation)

    def has_changes(self) -> bool:
        return any(state.has_changes() for state in self.swarms.values())

    def take_changes(self) -> Iterator[Change]:
        for name, state in self.swarms.items():
            for key, data in state.take_changes():
                yield name, key, data
