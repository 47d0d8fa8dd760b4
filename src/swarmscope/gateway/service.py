"""Runs the gateway."""

import asyncio
import logging
from collections.abc import Callable

from aiokafka.errors import KafkaError

from swarmscope.bus.sender import Sender
from swarmscope.bus.shared_key import with_shared_key
from swarmscope.gateway.app import create_app
from swarmscope.gateway.asking import Asking
from swarmscope.gateway.hooks import Hooks
from swarmscope.pipeline.http_server import listen, serve
from swarmscope.schemas.addresses import is_loopback
from swarmscope.schemas.errors import SettingsError, SwarmscopeError
from swarmscope.sdk.transport import Transport
from swarmscope.settings import Settings

log = logging.getLogger(__name__)


async def _with_the_workers_key(settings: Settings) -> Settings:
    """The gateway must also start while Kafka is away, to answer asks."""
    try:
        async with asyncio.timeout(settings.gateway.send_seconds):
            return await with_shared_key(settings)
    except (SwarmscopeError, KafkaError, OSError) as error:
        log.warning("Until a restart, secrets may get other placeholders here than in the workers: %r", error)
        return settings


async def run_gateway(
    settings: Settings, stop: asyncio.Event, announce: Callable[[str], object], transport: Transport | None = None
) -> None:
    """Serves until `stop` is set. `announce` is given the address, once it listens."""
    options = settings.gateway
    if not options.token and not is_loopback(options.host):
        raise SettingsError("beyond loopback the gateway needs a token: set SWARMSCOPE_GATEWAY__TOKEN")
    if transport is None:
        settings = await _with_the_workers_key(settings)
    listener, address = listen(options.host, options.port)
    sender, asking = Sender(settings, options.send_seconds), Asking(settings, transport)
    hooks = Hooks(settings, asking, transport)

    async def end_asks() -> None:
        await stop.wait()  # the server waits for open requests, and a held action may wait for minutes
        await asyncio.to_thread(asking.close)

    ending = asyncio.create_task(end_asks())
    try:
        app = create_app(settings, (transport or sender).send, [*asking.routes, *hooks.routes])
        announce(address)
        await serve(app, listener, stop)
    finally:
        ending.cancel()
        listener.close()
        await asyncio.gather(asyncio.to_thread(asking.close), sender.close(), hooks.telling.close())
