"""Turns a call into an ask."""

import asyncio
import json
import time
import uuid
from concurrent.futures import Future
from typing import Any

from swarmscope.schemas.engine_settings import matching_tier
from swarmscope.schemas.errors import BadEventError
from swarmscope.schemas.events import Event
from swarmscope.sdk.gate_client import LEASE_SECONDS, Ask, Permission, read_tier
from swarmscope.sdk.link import Link
from swarmscope.sdk.publisher import Publisher
from swarmscope.sdk.sightings import Sighting
from swarmscope.sdk.values import parsed, plain

_HOOK_SECONDS = 1  # for a hook that reads a stream to reach the call that is being asked for
_POLL_SECONDS = 0.005


def prepare(link: Link, event: Event, tool: object, target: object) -> Event:
    """`tool` and `target` are as they were before redaction, which is how a table's patterns are written."""
    tiers = link.named.for_swarm(event.swarm).gate.tiers
    matches = [event.client_tier, matching_tier(tiers, event.tool, event.target)]
    matches.append(matching_tier(tiers, str(tool or ""), str(target or "")))
    own = {"ask_id": uuid.uuid4().hex, "client_tier": max(filter(None, matches), default=None), "observed": None}
    return event.model_copy(update=own | {"wait_seconds": None if event.tier == "T0" else LEASE_SECONDS})


class Asker(Publisher):
    def _join(self, tool: str, arguments: Any, fields: dict[str, Any]) -> Sighting | None:
        """Finds the call that a hook saw, and fills in `run` and `reply_to`."""
        sightings, deadline = self.sightings, time.monotonic() + _HOOK_SECONDS
        while not (call := sightings.claim(tool, parsed(arguments), fields.get("run"))):
            if not sightings.streams or time.monotonic() > deadline:
                break
            time.sleep(_POLL_SECONDS)
        if fields.get("run") is None:
            fields["run"] = call.run if call else sightings.surrounding_run()
        if call:
            fields.setdefault("reply_to", call.event)
        return call

    async def _join_async(self, tool: str, arguments: Any, fields: dict[str, Any]) -> Sighting | None:
        if self.sightings.streams:
            return await asyncio.to_thread(self._join, tool, arguments, fields)
        return self._join(tool, arguments, fields)

    def _wait(self, agent: str, tool: str, arguments: Any, fields: dict[str, Any]) -> Permission:
        ask, shown, answer = self._ask(agent, tool, arguments, fields)
        try:
            return _unless_changed(ask, shown, arguments, answer.result())
        finally:
            answer.cancel()  # on Ctrl-C, the review must learn that nobody waits

    async def _wait_async(self, agent: str, tool: str, arguments: Any, fields: dict[str, Any]) -> Permission:
        ask, shown, answer = self._ask(agent, tool, arguments, fields)
        return _unless_changed(ask, shown, arguments, await asyncio.wrap_future(answer))

    def _ask(
        self, agent: str, tool: str, arguments: Any, fields: dict[str, Any]
    ) -> tuple[Ask, str, Future[Permission]]:
        """Also returns the arguments as the gate is shown them, before redaction."""
        link, share, _ = self._here()
        tier, given_id = read_tier(fields.get("tier")), fields.get("id")
        key = uuid.uuid4().hex if given_id in (None, "") else str(given_id)
        call = fields | {"id": key, "kind": "action", "agent": agent, "tool": tool, "tier": tier}
        fault = "the publisher is closed" if share.closed else None
        shown = ""
        try:
            call["arguments"] = plain(arguments)
            shown = json.dumps(call["arguments"])
            event = prepare(link, link.outbox.read(self._snapshot(call)), tool, fields.get("target"))
        except Exception as error:  # a value's own __str__ can raise anything
            unwritable = f"it cannot be written as JSON ({type(error).__name__})"
            fault = str(error) if isinstance(error, BadEventError) else unwritable
            swarm = link.redact_name(str(fields.get("swarm", self.name) or "default").strip())
            event = Event.model_construct(id=key, swarm=swarm, agent=agent, tier=tier)
        if fault:
            link.outbox.drop(share, fault)
        if share.closed:  # its link may be gone, and only a link can tell the mode
            link, share = link.process.join(self._settings)
        gate = link.named.for_swarm(event.swarm).gate
        ask = Ask(event, fault, gate, link.outbox, share)
        return ask, shown, link.ask(share, ask)


def _unless_changed(ask: Ask, shown: str, arguments: Any, permission: Permission) -> Permission:
    """A hold may last minutes, in which other code can change the objects that the call was given."""
    if permission and ask.was_held and json.dumps(plain(arguments)) != shown:
        return ask.answer(False, "blocked", "its arguments changed while it waited for approval")
    return permission
