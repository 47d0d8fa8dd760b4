"""Puts events from a file onto the bus."""

import asyncio
from collections.abc import Iterable
from typing import Any

from swarmscope.schemas.events import Event
from swarmscope.schemas.records import Rejected
from swarmscope.schemas.settings import Settings
from swarmscope.sdk.connection import BrokerError, new_producer, started
from swarmscope.sdk.topics import Topics

_DELIVERY_SECONDS = 60


async def publish(items: Iterable[Event | Rejected], settings: Settings) -> None:
    """Returns once Kafka has acknowledged everything. What was rejected goes to the topic for that."""
    topics, loop = Topics(settings), asyncio.get_running_loop()
    await topics.create([topics.inputs[0], topics.rejected])
    receipts: list[Any] = []

    async def send(item: Event | Rejected) -> None:
        topic, key = (topics.inputs[0], topics.event_key(item)) if isinstance(item, Event) else (topics.rejected, None)
        async with asyncio.timeout(_DELIVERY_SECONDS):
            receipts.append(await producer.send(topic, item.to_json(), key))
        if len(receipts) >= 1000:
            await settle()

    async def settle() -> None:
        async with asyncio.timeout(_DELIVERY_SECONDS):
            await asyncio.gather(*receipts)
        receipts.clear()

    def feed() -> None:
        for item in items:
            asyncio.run_coroutine_threadsafe(send(item), loop).result()

    async with started(new_producer(settings)) as producer:
        try:
            try:
                # Reading a pipe can block for long, and what was read before must be on its way meanwhile.
                await asyncio.to_thread(feed)
            finally:
                await settle()
        except TimeoutError:
            raise BrokerError(
                f"Kafka acknowledged nothing for {_DELIVERY_SECONDS} seconds. Publishing the file again is safe."
            ) from None
