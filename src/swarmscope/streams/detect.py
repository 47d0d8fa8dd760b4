"""The stateful stage: feeds the internal topic to the engines, delivers their records, and saves their state."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from aiokafka.errors import KafkaError

from swarmscope.engine import expiry
from swarmscope.schemas.errors import BadEventError, SwarmscopeError
from swarmscope.settings import Settings
from swarmscope.streams import wire
from swarmscope.streams.agenda import TICK_SECONDS, Agenda
from swarmscope.streams.engine_process import EngineProcess
from swarmscope.streams.feed import Jump
from swarmscope.streams.journal import Journal
from swarmscope.streams.judging import NO_SWARM, Judging, Outcome, Work
from swarmscope.streams.lanes import Share
from swarmscope.streams.log_reader import Input
from swarmscope.streams.outgoing import Outgoing, policy_message
from swarmscope.streams.partition import Reach
from swarmscope.streams.progress import Progress
from swarmscope.streams.stage import Stage
from swarmscope.streams.telemetry import Telemetry

R = TypeVar("R")

_IDLE_RECORDS = 1000  # ticks that may pass before an unchanged partition saves its position

log = logging.getLogger(__name__)


@dataclass
class _Owned:
    journal: Journal
    saved_position: int
    agenda: Agenda = field(default_factory=Agenda)
    now: float | None = None  # the time of the latest record that was fetched


class Detect(Stage):
    name = "detect"
    long_turns = 2  # one is judged while the other is delivered

    def __init__(
        self,
        settings: Settings,
        telemetry: Telemetry,
        progress: Progress,
        partitions: int,
        engines: Sequence[EngineProcess],
    ):
        super().__init__(settings, telemetry, progress)
        self._engines, self.crews = engines, len(engines)
        self._partitions = partitions
        self._owned: dict[int, _Owned] = {}
        self._ticked: dict[Any, float] = {}
        self._saved_at = time.monotonic()

    def sources(self) -> list[str]:
        return [self.topics.internal]

    async def begin(self) -> None:
        await self.send([policy_message(self.settings)])

    async def open(self, partition: Any) -> int:
        number = partition.partition
        if number >= self._partitions:
            raise SwarmscopeError(
                f"partitions were added to {self.topics.internal}, which parts swarms from their state. "
                "Start afresh with another kafka.prefix."
            )
        journal = Journal(self.settings, number)
        try:
            position, outcome = await self._ask(Judging.open, number, await journal.open(self.log, self.progress.mark))
            _, end = await self.log.bounds(partition)
            if position > end:
                raise SwarmscopeError(
                    f"the saved state is ahead of {self.topics.internal}, which must have been made anew. "
                    f"Delete {self.topics.state} as well, or start afresh with another kafka.prefix."
                )
        except BaseException:
            await journal.close()
            raise
        self._owned[number] = _Owned(journal, position)
        await self.send(self._noted(outcome))
        await self._retire_leavers(partition)
        return position

    def on_rewind(self, jump: Jump) -> None:
        raise SwarmscopeError(f"{self.topics.internal} went back from offset {jump.expected} to {jump.found}")

    def swarms_of(self, record: Input) -> Sequence[str]:
        owned = self._owned[record.partition.partition]
        owned.now = record.timestamp
        try:
            found = wire.glance(record.value or b"")
        except BadEventError:
            return [NO_SWARM]
        if isinstance(found, str):
            return [found]
        self.telemetry.inputs.labels(self.name).inc()
        return owned.agenda.due_for(found, self.lanes.backlogs[record.partition].lanes)

    async def process(self, turn: Sequence[Share]) -> AsyncIterator[list[Outgoing]]:
        work = [Work(lane.partition.partition, lane.swarm or NO_SWARM, records) for lane, records in turn]
        outcome = await self._engines[work[0].partition % self.crews].ask(self.progress, Judging.apply, work)
        yield self._noted(outcome)
        for seconds in outcome.published:
            self.telemetry.latency.observe(max(0.0, time.time() - seconds))

    async def upkeep(self) -> None:
        now, partitions = time.monotonic(), self.lanes.backlogs
        if due := [partition for partition in partitions if now >= self._ticked.get(partition, 0) + TICK_SECONDS]:
            self._ticked |= dict.fromkeys(due, now)
            await self.send(Outgoing(topic, None, wire.encode(wire.Tick(time.time())), number) for topic, number in due)
        if now >= self._saved_at + self.settings.worker.checkpoint_seconds:
            await self.finish_turns()
            await self._checkpoint()

    async def release(self) -> None:
        await self._checkpoint()
        await asyncio.gather(*map(self._drop, list(self.lanes.backlogs)))
        self._ticked.clear()

    async def abandon(self) -> None:
        await asyncio.gather(*(owned.journal.close() for owned in self._owned.values()))
        await super().abandon()
        await asyncio.gather(*(engine.ask(self.progress, Judging.close_all) for engine in self._engines))

    async def _ask(self, work: Callable[..., R], number: int, *arguments: Any) -> R:
        """Of the engine that has this partition."""
        return await self._engines[number % self.crews].ask(self.progress, work, number, *arguments)

    def _noted(self, outcome: Outcome) -> list[Outgoing]:
        for number, waits in outcome.waits.items():
            self._owned[number].agenda.update(waits)
        return outcome.messages

    async def _checkpoint(self) -> None:
        """Which swarms leave depends on the order of work. So it is saved first, and a restart does the same."""
        backlogs = self.lanes.backlogs
        reaches = {
            number: Reach(backlog.position(), set(backlog.lanes), self._owned[number].now)
            for (_, number), backlog in backlogs.items()
        }
        leavers = await self._choose_leavers(reaches)
        await asyncio.gather(
            *(self._save(one, reaches[one.partition].position, leavers[one.partition]) for one in backlogs)
        )
        await asyncio.gather(*map(self._retire_leavers, backlogs))
        self._saved_at = time.monotonic()

    async def _choose_leavers(self, reaches: Mapping[int, Reach]) -> dict[int, dict[str, expiry.Reason]]:
        answers = await asyncio.gather(*(self._ask(Judging.standings, *pair) for pair in reaches.items()))
        standings = {(number, name): some[name] for number, some in zip(reaches, answers, strict=True) for name in some}
        leavers: dict[int, dict[str, expiry.Reason]] = {number: {} for number in reaches}
        for (number, name), reason in expiry.choose_leavers(standings, self.settings.limits.swarms).items():
            leavers[number][name] = reason
        return leavers

    async def _save(self, partition: Any, position: int, leavers: Mapping[str, expiry.Reason]) -> None:
        number = partition.partition
        owned = self._owned[number]
        is_far = position - owned.saved_position > _IDLE_RECORDS
        if entries := await self._ask(Judging.take_changes, number, position, leavers, is_far):
            try:
                await owned.journal.save(entries)
                owned.saved_position = position
            except KafkaError as error:
                # Most likely another worker has taken over. If not, the journal is reopened, and the records replayed.
                log.warning("Could not save partition %d, so it will be reloaded: %r", number, error)
                await self._drop(partition)

    async def _retire_leavers(self, partition: Any) -> None:
        await self.send(self._noted(await self._ask(Judging.retire_leavers, partition.partition)))

    async def _drop(self, partition: Any) -> None:
        self.close(partition)
        await self._ask(Judging.close, partition.partition)
        await self._owned.pop(partition.partition).journal.close()
