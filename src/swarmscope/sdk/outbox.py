"""Sends events in the background, so that an agent never waits for Kafka and never sees its errors."""

import asyncio
import logging
import os
import threading
import time
from collections import deque
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import NamedTuple

from tenacity import AsyncRetrying, RetryCallState, retry_if_exception, wait_fixed

from swarmscope.ingest.reader import EventReader, Origin
from swarmscope.schemas.errors import BadEventError
from swarmscope.schemas.events import Event
from swarmscope.schemas.times import EPOCH
from swarmscope.settings import Settings

_BATCH = 200
_BATCH_BYTES = 900_000  # proxies commonly refuse a body over 1 MB
_LINGER_SECONDS = 0.002
_LOG_SECONDS = 30

log = logging.getLogger("swarmscope.sdk")

# A fork waits until the sending thread has read its event, or the child could inherit a held lock of RE2's and hang.
_reading = threading.Lock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_reading.acquire, after_in_parent=_reading.release, after_in_child=_reading.release)


@dataclass(eq=False)
class Tally:
    """One publisher's part in an outbox. The SDK's own events, which renew a lease, are not counted."""

    sent: int = 0
    dropped: int = 0
    waiting: int = 0
    unsettled: int = 0  # the SDK's own included
    closed: bool = False
    abandoned: bool = False


class _Entry(NamedTuple):
    tally: Tally
    content: str | Event
    size: int
    counted: bool


class Outbox:
    """Any thread may call all but `drain`."""

    def __init__(
        self, settings: Settings, loop: asyncio.AbstractEventLoop, send: Callable[[list[Event]], Awaitable[None]]
    ):
        self._limits, self._loop, self._send = settings.sdk, loop, send
        self._reader = EventReader(settings)
        self._waiting: deque[_Entry] = deque()
        self._bytes = 0
        self._changed = threading.Condition()
        self._idle, self._wake = False, asyncio.Event()
        self._logged: dict[str, float] = {}

    def read(self, text: str) -> Event:
        """Validated and redacted, or a BadEventError."""
        match self._reader.read(text, Origin({}, "", EPOCH)):
            case [Event() as event]:
                return event
            case items:
                raise BadEventError(next((i.reason for i in items if not isinstance(i, Event)), "it is not one event"))

    def put(self, tally: Tally, content: str | Event, *, counted: bool = True) -> str | None:
        """Returns why it was dropped, if it was."""
        size = len(content if isinstance(content, str) else content.to_json())
        with self._changed:
            full = tally.waiting >= self._limits.buffer_events or self._bytes + size > self._limits.buffer_bytes
            if not tally.abandoned and not (counted and (full or tally.closed)):
                self._waiting.append(_Entry(tally, content, size, counted))
                self._bytes += size
                tally.waiting += counted
                tally.unsettled += 1
                if self._idle:
                    self._idle = False
                    self._loop.call_soon_threadsafe(self._wake.set)
                return None
        return self.drop(tally, "the publisher is closed" if tally.closed else "the buffer is full", counted)

    def drop(self, tally: Tally, reason: str, count: int = 1) -> str:
        if count:
            with self._changed:
                tally.dropped += count
            self.warn(reason[:20], "swarmscope dropped an event, %d so far: %s", tally.dropped, reason)
        return reason

    def flush(self, tally: Tally, seconds: float) -> bool:
        with self._changed:
            return self._changed.wait_for(lambda: not tally.unsettled, seconds)

    def abandon(self, tally: Tally) -> None:
        with self._changed:
            unsent, tally.waiting, tally.closed, tally.abandoned = tally.waiting, 0, True, True
        self.drop(tally, "it was still unsent at the end", unsent)

    def warn(self, topic: str, message: str, *arguments: object) -> None:
        if time.monotonic() >= self._logged.get(topic, 0):
            self._logged[topic] = time.monotonic() + _LOG_SECONDS
            log.warning(message, *arguments)

    async def drain(self) -> None:
        while True:
            if batch := self._take():
                await self._deliver(batch)
            else:
                await self._wake.wait()
                self._wake.clear()
            await asyncio.sleep(0 if batch else _LINGER_SECONDS)

    def _take(self) -> list[_Entry]:
        batch: list[_Entry] = []
        room = _BATCH_BYTES
        with self._changed:
            while self._waiting and len(batch) < _BATCH and (not batch or self._waiting[0].size <= room):
                batch.append(self._waiting.popleft())
                room -= batch[-1].size
            self._idle = not batch
        return batch

    async def _deliver(self, batch: list[_Entry]) -> None:
        valid = []
        for entry in batch:
            try:
                with _reading:
                    valid.append((entry, self.read(entry.content) if isinstance(entry.content, str) else entry.content))
            except Exception as error:  # nothing may end this task
                self._settle([entry], str(error))
        fault = None
        try:
            # Each event has its id by now, so sending a batch again cannot count it twice.
            passing = retry_if_exception(lambda e: isinstance(e, Exception) and not isinstance(e, BadEventError))
            async for attempt in AsyncRetrying(retry=passing, wait=wait_fixed(1), before_sleep=self._note_failure):
                with attempt:
                    if events := [event for entry, event in valid if not entry.tally.abandoned]:
                        await self._send(events)
        except BadEventError as error:
            fault = str(error)
        self._settle([entry for entry, _ in valid], fault)

    def _note_failure(self, state: RetryCallState) -> None:
        cause = state.outcome and state.outcome.exception()
        self.warn("send", "swarmscope cannot send events, and will keep trying: %r", cause)

    def _settle(self, entries: list[_Entry], fault: str | None) -> None:
        with self._changed:
            for tally, _, size, counted in entries:
                self._bytes -= size
                tally.unsettled -= 1
                if counted and not tally.abandoned:
                    tally.waiting -= 1
                    tally.sent += fault is None
                    self.drop(tally, fault or "", fault is not None)
            self._changed.notify_all()
