"""Detect's work on records, and the state of its partitions. It runs in an engine process, which has no connection."""

import logging
from collections.abc import Mapping, Sequence
from ctypes import c_int64
from typing import NamedTuple

from prometheus_client import Metric

from swarmscope.bus.topics import Topics
from swarmscope.engine import expiry
from swarmscope.engine.observation import read_ahead
from swarmscope.ingest.reader import EventReader, Origin
from swarmscope.pipeline.engines import load_engine
from swarmscope.schemas.errors import BadEventError
from swarmscope.schemas.records import Record
from swarmscope.settings import Settings
from swarmscope.streams import wire
from swarmscope.streams.agenda import Waits
from swarmscope.streams.entries import Entries, Entry
from swarmscope.streams.log_reader import Input
from swarmscope.streams.outgoing import Outgoing
from swarmscope.streams.partition import Partition, Reach
from swarmscope.streams.swarm_gauges import Places
from swarmscope.streams.telemetry import Telemetry

NO_SWARM = ""

log = logging.getLogger(__name__)


class Work(NamedTuple):
    """The next records of a swarm."""

    partition: int
    swarm: str
    records: list[Input]


class Outcome(NamedTuple):
    messages: list[Outgoing]
    waits: Mapping[int, Waits]  # of the swarms that were touched, by partition
    published: Sequence[float] = ()  # when each event was


def _read(record: Input) -> wire.Tick | wire.Opened | BadEventError:
    try:
        message = wire.decode(record.value or b"")
        return message if isinstance(message, wire.Tick) else message.opened()
    except BadEventError as error:
        return error


class Judging:
    def __init__(self, settings: Settings, partitions: int, largest_record: int, pulse: c_int64, places: Places):
        self._limits, self._topics, self._reader = settings.limits, Topics(settings), EventReader(settings)
        self._partitions, self._largest_record, self._pulse = partitions, largest_record, pulse
        self._engine = load_engine(settings, activity=True)
        self._telemetry = Telemetry(settings.metrics, places=places)
        self._notices = expiry.Notices(settings.limits.swarms)
        self._states: dict[int, Partition] = {}
        self._entries: dict[int, Entries] = {}

    def open(self, number: int, records: Mapping[bytes, bytes]) -> tuple[int, Outcome]:
        """From the state topic's latest values. Also gives the offset to go on from."""
        self._entries[number] = Entries(self._partitions)
        stored = self._entries[number].restore(records)
        state = self._states[number] = Partition(self._engine, stored, self._telemetry)
        return stored.position, Outcome(self._switches(), {number: state.waits(stored.swarms)})

    def close(self, number: int) -> None:
        del self._entries[number]
        self._telemetry.swarms.forget(self._states.pop(number).swarms)

    def close_all(self) -> None:
        for number in list(self._states):
            self.close(number)

    def apply(self, turn: Sequence[Work]) -> Outcome:
        """Reading, judging and writing each go over the whole turn, which suits the processor's caches."""
        inputs = [(work, record, _read(record)) for work in turn for record in work.records]
        read_ahead(given.content for *_, given in inputs if isinstance(given, wire.Opened))
        outputs: list[Record] = []
        causes: list[Input] = []
        for work, record, given in inputs:
            state = self._states[work.partition]
            if isinstance(given, BadEventError):
                outputs.append(self._reader.reject(str(given), record.origin(), None))
            elif isinstance(given, wire.Tick):
                outputs += state.tick(work.swarm, given, record.offset)
            else:
                outputs += state.apply(given, record.offset, record.timestamp)
            causes += [record] * (len(outputs) - len(causes))
            self._pulse.value += 1
        self._telemetry.inputs.labels("detect").inc(sum(not isinstance(given, wire.Tick) for *_, given in inputs))
        self._telemetry.count(outputs)
        return Outcome(
            [*map(self._sendable, outputs, causes), *self._switches()],
            {
                number: self._states[number].waits(work.swarm for work in turn if work.partition == number)
                for number in {work.partition for work in turn}
            },
            [given.source.timestamp for *_, given in inputs if isinstance(given, wire.Opened) and given.model],
        )

    def standings(self, number: int, reach: Reach) -> dict[str, expiry.Standing | None]:
        return self._states[number].standings_at(reach, self._limits.swarm_idle_days * 86_400)

    def take_changes(
        self, number: int, position: int, leavers: Mapping[str, expiry.Reason], even_if_none: bool
    ) -> list[Entry]:
        """What to write to the state topic, with the choice of leavers."""
        state = self._states[number]
        for name, reason in leavers.items():
            expiry.mark(state.swarms[name], reason)
        if not (even_if_none or state.has_changes()):
            return []
        return self._entries[number].write(position, state.take_changes())

    def retire_leavers(self, number: int) -> Outcome:
        state = self._states[number]
        names = [name for name, _ in expiry.leavers(state.swarms)]
        messages = self._outgoing(state.retire_leavers(self._notices))
        return Outcome(messages, {number: state.waits(names)})

    def metrics(self) -> list[Metric]:
        self._telemetry.kept.set(sum(len(state.swarms) for state in self._states.values()))
        return list(self._telemetry.registry.collect())

    def _outgoing(self, records: Sequence[Record]) -> list[Outgoing]:
        self._telemetry.count(records)
        return [Outgoing(self._topics.for_record(record), record.swarm, record.to_json()) for record in records]

    def _sendable(self, output: Record, cause: Input) -> Outgoing:
        """A record that Kafka can never take would end each worker that got this partition."""
        if len(value := output.to_json()) <= self._largest_record:
            return Outgoing(self._topics.for_record(output), output.swarm, value)
        reason = f"its {output.type} record of {len(value)} bytes is too large for Kafka, and was not sent"
        log.error("Swarm %r, event %r: %s", output.swarm, output.event, reason)
        place = cause.origin()
        fields = {"swarm": output.swarm, "run": output.run, "id": output.event}
        origin = Origin(place.source, output.id, place.time)
        return self._outgoing([self._reader.reject(reason, origin, None, fields)])[0]

    def _switches(self) -> list[Outgoing]:
        return [
            Outgoing(self._topics.status, f"switches:{switches.swarm}", switches.model_dump_json().encode())
            for state in self._states.values()
            for switches in state.take_switches()
        ]
