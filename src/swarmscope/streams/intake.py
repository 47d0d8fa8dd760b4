"""The stateless stage: validate, redact, embed, and re-key by swarm."""

import asyncio
from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from swarmscope.ingest.reader import EventReader, Origin
from swarmscope.pipeline.preparation import Preparer
from swarmscope.schemas.events import Event
from swarmscope.schemas.settings import Settings
from swarmscope.schemas.times import EPOCH
from swarmscope.sdk.connection import admin_client
from swarmscope.sdk.lag import committed_offsets
from swarmscope.streams import wire
from swarmscope.streams.faust_app import Input
from swarmscope.streams.stage import Outgoing, Stage

_LATEST_TIMESTAMP = 10**11


def origin_of(record: Input) -> Origin:
    topic, partition = record.partition
    return Origin(
        {"topic": topic, "partition": partition, "offset": record.offset},
        f"{topic}:{partition}:{record.offset}",
        EPOCH + timedelta(seconds=min(max(record.timestamp, 0), _LATEST_TIMESTAMP)),
    )


class Intake(Stage):
    name = "intake"

    def __init__(self, settings: Settings, preparer: Preparer):
        super().__init__(settings)
        self._reader = EventReader(settings)
        self._preparer = preparer

    def sources(self) -> list[str]:
        return self.topics.inputs

    async def open(self, partition: Any) -> int:
        async with admin_client(self.settings) as admin:
            offsets = await committed_offsets(admin, self.topics.group(self.name))
        first, end = await self.log.bounds(partition)
        committed = offsets.get(partition, first)
        return committed if first <= committed <= end else first

    async def process(self, records: Sequence[Input]) -> None:
        await self.send(await asyncio.to_thread(self._convert, records))

    def _convert(self, records: Sequence[Input]) -> list[Outgoing]:
        messages, events, sources = [], [], []
        for record in records:
            origin = origin_of(record)
            if record.value is None:
                messages.append(self.outgoing(self._reader.reject("the record has no value", origin, None)))
                continue
            for index, item in enumerate(self._reader.read(record.value, origin)):
                if isinstance(item, Event):
                    events.append(item)
                    sources.append(
                        wire.Source("{}:{}".format(*record.partition), record.offset, index, record.timestamp)
                    )
                else:
                    messages.append(self.outgoing(item))
        for source, observation in zip(sources, self._preparer.prepare(events), strict=True):
            event = observation.event
            prepared = wire.Prepared(source, self._preparer.model, event.to_json(), observation.signals)
            messages.append(Outgoing(self.topics.internal, event.swarm, wire.encode(prepared)))
        return messages
