"""Intake's work on records: validate, redact, embed, and re-key by swarm. It needs no connection."""

import threading
from collections.abc import Iterator, Sequence
from itertools import islice

from pydantic import ValidationError

from swarmscope.bus.decisions import redacted
from swarmscope.bus.topics import Topics
from swarmscope.embeddings.backends import load_embedder
from swarmscope.ingest.reader import EventReader, Origin
from swarmscope.schemas.decisions import Decision
from swarmscope.schemas.errors import explain
from swarmscope.schemas.events import Event
from swarmscope.schemas.records import Rejected
from swarmscope.settings import Settings
from swarmscope.signals.preparation import Preparer
from swarmscope.streams import wire
from swarmscope.streams.log_reader import Input
from swarmscope.streams.outgoing import Outgoing


class Converter:
    """Several threads may use it at once."""

    def __init__(self, settings: Settings):
        self._settings = settings
        self._topics = Topics(settings)
        self._reader, self._reading = EventReader(settings), threading.Lock()
        self._preparer = Preparer(settings, load_embedder(settings))
        # The first turn fits the interrupt classifier, and the first query loads the model. No real event should wait.
        self._preparer.prepare([Event(agent="user", kind=kind, text="Hello.") for kind in ("user", "query")])

    def __call__(self, records: Sequence[Input]) -> Iterator[list[Outgoing]]:
        """One record can hold thousands of events, so the work is cut by events."""
        items = self._read(records)
        while True:
            with self._reading:
                some = list(islice(items, self._settings.worker.batch))
            if not some:
                return
            yield self._convert(some)

    def _read(self, records: Sequence[Input]) -> Iterator[Outgoing | tuple[wire.Source, Event]]:
        for record in records:
            origin = record.origin()
            if record.value is None:
                yield self._rejected(self._reader.reject("the record has no value", origin, None))
            elif record.partition.topic == self._topics.decisions:
                yield self._decision(record, record.value, origin)
            else:
                headers = {name.lower(): (value or b"").decode(errors="replace") for name, value in record.headers}
                for index, item in enumerate(self._reader.read_record(record.value, headers, origin)):
                    yield (_source(record, index), item) if isinstance(item, Event) else self._rejected(item)

    def _convert(self, items: list[Outgoing | tuple[wire.Source, Event]]) -> list[Outgoing]:
        messages = [item for item in items if isinstance(item, Outgoing)]
        events = [item for item in items if not isinstance(item, Outgoing)]
        for (source, _), observation in zip(events, self._preparer.prepare([e for _, e in events]), strict=True):
            event = observation.event
            prepared = wire.Prepared(source, self._preparer.model, event.to_json(), observation.signals)
            messages.append(Outgoing(self._topics.internal, event.swarm, wire.encode(prepared)))
        return messages

    def _decision(self, record: Input, value: bytes, origin: Origin) -> Outgoing:
        try:
            decision = redacted(Decision.model_validate_json(value), self._settings)
        except ValidationError as error:
            return self._rejected(self._reader.reject(f"not a decision: {explain(error)}", origin, value))
        decided = wire.Decided(_source(record, 0), decision.to_json())
        return Outgoing(self._topics.internal, decision.swarm, wire.encode(decided))

    def _rejected(self, record: Rejected) -> Outgoing:
        return Outgoing(self._topics.rejected, record.swarm, record.to_json())


def _source(record: Input, index: int) -> wire.Source:
    return wire.Source("{}:{}".format(*record.partition), record.offset, index, record.timestamp)
