"""Keeps the parts of `up` running."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Mapping
from contextlib import AsyncExitStack, suppress
from typing import Any

from swarmscope.schemas.errors import SwarmscopeError

# It runs until its event is set, and calls back once it is ready, with its address if it has one.
Part = Callable[[asyncio.Event, Callable[..., object]], Awaitable[object]]

_LONGEST_WAIT = 30

log = logging.getLogger(__name__)


async def run_parts(parts: Mapping[str, Part], stop: asyncio.Event, announce: Callable[[dict[str, str]], None]) -> None:
    """Each starts once the one before is ready, and they stop in reverse. A failure to start ends them all."""
    addresses = {}
    async with AsyncExitStack() as stack:
        stack.callback((stopping := asyncio.create_task(stop.wait())).cancel)
        for name, part in parts.items():
            stack.push_async_callback((kept := _Kept(name, part)).stop)
            outcomes: list[asyncio.Future[Any]] = [kept.address, kept.task, stopping]
            await asyncio.wait(outcomes, return_when=asyncio.FIRST_COMPLETED)
            if stop.is_set() or kept.task.done():
                return
            addresses[name] = kept.address.result()
        announce(addresses)
        await stopping


class _Kept:
    def __init__(self, name: str, part: Part):
        self.address: asyncio.Future[str] = asyncio.Future()
        self.task = asyncio.create_task(self._keep(part))
        self._name, self._is_wanted = name, True
        self._stop = asyncio.Event()  # a new one for each attempt, as a part that fails may set it

    async def stop(self) -> None:
        self._is_wanted = False
        self._stop.set()
        await self.task

    async def _keep(self, part: Part) -> None:
        wait = 0
        while self._is_wanted:
            began = time.monotonic()
            try:
                await part(self._stop, self._on_ready)
                if self._is_wanted:
                    raise SwarmscopeError("it ended by itself")
            except Exception as error:
                if not (self._is_wanted and self.address.done()):
                    raise
                wait = 1 if time.monotonic() > began + 2 * _LONGEST_WAIT else min(2 * wait or 1, _LONGEST_WAIT)
                is_a_bug = not isinstance(error, SwarmscopeError)
                log.error("The %s failed, and restarts in %d s: %s", self._name, wait, error, exc_info=is_a_bug)
                self._stop = asyncio.Event()
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._stop.wait(), wait)

    def _on_ready(self, address: str = "") -> None:
        if self.address.done():
            log.info("The %s is back", self._name)
        else:
            self.address.set_result(address)
