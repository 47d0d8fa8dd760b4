"""When a stage last got something done. The health checks and the watchdog go by it."""

import math
import time
from collections.abc import Awaitable
from typing import TypeVar

from swarmscope.streams.telemetry import Telemetry

T = TypeVar("T")


class Progress:
    def __init__(self, stage: str, telemetry: Telemetry):
        self._begun: list[float] = []
        self._excused = -math.inf
        self.mark()
        telemetry.progress.labels(stage).set_function(lambda: time.time() - self.seconds_ago())

    def mark(self) -> None:
        """Called after each small piece of work, never only after a whole batch or restore."""
        self._last = time.monotonic()

    def excuse(self) -> None:
        """Until now, it could only wait."""
        self._excused = time.monotonic()

    async def watch(self, work: Awaitable[T]) -> T:
        """One piece that hangs is a stall, even while other swarms go on."""
        self._begun.append(begun := time.monotonic())
        try:
            return await work
        finally:
            self._begun.remove(begun)

    def seconds_ago(self) -> float:
        return time.monotonic() - min([self._last, *self._begun])

    def seconds_stalled(self) -> float:
        return min(self.seconds_ago(), time.monotonic() - self._excused)
