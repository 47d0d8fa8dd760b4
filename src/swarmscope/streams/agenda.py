"""Tells which of a partition's swarms need a tick, without asking the engine's process."""

from collections.abc import Collection, Mapping

from swarmscope.engine.timers import Quiet
from swarmscope.streams.wire import Tick

TICK_SECONDS = 5

Waits = Mapping[str, Quiet | None]  # None for a swarm that has gone


class Agenda:
    def __init__(self) -> None:
        self._waits: dict[str, Quiet] = {}

    def update(self, waits: Waits) -> None:
        for name, quiet in waits.items():
            if quiet is None or quiet.settled:
                self._waits.pop(name, None)
            else:
                self._waits[name] = quiet

    def due_for(self, tick: Tick, busy: Collection[str | None]) -> list[str]:
        """What the `busy` ones will need by then is not known yet, so they all get it."""
        due = [name for name, quiet in self._waits.items() if name not in busy and quiet.is_due(tick.seconds)]
        return [*(name for name in busy if name is not None), *due]
