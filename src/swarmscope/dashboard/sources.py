"""Where a live dashboard gets its records, and where it sends what people decide."""

import asyncio
from typing import Protocol

from aiokafka.errors import KafkaError

from swarmscope.bus.connection import BrokerError, client_options
from swarmscope.bus.decisions import send_decisions
from swarmscope.bus.sender import Sender
from swarmscope.dashboard.feed import Feed
from swarmscope.dashboard.store import Store
from swarmscope.dashboard.views import Pipeline
from swarmscope.dashboard.watch import Watch
from swarmscope.schemas.decisions import Decision
from swarmscope.schemas.events import Event
from swarmscope.settings import Settings

_SEND_SECONDS = 10


class Source(Protocol):
    """`send` and `publish` raise SwarmscopeError if they fail."""

    caught_up: asyncio.Event  # set once the alerts, reviews and decisions so far are in the store

    async def follow(self, store: Store, pipeline: Pipeline) -> None:
        """Keeps both up to date, until it is cancelled."""

    async def send(self, *decisions: Decision) -> None: ...

    async def publish(self, event: Event) -> None:
        """As if an agent had sent it."""


class Kafka:
    def __init__(self, settings: Settings):
        client_options(settings)  # a certificate that does not load is no outage to wait out
        self.caught_up = asyncio.Event()
        self._settings = settings

    async def follow(self, store: Store, pipeline: Pipeline) -> None:
        feed = Feed(store, self._settings, self.caught_up)
        async with asyncio.TaskGroup() as jobs:
            for job in (*feed.jobs(), Watch(store, self._settings, pipeline, feed.lag).run()):
                jobs.create_task(job)

    async def send(self, *decisions: Decision) -> None:
        try:
            await asyncio.wait_for(send_decisions(decisions, self._settings), _SEND_SECONDS)
        except (KafkaError, TimeoutError) as error:
            raise BrokerError("Kafka did not confirm the decision; try again") from error

    async def publish(self, event: Event) -> None:
        sender = Sender(self._settings, _SEND_SECONDS, rejections=False)
        try:
            await sender.send([event])
        finally:
            await sender.close()
