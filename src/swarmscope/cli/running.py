"""Runs a long job, which SIGINT and SIGTERM ask to stop."""

import asyncio
import signal
from collections.abc import Awaitable, Callable
from typing import TypeVar

from swarmscope.schemas.errors import SwarmscopeError

T = TypeVar("T")


def run_kafka_job(job: Awaitable[T]) -> T:
    from aiokafka.errors import KafkaError

    async def run() -> T:
        return await job

    try:
        return asyncio.run(run())
    except KafkaError as error:
        raise SwarmscopeError(f"Kafka failed: {error!r}") from error


def run_until_signal(job: Callable[[asyncio.Event], Awaitable[T]]) -> T:
    """The first signal sets the job's event. A second one ends the process at once."""

    async def run() -> T:
        stop, loop = asyncio.Event(), asyncio.get_running_loop()

        def on_signal(number: signal.Signals) -> None:
            stop.set()
            loop.remove_signal_handler(number)
            signal.signal(number, signal.SIG_DFL)

        for number in (signal.SIGINT, signal.SIGTERM):
            loop.add_signal_handler(number, on_signal, number)
        return await job(stop)

    return run_kafka_job(run())


def exit_on_sigterm() -> None:
    """Makes SIGTERM unwind as Ctrl-C does, so that child processes are stopped."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
