"""What a stage sends, and how."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

from swarmscope.bus.connection import partition_of
from swarmscope.bus.topics import Topics
from swarmscope.ingest.redaction import Redactor
from swarmscope.settings import Settings
from swarmscope.streams.log_reader import Input


class Outgoing(NamedTuple):
    topic: str
    key: str | None
    value: bytes
    partition: int | None = None


Convert = Callable[[Sequence[Input]], Iterator[list[Outgoing]]]


def policy_message(settings: Settings) -> Outgoing:
    policy = settings.with_swarm_names(Redactor(settings.redaction).name).policy(datetime.now(UTC))
    return Outgoing(Topics(settings).status, "policy", policy.model_dump_json().encode())


async def deliver(producer: Any, messages: Iterable[Outgoing]) -> None:
    """Each key's messages arrive in order. They go in batches, as awaiting each is slow."""
    by_address = defaultdict(list)
    for topic, key, value, partition in messages:
        by_address[topic, key, partition].append(value)
    by_partition: dict[tuple[str, int], list[tuple[bytes | None, bytes]]] = defaultdict(list)
    for (topic, key, partition), values in by_address.items():
        encoded = None if key is None else key.encode()
        if partition is None:
            numbers = sorted(await producer.partitions_for(topic))
            partition = partition_of(encoded, numbers, numbers)
        by_partition[topic, partition] += [(encoded, value) for value in values]
    receipts = []
    try:
        for (topic, partition), records in by_partition.items():
            for batch in _batches(producer, records):
                receipts.append(await producer.send_batch(batch, topic, partition=partition))
    except BaseException:
        asyncio.gather(*receipts, return_exceptions=True)  # or asyncio would log each that fails too
        raise
    await asyncio.gather(*receipts)


def _batches(producer: Any, records: Iterable[tuple[bytes | None, bytes]]) -> Iterator[Any]:
    batch = producer.create_batch()
    for key, value in records:
        while batch.append(key=key, value=value, timestamp=None) is None:  # an empty one takes any size
            yield batch
            batch = producer.create_batch()
    yield batch
