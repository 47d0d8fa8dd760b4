"""The stateless stage: turns what agents and operators publish into the internal topic."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from typing import Any

from swarmscope.bus.connection import admin_client
from swarmscope.bus.lag import committed_offsets
from swarmscope.settings import Settings
from swarmscope.streams.lanes import Share
from swarmscope.streams.log_reader import Input
from swarmscope.streams.outgoing import Convert, Outgoing
from swarmscope.streams.progress import Progress
from swarmscope.streams.stage import Stage
from swarmscope.streams.swarm_names import SwarmNames
from swarmscope.streams.telemetry import Telemetry


class Intake(Stage):
    name = "intake"
    short_turns = 3  # in threads, so that an ask passes a new brief that is being embedded

    def __init__(self, settings: Settings, telemetry: Telemetry, progress: Progress, convert: Convert):
        super().__init__(settings, telemetry, progress)
        self._convert = convert
        self._names = SwarmNames(settings)

    def sources(self) -> list[str]:
        return [*self.topics.inputs, self.topics.decisions]

    async def open(self, partition: Any) -> int:
        async with admin_client(self.settings) as admin:
            offsets = await committed_offsets(admin, self.topics.group(self.name))
        first, end = await self.log.bounds(partition)
        committed = offsets.get(partition, first)
        return committed if committed <= end else first  # beyond the end, the topic was made anew

    def swarms_of(self, record: Input) -> Sequence[str] | None:
        name = None if record.partition.topic == self.topics.decisions else self._names.of(record)
        return None if name is None else [name]

    async def process(self, turn: Sequence[Share]) -> AsyncIterator[list[Outgoing]]:
        records = [record for share in turn for record in share.records]
        pieces = self._convert(records)
        while messages := await self.progress.watch(asyncio.to_thread(next, pieces, None)):
            self.telemetry.rejected.inc(sum(message.topic == self.topics.rejected for message in messages))
            yield messages
        self.telemetry.inputs.labels(self.name).inc(len(records))
