"""Sends events in the background, so that an agent never waits for Kafka and never sees its errors."""

import asyncio
import logging
import threading
import time
from collections import deque
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import NamedTuple

from tenacity import AsyncRetrying, RetryCallState, retry_if_exception, wait_fixed

from swarmscope.ingest.reader import EventReader, Origin
from swarmscope.ingest.secret_repeats import RepeatedPasswords
from swarmscope.schemas.errors import BadEventError
from swarmscope.schemas.events import Event
from swarmscope.schemas.times import EPOCH
from swarmscope.sdk.background import caller_is_busy
from swarmscope.settings import Settings

_BATCH = 200
_BATCH_BYTES = 900_000  # proxies commonly refuse a body over 1 MB
_LINGER_SECONDS = 0.002
_LOG_SECONDS = 30
_LONGEST_LOG_SECONDS = 3600

log = logging.getLogger("swarmscope.sdk")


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
        self._reader, self._repeats = EventReader(settings), RepeatedPasswords(settings.redaction)
        self._waiting: deque[_Entry] = deque()
        self._bytes = 0
        self.failures = 0  # of attempts to send the current batch
        self._changed = threading.Condition()
        self._idle, self._wake = False, asyncio.Event()
        self._logged: dict[str, tuple[float, float]] = {}  # when a topic may be logged again, and after what pause

    def read(self, text: str) -> Event:
        """Validated and redacted, or a BadEventError."""
        with caller_is_busy:
            return self._read(text)

    def _read(self, text: str) -> Event:
        match self._reader.read(text, Origin({}, "", EPOCH)):
            case [Event() as event]:
                return self._repeats.hide(event, text)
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
        """Ever more seldom while the trouble lasts."""
        now, (due, pause) = time.monotonic(), self._logged.get(topic, (0, 0))
        if now >= due:
            pause = min(4 * pause, _LONGEST_LOG_SECONDS) if now < due + pause else _LOG_SECONDS
            self._logged[topic] = now + pause, pause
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
                valid.append((entry, self._read(entry.content) if isinstance(entry.content, str) else entry.content))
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
        self.failures = 0
        self._settle([entry for entry, _ in valid], fault)

    def _note_failure(self, state: RetryCallState) -> None:
        self.failures = state.attempt_number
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
