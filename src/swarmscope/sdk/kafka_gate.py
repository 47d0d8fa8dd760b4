"""Waits for the gate's verdict on an action, over Kafka."""

import asyncio
import time
import uuid
from contextlib import suppress
from dataclasses import dataclass, field

from pydantic import BaseModel, ValidationError

from swarmscope.ingest.redaction import PLACEHOLDER
from swarmscope.schemas.enforcement import ALL
from swarmscope.schemas.records import Mode
from swarmscope.sdk.gate_client import GLANCE_SECONDS, LEASE_SECONDS, REST_SECONDS, Ask, Gate, Permission
from swarmscope.sdk.listener import Listener
from swarmscope.sdk.modes import Standing
from swarmscope.sdk.recent import Recent
from swarmscope.sdk.transport import Listening, Transport
from swarmscope.settings import Settings

_RENEW_SECONDS = 15
_EXPIRY_SECONDS = 30  # for the worker's own word that the review has expired
_HEARING_SECONDS = 30  # after the last ask. An agent that has stopped asking should not read every verdict.
_SWITCH_SECONDS = 0.5


class _Verdict(BaseModel):
    """What is needed of a gate's verdict."""

    detector: str
    swarm: str
    event: str
    mode: Mode
    status: str
    enforced: bool
    reason: str
    held_by: list[str] = []
    wait_seconds: float | None = None
    ask_id: str

    def holds(self) -> bool:
        return self.enforced and self.status == "pending_human"


@dataclass(eq=False)
class _Waiter:
    ask: Ask
    verdicts: asyncio.Queue[_Verdict] = field(default_factory=asyncio.Queue)
    is_settled: bool = False


class KafkaGate(Gate):
    def __init__(self, settings: Settings, transport: Transport | None = None):
        super().__init__(settings, on_disk=transport is None)
        self._waiters: dict[str, list[_Waiter]] = {}
        self._resting: Recent[str, float] = Recent()
        self._hears = 0.0
        self.listener: Listening = (
            transport.listener(self._hear) if transport else Listener(settings, self._hear, self._wants_verdicts)
        )

    async def close(self) -> None:
        await super().close()
        await self.listener.close()

    def standing(self, swarm: str) -> Standing:
        self._read_mode(swarm)
        return super().standing(swarm)

    def told(self, swarm: str) -> Standing:
        """For the gateway's clients. Their own memory may be newer than this one's, so only `enforce` is passed on."""
        standing = self.standing(swarm)
        return standing if standing.mode == "enforce" or swarm in self._modes.heard else Standing()

    async def _learn(self, swarm: str) -> None:
        self._read_mode(swarm)

    def _read_mode(self, swarm: str) -> bool:
        """Whether the topics tell it."""
        known = self.listener.enforcement
        switches = known.switches(swarm)
        is_told = known.has_worker_policy or ALL in switches or "enforce" in switches.values()
        if not is_told or not self.listener.has_caught_up:
            return False
        if ALL in switches:
            self._settled[swarm] = None
        tiers = known.policy.swarm_tiers.get(swarm, known.policy.tiers) if known.has_worker_policy else []
        self._modes.note(swarm, Standing(mode="enforce" if known.is_enforcing(swarm) else "monitor", tiers=tiers))
        return True

    def _wants_verdicts(self) -> bool:
        return bool(self._waiters) or time.monotonic() < self._hears

    async def ask(self, ask: Ask) -> Permission:
        waiter, key = _Waiter(ask), str(ask.event.id)
        self._waiters.setdefault(key, []).append(waiter)
        self._follow(ask.event.swarm)
        try:
            permission = await self._decide(waiter) if await self._is_worth_waiting(ask) else None
            return ask.unanswered(self.standing(ask.event.swarm)) if permission is None else permission
        finally:
            self._hears = time.monotonic() + _HEARING_SECONDS
            self._waiters[key].remove(waiter)
            if not self._waiters[key]:
                del self._waiters[key]
            if not waiter.is_settled:
                ask.say_waiting(0)

    def _may_rest(self, ask: Ask) -> bool:
        swarm = ask.event.swarm
        return time.monotonic() < self._resting.get(swarm, 0) and ask.may_go_unanswered(self.standing(swarm))

    async def _is_worth_waiting(self, ask: Ask) -> bool:
        resting = self._may_rest(ask)
        if resting or ask.fault or not self.listener.is_hearing:
            seconds = ask.gate.answer_seconds
            if resting and self.listener.is_silent:
                seconds = min(seconds, GLANCE_SECONDS)
            if not await self.listener.catch_up(seconds):
                if not resting:
                    self._rest(ask)
                return False
        return not ask.fault and not self._may_rest(ask)

    def _rest(self, ask: Ask) -> None:
        ask.outbox.warn("gate", "swarmscope's gate did not answer for %r", ask.event.swarm)
        self._resting[ask.event.swarm] = time.monotonic() + REST_SECONDS

    async def _decide(self, waiter: _Waiter) -> Permission | None:
        ask = waiter.ask
        clock = asyncio.get_running_loop().time
        deadline = clock() + ask.gate.answer_seconds
        with suppress(TimeoutError):
            while True:
                ask.publish()
                if ask.fault:
                    break
                async with asyncio.timeout_at(deadline):
                    verdict = await waiter.verdicts.get()
                self._settled[ask.event.swarm] = None
                if not self._read_mode(ask.event.swarm):  # its account may not read the status topic
                    self._modes.note(ask.event.swarm, Standing(mode=verdict.mode))
                if verdict.holds():
                    if (outcome := await self._outcome(waiter, verdict)) is None:
                        return ask.answer(False, "blocked", "nobody approved it in time")
                    verdict, deadline = outcome, clock() + ask.gate.answer_seconds
                if not await self._predates_a_switch(verdict, ask):
                    waiter.is_settled = True
                    allowed = verdict.status == "proceed" or not verdict.enforced
                    return ask.answer(allowed, verdict.status, verdict.reason)
                async with asyncio.timeout_at(deadline):
                    await asyncio.sleep(_SWITCH_SECONDS)
                ask.event = ask.event.model_copy(update={"ask_id": uuid.uuid4().hex})
                ask.is_published, waiter.verdicts = False, asyncio.Queue()
        if self.standing(ask.event.swarm).mode != "enforce":
            await self.listener.catch_up(min(ask.gate.answer_seconds, GLANCE_SECONDS))
        if not ask.fault:
            self._rest(ask)
        return None

    async def _predates_a_switch(self, verdict: _Verdict, ask: Ask) -> bool:
        """Events and decisions travel in different topics, so a worker may answer before it has seen a switch."""
        if verdict.enforced or not verdict.held_by:
            return False
        await self.listener.catch_up(ask.gate.answer_seconds)
        switches = self.listener.enforcement.switches(verdict.swarm)
        return any((switches.get(detector) or switches.get(ALL)) == "enforce" for detector in verdict.held_by)

    async def _outcome(self, waiter: _Waiter, held: _Verdict) -> _Verdict | None:
        waiter.ask.was_held, waiter.ask.held_because = True, held.reason
        waiter.ask.on_held()
        deadline = time.monotonic() + (held.wait_seconds or 0) + _EXPIRY_SECONDS
        while (left := deadline - time.monotonic()) > 0:
            with suppress(TimeoutError):
                async with asyncio.timeout(min(left, _RENEW_SECONDS)):
                    while (verdict := await waiter.verdicts.get()).status == "pending_human":
                        pass  # a worker that restarts says it again
                    return verdict
            waiter.ask.say_waiting(LEASE_SECONDS)
        return None

    def _hear(self, value: bytes) -> None:
        if not self._waiters or b'"gate"' not in value:
            return
        with suppress(ValidationError):
            verdict = _Verdict.model_validate_json(value)
            for waiter in self._waiters.get(verdict.event, []) if verdict.detector == "gate" else []:
                # A worker with patterns of its own may have redacted more of the name.
                same_swarm = verdict.swarm == waiter.ask.event.swarm or PLACEHOLDER.search(verdict.swarm)
                if same_swarm and verdict.ask_id == waiter.ask.event.ask_id:
                    waiter.verdicts.put_nowait(verdict)
