"""Publishes and asks through the gateway, for agents that cannot reach Kafka."""

import asyncio
import logging
import time
from contextlib import aclosing

import httpx
from pydantic import TypeAdapter

from swarmscope.schemas.errors import BadEventError, SwarmscopeError
from swarmscope.schemas.events import Event
from swarmscope.sdk.gate_client import GLANCE_SECONDS, LEASE_SECONDS, REST_SECONDS, UNKNOWN_MODE, Ask, Gate, Permission
from swarmscope.sdk.modes import Standing
from swarmscope.settings import Settings

# JSON may start with white space, so the gateway sends one of these at every beat until it has the answer.
WAITING, HELD = b" ", b"\n"
BEAT_SECONDS = 1

_SEND_SECONDS = 20
_LEARN_SECONDS = 10
_OPENING_ASKS = 16
_JSON = {"Content-Type": "application/json"}
_PERMISSION = TypeAdapter(Permission)
_FAILURES = (httpx.HTTPError, OSError, ValueError, SwarmscopeError)

log = logging.getLogger("swarmscope.sdk")


class GatewayClient(Gate):
    def __init__(self, settings: Settings):
        super().__init__(settings, on_disk=True)
        token = settings.gateway.token
        self._client = httpx.AsyncClient(
            base_url=str(settings.sdk.url),
            headers={"Authorization": f"Bearer {token.get_secret_value()}"} if token else {},
            timeout=None,
            # Each held action keeps one open. httpx's work for each request grows with the square of the idle ones.
            limits=httpx.Limits(max_connections=None, max_keepalive_connections=8, keepalive_expiry=2),
        )
        self._learning: dict[str, asyncio.Task[bool]] = {}
        self._silent_until = 0.0
        self._opening, self._time_outs = asyncio.Semaphore(_OPENING_ASKS), 0

    async def close(self) -> None:
        await super().close()
        for task in self._learning.values():
            task.cancel()
        await self._client.aclose()

    async def send(self, events: list[Event]) -> None:
        body, headers = b"\n".join(event.to_json() for event in events), {"Content-Type": "application/x-ndjson"}
        response = await self._client.post("/v1/events", content=body, headers=headers, timeout=_SEND_SECONDS)
        if response.status_code in (400, 413):
            raise BadEventError(_refusal(response))
        if response.status_code != 200:
            raise SwarmscopeError(_refusal(response))
        if reasons := response.json().get("reasons"):
            log.warning("swarmscope's gateway rejected events: %s", reasons)

    async def ask(self, ask: Ask) -> Permission:
        swarm, reason = ask.event.swarm, "the monitor did not answer"
        self._follow(swarm)
        # Beside the ask, and not before it: the mode is needed only if no answer comes.
        first_look = None if swarm in self._modes.heard else self._fetch_mode(swarm)
        try:
            if await self._is_worth_asking(ask):
                permission = await self._request(ask)
                if first_look and not first_look.done():  # this process may end with its one ask
                    await asyncio.wait([first_look], timeout=GLANCE_SECONDS)
                return self._checked(ask, permission)
        except _FAILURES as error:
            ask.outbox.warn("gate", "swarmscope's gateway did not answer: %r", error)
            reason = str(error) if isinstance(error, SwarmscopeError) else reason
            if isinstance(error, TimeoutError):
                self._rest()
            await self._has_mode(ask)
        permission = ask.unanswered(self.standing(swarm), reason)
        ask.say_waiting(0)
        return permission

    async def _is_worth_asking(self, ask: Ask) -> bool:
        """If not, the mode is as fresh as it can be had."""
        if ask.fault or self._may_rest(ask):
            has_mode = await self._has_mode(ask)
            if ask.fault or not has_mode:
                return False
        if await self._follows_earlier_events(ask, 0 if self._may_rest(ask) else ask.gate.answer_seconds):
            return True
        self._rest()
        await self._has_mode(ask)
        return False

    def _may_rest(self, ask: Ask) -> bool:
        return time.monotonic() < self._silent_until and ask.may_go_unanswered(self.standing(ask.event.swarm))

    def _rest(self) -> None:
        if time.monotonic() >= self._silent_until:
            self._silent_until = time.monotonic() + REST_SECONDS

    async def _follows_earlier_events(self, ask: Ask, seconds: float) -> bool:
        """The gate judges an action by what came before it, so it must not overtake that."""
        tally, deadline = ask.tally, time.monotonic() + seconds
        goal, failures = tally.sent + tally.dropped + tally.waiting, 0
        while tally.waiting and tally.sent + tally.dropped < goal:
            if time.monotonic() >= deadline:
                return False
            if failures != (failures := ask.outbox.failures) and not await self._has_mode(ask):
                return False  # the gateway is gone, and not only slow
            await asyncio.sleep(0.005)
        return True

    async def _open(self, ask: Ask) -> httpx.Response:
        """A few at a time, so that a burst's wait for this process's own work is not blamed on the gateway."""
        seconds, time_outs = ask.gate.answer_seconds, self._time_outs
        content, query = ask.event.to_json(), {"answer_seconds": seconds}
        request = self._client.build_request("POST", "/v1/ask", params=query, content=content, headers=_JSON)
        async with self._opening:
            if self._time_outs != time_outs:
                raise TimeoutError  # one before it has waited in vain
            try:
                async with asyncio.timeout(seconds + 2 * BEAT_SECONDS):
                    return await self._client.send(request, stream=True)
            except TimeoutError:
                self._time_outs += 1
                raise

    async def _request(self, ask: Ask) -> Permission:
        seconds, swarm, body = ask.gate.answer_seconds, ask.event.swarm, b""
        try:
            async with (
                aclosing(await self._open(ask)) as response,
                asyncio.timeout(seconds + 2 * BEAT_SECONDS) as silence,
            ):
                if response.status_code != 200:
                    await response.aread()
                    if response.status_code in (400, 413):
                        ask.fault = ask.outbox.drop(ask.tally, _refusal(response))
                    raise SwarmscopeError(_refusal(response))
                async for chunk in response.aiter_bytes():
                    body += chunk
                    ask.was_held = body.lstrip(WAITING).startswith(HELD)
                    patience = LEASE_SECONDS if ask.was_held else seconds + 2 * BEAT_SECONDS
                    silence.reschedule(asyncio.get_running_loop().time() + patience)
            permission = _PERMISSION.validate_json(body)
        except _FAILURES:
            if not ask.was_held:
                raise
            self._modes.note(swarm, self.standing(swarm).model_copy(update={"mode": "enforce"}))
            permission = ask.answer(False, "blocked", "the connection to the gateway broke while it was held")
        ask.tally.sent += 1
        return permission

    def _checked(self, ask: Ask, permission: Permission) -> Permission:
        if permission.status not in ("unreachable", "dropped"):
            self._settled[ask.event.swarm] = None
        elif permission.allowed or permission.reason == UNKNOWN_MODE:
            # A gateway that has lost Kafka may know less than this client does.
            ask.is_published = True
            return ask.unanswered(self.standing(ask.event.swarm))
        return permission

    async def _has_mode(self, ask: Ask) -> bool:
        """Whether the gateway answers when it is asked for the mode."""
        seconds, fetch = ask.gate.answer_seconds, self._fetch_mode(ask.event.swarm)
        is_silent = time.monotonic() < self._silent_until
        await asyncio.wait([fetch], timeout=min(seconds, GLANCE_SECONDS) if is_silent else seconds)
        return fetch.done() and not fetch.cancelled() and fetch.result()

    async def _learn(self, swarm: str) -> None:
        await self._fetch_mode(swarm)

    def _fetch_mode(self, swarm: str) -> asyncio.Task[bool]:
        """One request for all who want it at the same time."""

        async def fetch() -> bool:
            try:
                response = await self._client.get("/v1/mode", params={"swarm": swarm}, timeout=_LEARN_SECONDS)
                if (standing := Standing.model_validate_json(response.raise_for_status().content)).mode:
                    self._modes.note(swarm, standing)
            except _FAILURES:
                return False
            finally:
                del self._learning[swarm]
            return True

        if swarm not in self._learning:
            self._learning[swarm] = asyncio.create_task(fetch())
        return self._learning[swarm]


def _refusal(response: httpx.Response) -> str:
    return f"the gateway answered {response.status_code}: {response.text[:200]}"
