"""The loop that both stages run: fetch, sort by swarm, work in turns, await delivery, and only then commit."""

import asyncio
import logging
import time
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from datetime import UTC, datetime
from typing import Any

from aiokafka.errors import KafkaError

from swarmscope.bus.connection import new_producer, new_reader, started
from swarmscope.bus.topics import Topics
from swarmscope.ingest.reader import EventReader, Origin
from swarmscope.settings import Settings
from swarmscope.streams.faust_app import Group
from swarmscope.streams.feed import Feed, Jump
from swarmscope.streams.lanes import Lanes, Share
from swarmscope.streams.log_reader import Input, LogReader
from swarmscope.streams.outgoing import Outgoing, deliver
from swarmscope.streams.progress import Progress
from swarmscope.streams.tasks import Tasks
from swarmscope.streams.telemetry import Telemetry

_CHECK_SECONDS = 2
_COMMIT_SECONDS = 0.5
_SEND_BYTES = 256 << 10  # with aiokafka's 16 KB, each six prepared events would cost a round trip

log = logging.getLogger(__name__)


class Stage(ABC):
    """It runs once. After any exception, nothing unfinished has been committed, so a new one loses nothing."""

    name: str
    crews = 1  # that share the partitions by their numbers. A turn is for one of them.
    short_turns = 1  # that each may run at once
    long_turns = 1  # the same. They can be of one lane, so `process` must begin them in order.

    def __init__(self, settings: Settings, telemetry: Telemetry, progress: Progress):
        self.settings = settings
        self.telemetry = telemetry
        self.topics = Topics(settings)
        self.progress = progress
        self.reader = EventReader(settings)
        self.lanes = Lanes(settings.worker.batch, settings.worker.read_ahead_megabytes << 20)
        self.ready = False
        self._reported_losses: set[str] = set()
        self._committed: dict[Any, int] = {}
        self._checked_at = self._committed_at = 0.0
        self._tasks = Tasks()
        self._busy = asyncio.Lock()
        self._group = Group(settings, self.topics.group(self.name), self.sources())
        self._producer = new_producer(settings, max_batch_size=_SEND_BYTES)
        self._consumer, self._fetcher = new_reader(settings), new_reader(settings)
        self._feed = Feed(self._fetcher, self.lanes)
        self.log = LogReader(self._consumer, settings.worker.batch)

    @abstractmethod
    def sources(self) -> list[str]: ...

    @abstractmethod
    async def open(self, partition: Any) -> int:
        """Take a partition over. Returns the offset to go on from."""

    @abstractmethod
    def swarms_of(self, record: Input) -> Sequence[str] | None:
        """The lanes that a record goes to, or None if it may concern any swarm."""

    @abstractmethod
    def process(self, turn: Sequence[Share]) -> AsyncIterator[list[Outgoing]]:
        """Handle records. It goes on once what it has yielded is delivered."""

    async def begin(self) -> None:  # noqa: B027 (optional)
        """Runs once, before the stage joins its group."""

    async def upkeep(self) -> None:  # noqa: B027 (optional)
        """Runs regularly. No turn starts meanwhile."""

    async def release(self) -> None:  # noqa: B027 (optional)
        """Runs before all partitions are given up."""

    def on_rewind(self, jump: Jump) -> None:  # noqa: B027 (optional)
        """The offsets went back, so the topic was made anew."""

    async def run(self, stop: asyncio.Event) -> None:
        async with AsyncExitStack() as stack:
            for client in (self._producer, self._consumer, self._fetcher):
                await stack.enter_async_context(started(client))
            await self.begin()
            await stack.enter_async_context(self._group.running(self._give_up_partitions))
            stack.callback(self._tasks.cancel)
            self._tasks.start("feed", self._feed.run(self._tasks.wake))
            while not stop.is_set():
                await self._tasks.pause()
                async with self._alone():
                    # Asked anew each time, so that a rebalance need not wait for every partition's restore.
                    while unopened := self._group.assigned - self.lanes.backlogs.keys():
                        await self._take_over(unopened.pop())
                    await self.upkeep()
                    await self._look_into_jumps()
                    self._start_work()
                self._group.check()
                self.ready = not self._group.rebalancing
                if self.ready:
                    await self._check_progress()
            await self._give_up_partitions()

    async def abandon(self) -> None:
        """After a failure, lets go of all that a new stage needs."""
        self.ready = False
        await self._group.wait_until_stopped()

    async def finish_turns(self) -> None:
        await self._tasks.finish(*(f"{kind} {crew}" for kind in ("short", "long") for crew in range(self.crews)))

    def close(self, partition: Any) -> None:
        """If it is still assigned, it will be opened anew."""
        self.lanes.close(partition)
        self._feed.follow()

    async def send(self, messages: Iterable[Outgoing]) -> None:
        await self.progress.watch(deliver(self._producer, messages))

    @asynccontextmanager
    async def _alone(self) -> AsyncIterator[None]:
        """The loop and a rebalance go one at a time, and neither after a failure.

        A failure leaves state ahead of what was delivered. Faust may be waiting to revoke the partitions at that
        moment, which would save it.
        """
        async with self._busy:
            self._tasks.check()
            try:
                yield
            except BaseException as error:
                self._tasks.fail(error)
                raise

    def _start_work(self) -> None:
        self.lanes.sort(self.swarms_of)
        self._feed.regulate()
        for crew in range(self.crews):
            self._start_turns(crew)
        if not self._tasks.count("commit") and time.monotonic() > self._committed_at + _COMMIT_SECONDS:
            self._tasks.start("commit", self._commit())

    def _start_turns(self, crew: int) -> None:
        tasks, lanes, short, long = self._tasks, self.lanes, f"short {crew}", f"long {crew}"
        own = {partition for partition in lanes.backlogs if partition.partition % self.crews == crew}
        while (free := self.short_turns - tasks.count(short)) and (turn := lanes.take_short(free, own)):
            tasks.start(short, self._work(turn))
        most = 0 if self._feed.is_catching_up() else self.long_turns
        while tasks.count(long) < most and (turn := lanes.take_long(own)):
            tasks.start(long, self._work(turn, tasks.latest(long)))

    async def _work(self, turn: list[Share], earlier: asyncio.Task[None] | None = None) -> None:
        async for messages in self.process(turn):
            if earlier:
                await earlier  # or its failure would let later records of a swarm arrive first
            await self.send(messages)
            self.progress.mark()
        self.lanes.done(turn)
        self.progress.mark()

    async def _commit(self) -> None:
        self._committed_at = time.monotonic()
        moved = dict(self.lanes.positions().items() - self._committed.items())
        if moved and await self._group.commit(moved):
            self._committed |= moved

    async def _give_up_partitions(self) -> None:
        async with self._alone():
            await self.finish_turns()
            await self._tasks.finish("commit")
            await self._look_into_jumps()
            await self._commit()
            await self.release()
            for partition in list(self.lanes.backlogs):
                self.close(partition)
            self._committed.clear()

    async def _take_over(self, partition: Any) -> None:
        position = await self.open(partition)
        first, _ = await self.log.bounds(partition)
        await self._report_loss(partition, position, first)
        self.lanes.open(partition, max(position, first))
        self._feed.follow()
        self.progress.mark()

    async def _look_into_jumps(self) -> None:
        """Kafka's clients pass over what retention has deleted without a word."""
        jumps, self._feed.jumps = self._feed.jumps, []
        for jump in jumps:
            if jump.found < jump.expected:
                self.on_rewind(jump)
            else:
                first, _ = await self.log.bounds(jump.partition)
                await self._report_loss(jump.partition, jump.expected, min(first, jump.found))

    async def _report_loss(self, partition: Any, start: int, end: int) -> None:
        topic, number = partition
        if start >= end or (key := f"{topic}:{number}:{start}-{end - 1}") in self._reported_losses:
            return
        self._reported_losses.add(key)
        reason = f"Kafka deleted offsets {start} to {end - 1} before {self.name} had read them"
        log.error("%s, partition %d: %s. Lengthen the topic's retention.", topic, number, reason)
        self.telemetry.lost.labels(self.name).inc(end - start)
        origin = Origin({"topic": topic, "partition": number, "offset": start}, key, datetime.now(UTC))
        self.telemetry.rejected.inc()
        await self.send([Outgoing(self.topics.rejected, None, self.reader.reject(reason, origin, None).to_json())])

    async def _check_progress(self) -> None:
        """Having nothing to do is progress only if the broker confirms that nothing is waiting."""
        if time.monotonic() < self._checked_at + _CHECK_SECONDS:
            return
        self._checked_at, lag, waiting = time.monotonic(), 0, False
        with suppress(KafkaError, TimeoutError):
            async with self._busy, asyncio.timeout(_CHECK_SECONDS):
                positions, waiting = self.lanes.positions(), not self.lanes.is_empty()
                for partition, end in (await self._consumer.end_offsets(list(positions))).items():
                    lag += max(0, end - positions[partition])
                    if not waiting and end > positions[partition]:
                        ahead = self.log.read(partition, positions[partition], min(end, positions[partition] + 10))
                        waiting = bool([batch async for batch in ahead])
            self.telemetry.lag.labels(self.name).set(lag if waiting else 0)
            if not waiting:
                self.progress.mark()
