"""The gateway's and the dashboard's ways to the log, in place of their Kafka clients."""

import asyncio
import time
from collections.abc import Callable, Sequence

from pydantic_core import from_json

from swarmscope.bus.enforcement import Enforcement
from swarmscope.dashboard.store import Store
from swarmscope.dashboard.views import Pipeline
from swarmscope.embedded.folder import Folder
from swarmscope.embedded.log import TOPICS, Log
from swarmscope.schemas.decisions import Decision
from swarmscope.schemas.events import Event
from swarmscope.schemas.records import Rejected
from swarmscope.settings import Settings
from swarmscope.streams.outgoing import Outgoing
from swarmscope.streams.progress import Progress

_POSITION = "offset:embedded"
_BATCH = 300
_POLL_SECONDS = 0.2
_AWAY_SECONDS = 20


class GatewayTransport:
    def __init__(self, folder: Folder):
        self._folder = folder

    async def send(self, items: Sequence[Event | Rejected]) -> None:
        await self._folder.send(items)

    def listener(self, on_verdict: Callable[[bytes], None]) -> "_Listener":
        return _Listener(self._folder.settings, self._folder.log, on_verdict)


class _Listener:
    """The driver applies decisions before any event, so its switches are never behind an answer."""

    is_silent = False

    def __init__(self, settings: Settings, log: Log, on_verdict: Callable[[bytes], None]):
        self.enforcement = Enforcement(settings)
        self.has_caught_up = self.is_hearing = False
        self._log, self._on_verdict = log, on_verdict

    def start(self) -> None:
        if not self.is_hearing:
            self._loop = asyncio.get_running_loop()
            self._log.listeners.append(self._hand_over)
            self.has_caught_up = self.is_hearing = True
            for row in self._log.rows(TOPICS.status):
                self.enforcement.add_status(row.value)

    async def catch_up(self, seconds: float) -> bool:
        self.start()
        return True

    async def close(self) -> None:
        if self.is_hearing:
            self._log.listeners.remove(self._hand_over)
            self.is_hearing = False

    def _hand_over(self, messages: Sequence[Outgoing]) -> None:
        if wanted := [message for message in messages if message.topic in (TOPICS.verdicts, TOPICS.status)]:
            self._loop.call_soon_threadsafe(self._hear, wanted)

    def _hear(self, messages: Sequence[Outgoing]) -> None:
        for message in messages:
            (self._on_verdict if message.topic == TOPICS.verdicts else self.enforcement.add_status)(message.value)


class DashboardSource:
    def __init__(self, folder: Folder, progress: Progress):
        self.caught_up = asyncio.Event()
        self._folder, self._progress = folder, progress

    async def follow(self, store: Store, pipeline: Pipeline) -> None:
        """The position is stored in the same transaction as the records."""
        log, topics = self._folder.log, [*TOPICS.outputs, TOPICS.decisions, TOPICS.status]
        position = store.fact(_POSITION, 0)
        if position > log.end():  # the log was made anew
            position = 0
        while True:
            rows = await asyncio.to_thread(log.read, topics, position, _BATCH)
            for row in rows:
                try:
                    store.add(from_json(row.value), row.at)
                except (ValueError, KeyError, TypeError, OverflowError):  # a plug-in's
                    store.add_skipped(row.topic, "invalid", 1, time.time())
            if rows:
                store.set_fact(_POSITION, position := rows[-1].seq)
                store.db.commit()
            now, silence = time.time(), self._progress.seconds_ago()
            own_lag = now - rows[-1].at if len(rows) == _BATCH else 0
            pipeline.lag_seconds, pipeline.checked = round(max(own_lag, log.seconds_behind()), 1), now
            pipeline.away = dict.fromkeys(("intake", "detect"), now - silence) if silence > _AWAY_SECONDS else {}
            if len(rows) < _BATCH:
                self.caught_up.set()
                await asyncio.sleep(_POLL_SECONDS)

    async def send(self, *decisions: Decision) -> None:
        await self._folder.send_decisions(decisions)

    async def publish(self, event: Event) -> None:
        await self._folder.send([event])
