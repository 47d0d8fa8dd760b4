"""An ask, its answer, and what is answered when the gate cannot be heard."""

import asyncio
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime

from pydantic import ValidationError

from swarmscope.schemas.engine_settings import GateSettings, matching_tier
from swarmscope.schemas.events import Event, Tier
from swarmscope.sdk.modes import Modes, Standing
from swarmscope.sdk.outbox import Outbox, Tally
from swarmscope.sdk.recent import Recent
from swarmscope.settings import Settings

LEASE_SECONDS = 60
REST_SECONDS = 10  # while only monitoring, an absent monitor must not cost every action its time-out
GLANCE_SECONDS = 0.5
UNKNOWN_MODE = "the monitor did not answer, and it is not known whether it enforces"
_POLL_SECONDS = 5
_POLLED_SWARMS = 20


@dataclass(frozen=True)
class Permission:
    """True in an `if` when the action may go ahead."""

    allowed: bool
    status: str  # the gate's, or `unreachable`, or `dropped`
    reason: str
    event: str

    def __bool__(self) -> bool:
        return self.allowed


def read_tier(given: object) -> Tier | None:
    """As the worker would read it."""
    try:
        return Event.model_validate({"agent": "any", "tier": given}).tier
    except ValidationError:
        raise ValueError(f"the tier must be T0, T1, T2 or T3, not {given!r:.40}") from None


@dataclass(eq=False)
class Ask:
    """If its action cannot be published, `fault` says why, and `event` holds little more than the id and the swarm."""

    event: Event
    fault: str | None
    gate: GateSettings
    outbox: Outbox
    tally: Tally
    on_held: Callable[[], object] = lambda: None
    is_published: bool = False
    was_held: bool = False
    held_because: str = ""

    def publish(self) -> None:
        if not self.is_published and not self.fault:
            self.fault = self.outbox.put(self.tally, self.event)
            self.is_published = not self.fault

    def say_waiting(self, seconds: float) -> None:
        if self.is_published:
            place = {name: getattr(self.event, name) for name in ("swarm", "run", "agent", "ask_id")}
            lease = Event(id=uuid.uuid4().hex, time=datetime.now(UTC), kind="waiting", wait_seconds=seconds, **place)
            self.outbox.put(self.tally, lease, counted=False)

    def answer(self, allowed: bool, status: str, reason: str) -> Permission:
        return Permission(allowed, status, reason, str(self.event.id))

    def may_go_unanswered(self, standing: Standing) -> bool:
        """Whether this swarm is only watched, or may be taken to be."""
        return standing.mode == "monitor" or (standing.mode is None and self._tier(standing) != "T3")

    def unanswered(self, standing: Standing, reason: str = "the monitor did not answer") -> Permission:
        self.publish()
        allowed = self.may_go_unanswered(standing)
        if self.fault:
            return self.answer(allowed, "dropped", f"the gate cannot be shown this action: {self.fault}")
        allowed = allowed or self._tier(standing) not in self.gate.hold_when_unreachable
        return self.answer(allowed, "unreachable", reason if allowed or standing.mode else UNKNOWN_MODE)

    def _tier(self, standing: Standing) -> Tier:
        event = self.event
        matches = filter(None, (event.client_tier, matching_tier(standing.tiers, event.tool, event.target)))
        return event.tier or max(matches, default="T2")


class Gate:
    """Without a way to the monitor, as for a file, there are only the publisher's own settings to go by."""

    def __init__(self, settings: Settings, *, on_disk: bool = False):
        self._settings = settings
        self._modes = Modes(settings, on_disk)
        self._settled: Recent[str, None] = Recent()  # swarms for which the monitor's word overrules those settings
        self._polled: Recent[str, None] = Recent(_POLLED_SWARMS)
        self._polling: asyncio.Task[None] | None = None

    async def ask(self, ask: Ask) -> Permission:
        ask.event = ask.event.model_copy(update={"wait_seconds": None})
        return ask.unanswered(self.standing(ask.event.swarm))

    def standing(self, swarm: str) -> Standing:
        told, settings = self._modes.recall(swarm), self._settings
        if swarm not in self._settled and any(settings.mode_for(swarm, d) == "enforce" for d in settings.enforceable()):
            return told.model_copy(update={"mode": "enforce"})
        is_chosen = settings.sdk.file or "mode" in settings.model_fields_set
        return Standing(mode="monitor") if is_chosen and not told.mode else told

    async def close(self) -> None:
        """Ends what asking has started."""
        if self._polling:
            self._polling.cancel()

    def _follow(self, swarm: str) -> None:
        """So that a switch is known if the monitor is gone by the next ask, or by the next process."""
        self._polled[swarm] = None
        self._polling = self._polling or asyncio.create_task(self._poll())

    async def _poll(self) -> None:
        while True:
            await asyncio.sleep(_POLL_SECONDS)
            for swarm in list(self._polled):
                await self._learn(swarm)

    async def _learn(self, swarm: str) -> None:
        """Notes the swarm's mode, if it can be had."""
