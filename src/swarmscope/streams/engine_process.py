"""The worker's end of a process that holds an engine."""

import asyncio
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import suppress
from ctypes import c_int64
from functools import partial
from multiprocessing import RawArray, RawValue
from typing import Any, TypeVar

from prometheus_client import Metric

from swarmscope.pipeline.engines import engines_worth_having
from swarmscope.pipeline.host import Host
from swarmscope.schemas.errors import SwarmscopeError
from swarmscope.settings import Settings
from swarmscope.streams.judging import Judging
from swarmscope.streams.progress import Progress
from swarmscope.streams.swarm_gauges import Places

R = TypeVar("R")

_LARGEST_RECORD = 1_040_000  # Kafka's default limit, less room for a key
_SCRAPE_SECONDS = 2


class EngineProcess(Host[Judging]):
    def __init__(self, settings: Settings, partitions: int, places: Places):
        self._pulse = RawValue(c_int64)  # counts the records that it has applied
        super().__init__(partial(Judging, settings, partitions, _LARGEST_RECORD, self._pulse, places), "spawn")
        self._scraping = threading.Lock()
        self._asked: Future[list[Metric]] | None = None
        self._metrics: list[Metric] = []

    async def ask(self, progress: Progress, work: Callable[..., R], *arguments: Any) -> R:
        """A slow turn is no stall, as long as its records get done."""
        answer, pulse = asyncio.wrap_future(self.call(work, *arguments)), self._pulse.value
        while not answer.done():
            await asyncio.wait([answer], timeout=1)
            if pulse != (pulse := self._pulse.value):
                progress.mark()
        return answer.result()

    def metrics(self) -> list[Metric]:
        """For another thread. While the engine is stuck or gone, these are the last that it gave."""
        with self._scraping, suppress(TimeoutError, SwarmscopeError):
            if self._asked is None or self._asked.done():
                self._asked = self.call(Judging.metrics)
            self._metrics = self._asked.result(_SCRAPE_SECONDS)
        return self._metrics


def start_engines(settings: Settings, partitions: int) -> Iterator[EngineProcess]:
    count = min(partitions, engines_worth_having(settings))
    labelled = RawArray(c_int64, count)
    return (EngineProcess(settings, partitions, Places(labelled, number)) for number in range(count))
