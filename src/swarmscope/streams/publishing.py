"""Puts events from a file onto the bus."""

import asyncio
import threading
from collections.abc import Awaitable, Callable, Iterable, Sequence

from swarmscope.bus.sender import Sender
from swarmscope.schemas.events import Event
from swarmscope.schemas.records import Rejected
from swarmscope.settings import Settings

_DELIVERY_SECONDS = 60
_BATCH = 500


async def publish(items: Iterable[Event | Rejected], settings: Settings) -> None:
    """Returns once Kafka has acknowledged everything. What was rejected goes to the topic for that."""
    sender = Sender(settings, _DELIVERY_SECONDS)
    try:
        await sender.send([])
        await send_as_read(items, sender.send)
    finally:
        await sender.close()


async def send_as_read(
    items: Iterable[Event | Rejected], send: Callable[[Sequence[Event | Rejected]], Awaitable[None]]
) -> None:
    """Reading a pipe can block for long, and what was read before must be on its way meanwhile."""
    loop, room = asyncio.get_running_loop(), threading.Semaphore(_BATCH)
    queue: asyncio.Queue[Event | Rejected | Exception | None] = asyncio.Queue()

    def read() -> None:
        ending = None
        try:
            for item in items:
                room.acquire()
                loop.call_soon_threadsafe(queue.put_nowait, item)
        except Exception as error:
            ending = error
        if not loop.is_closed():
            loop.call_soon_threadsafe(queue.put_nowait, ending)

    threading.Thread(target=read, daemon=True).start()
    while True:
        batch = [await queue.get(), *(queue.get_nowait() for _ in range(queue.qsize()))]
        await send([item for item in batch if isinstance(item, Event | Rejected)])
        room.release(len(batch))
        if isinstance(batch[-1], Exception):
            raise batch[-1]
        if batch[-1] is None:
            return
