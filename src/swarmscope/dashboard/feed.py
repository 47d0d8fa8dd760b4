"""Keeps the store up to date with the topics."""

import asyncio
import logging
import time
from collections.abc import Coroutine
from typing import Any

from aiokafka.errors import OffsetOutOfRangeError
from pydantic_core import from_json

from swarmscope.bus.connection import admin_client, new_reader, started
from swarmscope.bus.lag import end_offsets
from swarmscope.bus.topics import Topics
from swarmscope.dashboard.reconnecting import ANSWER_SECONDS, reconnecting
from swarmscope.dashboard.store import Store
from swarmscope.schemas.decisions import Decision
from swarmscope.settings import Settings

_RECHECK_SECONDS = 5

log = logging.getLogger(__name__)


class Feed:
    """Alerts, reviews and decisions have a reader of their own, so they never wait behind a backlog of readings."""

    def __init__(self, store: Store, settings: Settings, caught_up: asyncio.Event):
        topics = Topics(settings)
        urgent = [f"{settings.kafka.prefix}.alerts", topics.reviews, topics.decisions, topics.status]
        bulk = [name for name in topics.outputs if name not in urgent]
        self._readers = [_Reader(store, settings, urgent, caught_up), _Reader(store, settings, bulk, asyncio.Event())]

    def lag(self) -> float:
        """The age of the oldest record that may not be in the store yet."""
        return time.time() - min(reader.complete_until for reader in self._readers)

    def jobs(self) -> list[Coroutine[Any, Any, None]]:
        return [reconnecting("read the output topics", reader.follow, lambda _: None) for reader in self._readers]


class _Reader:
    """Offsets are stored in the same transaction as the records, so a restart goes on where this stopped."""

    def __init__(self, store: Store, settings: Settings, names: list[str], caught_up: asyncio.Event):
        self.caught_up = caught_up
        self.complete_until = time.time()
        self._store = store
        self._settings = settings
        self._topics = Topics(settings)
        self._names = names
        self._clocks: dict[Any, float] = {}

    async def follow(self) -> None:
        while True:
            partitions = await self._topics.partitions(self._names)
            consumer = new_reader(self._settings, auto_offset_reset="none")
            async with admin_client(self._settings) as admin, started(consumer):
                try:
                    await self._read(admin, consumer, partitions)
                except OffsetOutOfRangeError:
                    await asyncio.sleep(1)  # retention has overtaken this reader, which the next start reports

    async def _read(self, admin: Any, consumer: Any, partitions: list[Any]) -> None:
        """Returns when the topics have other partitions."""
        async with asyncio.timeout(ANSWER_SECONDS):
            consumer.assign(partitions)
            starts, ends = await consumer.beginning_offsets(partitions), await consumer.end_offsets(partitions)
        for partition in partitions:
            consumer.seek(partition, self._resume(partition, starts[partition], ends[partition]))
        self._store.db.commit()
        checked = time.monotonic()
        while True:
            self._keep(consumer, await consumer.getmany(timeout_ms=250, max_records=300))
            async with asyncio.timeout(ANSWER_SECONDS):
                if not self.caught_up.is_set() and all([await consumer.position(p) >= end for p, end in ends.items()]):
                    self.caught_up.set()
                if time.monotonic() > checked + _RECHECK_SECONDS:
                    if (await end_offsets(admin, consumer, self._names)).keys() != ends.keys():
                        return
                    checked = time.monotonic()
            await asyncio.sleep(0)

    def _resume(self, partition: Any, start: int, end: int) -> int:
        offset: int = self._store.fact(_position(partition), start)
        if offset < start and partition.topic != self._topics.status:
            log.error("Retention deleted %d records of %s before they were read", start - offset, partition.topic)
            self._store.add_skipped(partition.topic, "retention", start - offset, time.time())
        offset = offset if start <= offset <= end else start
        self._store.set_fact(_position(partition), offset)
        return offset

    def _keep(self, consumer: Any, batches: dict[Any, list[Any]]) -> None:
        behind = []
        for partition, batch in batches.items():
            for message in batch:
                try:
                    self._add(partition, message.value, message.timestamp / 1000)
                except (ValueError, KeyError, TypeError, OverflowError):
                    log.warning("Skipped offset %d of %s, which is not a valid record", message.offset, partition.topic)
                    self._store.add_skipped(partition.topic, "invalid", 1, time.time())
            self._store.set_fact(_position(partition), batch[-1].offset + 1)
            if batch[-1].offset + 1 < (consumer.highwater(partition) or 0):
                behind.append(batch[-1].timestamp / 1000)
        self._store.db.commit()
        self.complete_until = min(behind, default=time.time())

    def _add(self, partition: Any, value: bytes | None, at: float) -> None:
        """The topic says what a record is, as it does for the worker."""
        if partition.topic == self._topics.decisions:
            decision = Decision.model_validate_json(value or b"")
            # Decisions are ordered by time, since clients differ in how they pick a partition. Within one, its own
            # order holds whatever their clocks say.
            self._clocks[partition] = max(at, self._clocks.get(partition, at))
            self._store.add_decision(decision, self._clocks[partition])
        elif value is not None or partition.topic != self._topics.status:
            record = from_json(value or b"")
            if record["type"] == "decision":
                raise ValueError("a decision counts only in the decisions topic")
            self._store.add(record, at)


def _position(partition: Any) -> str:
    return f"offset:{partition.topic}:{partition.partition}"
