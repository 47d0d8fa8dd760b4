"""All that touches Faust, with each workaround and its reason.

Faust runs the consumer group and commits. It holds no tables and sends nothing: its table recovery can skip input, a
table value must fit in one record, and its producer is not idempotent and only logs a failed delivery. Nor does it
fetch: it hands records over one at a time and strictly in order, so that none could pass a backlog.
"""

import asyncio
import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import asynccontextmanager
from typing import Any

import faust
from aiokafka import TopicPartition
from faust.auth import OAuthCredentials
from faust.transport.drivers.aiokafka import AIOKafkaConsumerThread
from faust.types import TP

from swarmscope.bus.connection import METADATA_MS, tls_context
from swarmscope.bus.tokens import Tokens
from swarmscope.settings import Settings

_STOP_SECONDS = 10


async def _poll_for_nothing(_thread: Any, consumer: Any, *_: Any, **__: Any) -> dict[Any, Any]:
    """A member that does not poll leaves its group."""
    consumer.pause(*consumer.assignment())
    await consumer.getmany(timeout_ms=250)
    return {}


# Faust has no setting for this, and would report that it gets no records.
AIOKafkaConsumerThread._fetch_records = _poll_for_nothing
AIOKafkaConsumerThread.verify_event_path = lambda *_: None


class Group:
    """One Faust app, as a member of a consumer group."""

    def __init__(self, settings: Settings, name: str, topics: Sequence[str]):
        self.assigned: set[Any] = set()
        self._stopping: asyncio.Future[None] | None = None
        self._folder = tempfile.TemporaryDirectory(prefix="swarmscope-")
        self._app = faust.App(
            name,
            broker=[f"kafka://{address}" for address in settings.broker.split(",")],
            broker_credentials=_credentials(settings),
            broker_session_timeout=settings.worker.session_seconds,
            broker_request_timeout=max(90, settings.worker.session_seconds),  # Faust refuses less than the session
            broker_heartbeat_interval=1,
            broker_max_poll_interval=10**6,  # the worker watches its own progress
            consumer_auto_offset_reset="earliest",
            consumer_metadata_max_age_ms=METADATA_MS,
            datadir=self._folder.name,  # or Faust makes a folder wherever it is started
            loop=asyncio.get_running_loop(),
            reply_create_topic=False,
            stream_recovery_delay=0,
            stream_wait_empty=False,
            table_standby_replicas=0,
            topic_allow_declare=False,
            topic_disable_leader=True,
            web_enabled=False,  # it would listen on every address
        )
        self._app.agent(self._app.topic(*topics), name=name)(_subscribe)

    @property
    def rebalancing(self) -> bool:
        return bool(self._app.rebalancing)

    @asynccontextmanager
    async def running(self, on_revoked: Callable[[], Awaitable[None]]) -> AsyncIterator[None]:
        async def revoked(*_: Any, **__: Any) -> None:
            self.assigned = set()
            await on_revoked()

        async def assigned(_app: Any, partitions: set[Any], **_: Any) -> None:
            self.assigned = {TopicPartition(*partition) for partition in partitions}

        self._app.on_partitions_revoked.connect(revoked)
        self._app.on_partitions_assigned.connect(assigned)
        with self._folder:
            try:
                await self._app.start()
                yield
            finally:
                self._stopping = asyncio.ensure_future(self._app.stop())
                await asyncio.wait([self._stopping], timeout=_STOP_SECONDS)

    async def wait_until_stopped(self) -> None:
        """Without a broker that takes long, and until then it could be given partitions."""
        if self._stopping:
            await asyncio.wait([self._stopping])

    async def commit(self, positions: Mapping[Any, int]) -> bool:
        """False if the group has moved on. Faust's public `commit` knows only the records that it fetched."""
        return bool(await self._app.consumer._commit({TP(*place): offset for place, offset in positions.items()}))

    def check(self) -> None:
        """Faust logs a fatal error and then sits idle, so it has to be asked."""
        for service in (self._app, self._app.consumer):
            if service.crashed:
                raise service.crash_reason


async def _subscribe(stream: Any) -> None:
    """Faust subscribes only to what an agent reads."""
    async for _ in stream:
        pass


def _credentials(settings: Settings) -> Any:
    kafka, context = settings.kafka, tls_context(settings.kafka)
    if kafka.sasl_mechanism == "OAUTHBEARER":
        return OAuthCredentials(oauth_cb=Tokens(kafka), ssl_context=context)
    if kafka.sasl_password is None:
        return faust.SSLCredentials(context=context) if context else None
    # Without the context, Faust would send the password unencrypted.
    return faust.SASLCredentials(
        username=kafka.sasl_username,
        password=kafka.sasl_password.get_secret_value(),
        mechanism=kafka.sasl_mechanism,
        ssl_context=context,
    )
