"""What can be sent to an embedded monitor and read from it, through its folder, whether it runs or not."""

import asyncio
from collections.abc import AsyncGenerator, Iterable, Sequence
from pathlib import Path
from typing import Any

from swarmscope.bus.decisions import fold_reviews, redacted
from swarmscope.bus.enforcement import Enforcement
from swarmscope.embedded.log import EVENTS, TOPICS, Log
from swarmscope.engine.state import SwarmState
from swarmscope.schemas.decisions import Decision
from swarmscope.schemas.events import Event
from swarmscope.schemas.records import Rejected
from swarmscope.settings import Settings
from swarmscope.streams.entries import Entries, place_of
from swarmscope.streams.outgoing import Outgoing
from swarmscope.streams.publishing import send_as_read


class Folder:
    def __init__(self, path: Path, settings: Settings):
        self.name, self.log, self.settings = str(path), Log(path), settings

    async def publish(self, items: Iterable[Event | Rejected]) -> None:
        await send_as_read(items, self.send)

    async def send(self, items: Sequence[Event | Rejected]) -> None:
        """Returns once they are in the file."""
        messages = [Outgoing(EVENTS if isinstance(i, Event) else TOPICS.rejected, i.swarm, i.to_json()) for i in items]
        await asyncio.to_thread(self.log.append, messages)

    async def send_decisions(self, decisions: Sequence[Decision]) -> None:
        clean = [redacted(decision, self.settings) for decision in decisions]
        await asyncio.to_thread(self.log.append, [Outgoing(TOPICS.decisions, d.swarm, d.to_json()) for d in clean])

    async def reviews(self) -> dict[str, dict[str, Any]]:
        return fold_reviews(row.value for row in self.log.rows(TOPICS.reviews))

    async def enforcement(self) -> Enforcement:
        enforcement = Enforcement(self.settings)
        for row in self.log.rows(TOPICS.status):
            enforcement.add_status(row.value)
        for row in self.log.rows(TOPICS.decisions):
            enforcement.add_decision(row.value)
        return enforcement

    async def seconds_behind(self) -> float:
        return self.log.seconds_behind()

    async def states(self) -> dict[str, SwarmState]:
        return {name: SwarmState(scopes) for name, scopes in Entries(1).restore(self.log.state()).swarms.items()}

    async def known_swarms(self) -> AsyncGenerator[str, None]:
        """Those that have had an event, with repeats."""
        for place in map(place_of, self.log.state()):
            if place and place.kind in ("run", "agent"):
                yield place.swarm
        for row in self.log.rows(EVENTS):
            yield str(row.key)
