"""Tells Kafka's absence, which a worker waits out, from a failure or a stall, which end it."""

import asyncio
import logging
from collections.abc import Sequence

from aiokafka import errors
from tenacity import AsyncRetrying, retry_if_exception, wait_fixed

from swarmscope.bus.connection import BrokerError, admin_client, new_reader, started
from swarmscope.bus.lag import committed_offsets
from swarmscope.settings import Settings
from swarmscope.streams.stage import Stage

_PATIENCE_SECONDS = 5
# Waiting mends none of these. They are listed, and not the others, as aiokafka has dozens of errors for an outage.
_REFUSALS = (
    errors.AuthenticationFailedError,
    errors.SaslAuthenticationFailed,
    errors.ClusterAuthorizationFailedError,
    errors.GroupAuthorizationFailedError,
    errors.TopicAuthorizationFailedError,
    errors.TransactionalIdAuthorizationFailed,
    errors.MessageSizeTooLargeError,
    errors.RecordListTooLargeError,
    errors.RecordTooLargeError,
    errors.CorruptRecordException,
    errors.InconsistentGroupProtocolError,
    errors.InvalidSessionTimeoutError,
    errors.UnsupportedCodecError,
    errors.UnsupportedVersionError,
)

log = logging.getLogger(__name__)


def is_outage(error: BaseException) -> bool:
    from_kafka = isinstance(error, errors.KafkaError | BrokerError | ConnectionError | TimeoutError)
    return from_kafka and not isinstance(error, _REFUSALS)


class Outages:
    def __init__(self, settings: Settings, stages: Sequence[Stage]):
        self.is_under_way = False
        self._settings = settings
        self._stages = stages
        self._waiting = asyncio.Lock()

    async def watch(self) -> None:
        """Some of the clients' requests never fail, and just wait for a broker."""
        while True:
            await asyncio.sleep(_PATIENCE_SECONDS)
            if any(stage.progress.seconds_ago() > _PATIENCE_SECONDS for stage in self._stages):
                await self.wait_out()

    async def wait_out(self) -> None:
        """Returns once Kafka answers. The time until then is no stall."""
        retrying = AsyncRetrying(retry=retry_if_exception(is_outage), wait=wait_fixed(1))
        async with self._waiting:
            reaching: asyncio.Task[None] = asyncio.create_task(retrying(self._reach))
            try:
                while not (await asyncio.wait([reaching], timeout=_PATIENCE_SECONDS))[0]:
                    if not self.is_under_way:
                        log.warning("Kafka at %s does not answer, so the worker waits for it", self._settings.broker)
                    self.is_under_way = True
                    for stage in self._stages:
                        stage.progress.excuse()
                reaching.result()
            finally:
                reaching.cancel()
            if self.is_under_way:
                log.info("Kafka is back")
            self.is_under_way = False

    async def _reach(self) -> None:
        """On new connections, or a client that is stuck would pass for an outage."""
        async with admin_client(self._settings) as admin, started(new_reader(self._settings)) as reader:
            for stage in self._stages:
                await reader.end_offsets(await stage.topics.partitions(stage.sources()))
                await committed_offsets(admin, stage.topics.group(stage.name))
