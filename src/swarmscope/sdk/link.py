"""A process's ways to the monitor. Publishers with equal settings share one, which closes once none is left."""

import asyncio
import os
import time
import weakref
from collections.abc import Awaitable, Callable
from concurrent import futures
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path

from swarmscope.ingest.redaction import Redactor
from swarmscope.schemas.errors import SettingsError
from swarmscope.schemas.events import Event
from swarmscope.sdk.background import caller_is_busy, loop_is_busy, quieten, start_loop
from swarmscope.sdk.exits import ExitWatch
from swarmscope.sdk.gate_client import Ask, Gate, Permission
from swarmscope.sdk.outbox import Outbox, Tally
from swarmscope.sdk.transport import Transport
from swarmscope.settings import Settings

_SEND_SECONDS = 20
_SWEEP_SECONDS = 1


@dataclass(eq=False)
class Share(Tally):
    """Unsent events and open asks refer to it, so it outlives a publisher that is thrown away."""

    asks: set[futures.Future[Permission]] = field(default_factory=set)
    tasks: set[asyncio.Task[Permission]] = field(default_factory=set)


async def _append(path: Path, events: list[Event]) -> None:
    # One write, so that processes can share the file.
    with open(path, "ab", buffering=0, opener=partial(os.open, mode=0o600)) as file:  # noqa: ASYNC230
        file.write(b"".join(event.to_json() + b"\n" for event in events))


class Link:
    def __init__(self, settings: Settings, process: "Process", transport: Transport | None):
        self.settings, self.process, self.transport = settings, process, transport
        self.shares: weakref.WeakSet[Share] = weakref.WeakSet()
        self._redactor = Redactor(settings.redaction)
        self.named = settings.with_swarm_names(self.redact_name)
        self._closers: list[Callable[[], Awaitable[None]]] = []
        self.gate, send = self._connect()
        self.outbox = Outbox(settings, process.loop, send)
        self._running = asyncio.run_coroutine_threadsafe(self._run(), process.loop)

    def _connect(self) -> tuple[Gate, Callable[[list[Event]], Awaitable[None]]]:
        """Each client is imported only for whoever uses it."""
        if self.settings.sdk.file:
            return Gate(self.named), partial(_append, self.settings.sdk.file)
        if self.settings.sdk.url:
            from swarmscope.sdk.gateway_client import GatewayClient

            quieten("httpx")
            return (client := GatewayClient(self.named)), client.send
        if not find_spec("aiokafka"):
            raise SettingsError("give Swarm a url= or a file=, or install swarmscope-sdk with its extra `kafka`")
        from swarmscope.bus.sender import Sender
        from swarmscope.sdk.kafka_gate import KafkaGate

        if self.transport:
            return KafkaGate(self.named, self.transport), self.transport.send
        quieten("aiokafka")
        sender = Sender(self.settings, _SEND_SECONDS, rejections=False)
        self._closers.append(sender.close)
        return KafkaGate(self.named), sender.send

    def redact_name(self, name: str) -> str:
        with caller_is_busy:
            return self._redactor.name(name)

    def hashable(self, text: str) -> str:
        with caller_is_busy:
            return self._redactor.hashable(text)

    def ask(self, share: Share, ask: Ask) -> futures.Future[Permission]:
        """Cancelling the future gives the ask up."""
        answer: futures.Future[Permission] = futures.Future()
        if ask.event.tier == "T0":
            ask.publish()
            answer.set_result(ask.answer(True, "proceed", "T0 always proceeds"))
            return answer
        share.asks.add(answer)
        self.process.loop.call_soon_threadsafe(self._start_asking, share, ask, answer)
        return answer

    def _start_asking(self, share: Share, ask: Ask, answer: futures.Future[Permission]) -> None:
        def finish(task: asyncio.Task[Permission]) -> None:
            share.tasks.discard(task)
            share.asks.discard(answer)
            with suppress(futures.InvalidStateError):
                if task.cancelled():
                    answer.set_result(ask.answer(False, "blocked", "the publisher was closed while it waited"))
                elif error := task.exception():
                    answer.set_exception(error)
                else:
                    answer.set_result(task.result())

        share.tasks.add(task := self.process.loop.create_task(self.gate.ask(ask)))
        task.add_done_callback(finish)
        answer.add_done_callback(lambda _: self.process.loop.call_soon_threadsafe(task.cancel))
        if share.closed:
            task.cancel()

    def finish(self, share: Share, seconds: float) -> bool:
        """Gives up the share's asks, and waits for its events. Returns whether all were sent."""

        async def give_up() -> None:
            for task in share.tasks:
                task.cancel()
            await asyncio.gather(*share.tasks, return_exceptions=True)

        if share.asks:
            futures.wait([asyncio.run_coroutine_threadsafe(give_up(), self.process.loop)], max(seconds, 1))
        return self.outbox.flush(share, seconds)

    async def _run(self) -> None:
        draining = asyncio.create_task(self.outbox.drain())
        while not self.process.retire(self):  # noqa: ASYNC110 (nothing announces that a publisher was thrown away)
            await asyncio.sleep(_SWEEP_SECONDS)
        self.process.closing.add(self)
        draining.cancel()
        await asyncio.gather(draining, self.gate.close(), return_exceptions=True)
        for close in self._closers:
            await close()
        self.process.closing.discard(self)


class Process:
    def __init__(self) -> None:
        self.loop = start_loop()
        self.exits = ExitWatch(self.loop, self._finish)
        self.has_finished = False  # nothing will wait for events that are published from now on
        self.closing: set[Link] = set()
        self._links: list[Link] = []

    def join(self, settings: Settings, transport: Transport | None = None) -> tuple[Link, Share]:
        with caller_is_busy:
            link = next((one for one in self._links if (one.settings, one.transport) == (settings, transport)), None)
            if link is None:
                self._links.append(link := Link(settings, self, transport))
            link.shares.add(share := Share())
        return link, share

    def retire(self, link: Link) -> bool:
        with caller_is_busy:
            if unused := all(share.abandoned and not share.asks for share in link.shares):
                self._links.remove(link)
        return unused

    def _finish(self) -> None:
        with caller_is_busy:
            shares = [(link, share) for link in self._links for share in link.shares if not share.abandoned]
        start, self.has_finished = time.monotonic(), True
        for link, share in shares:
            if not link.finish(share, max(0, start + link.settings.sdk.flush_seconds - time.monotonic())):
                link.outbox.abandon(share)


_processes: list[Process | None] = [None]  # the last is this one's. A parent's is kept from being collected.


def this_process() -> Process:
    if (process := _processes[-1]) is None:
        _watch_forks()
        with caller_is_busy:
            process = _processes[-1] = _processes[-1] or Process()
    return process


@cache
def _watch_forks() -> None:
    if hasattr(os, "register_at_fork"):
        for lock in (caller_is_busy, loop_is_busy):  # taken in reverse, as the loop may itself need the caller's
            os.register_at_fork(before=lock.acquire, after_in_parent=lock.release, after_in_child=lock.release)
        os.register_at_fork(after_in_child=_after_fork)


def _after_fork() -> None:
    """A child inherits the buffers, which the parent will send, but not the thread."""
    if inherited := _processes[-1]:
        inherited.exits.leave_to_parent()
        _processes.append(None)
