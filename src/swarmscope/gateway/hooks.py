"""Takes a coding agent's hooks. `{}` lets the program go on as it would have: `allow` would skip its own prompt."""

import asyncio
import json
import time
from collections.abc import AsyncIterator, Coroutine
from contextlib import suppress
from typing import Any

from pydantic import ValidationError
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.routing import Route

from swarmscope.gateway.app import admit
from swarmscope.gateway.asking import UNBUFFERED, Asking
from swarmscope.gateway.bodies import read_json
from swarmscope.gateway.telling import Telling
from swarmscope.hooks.client import MODE, SIGNATURE, USUAL_MODE, decision, refusal
from swarmscope.hooks.program import Hook, Options, Program, Session
from swarmscope.hooks.registry import PROGRAMS
from swarmscope.ingest.decoding import MAX_DOCUMENT_BYTES
from swarmscope.ingest.dialects.dialect import Json
from swarmscope.ingest.dialects.sessions import swarm_of
from swarmscope.schemas.errors import BadEventError, explain
from swarmscope.schemas.events import MAX_NAME_LENGTH
from swarmscope.schemas.records import Mode
from swarmscope.schemas.stops import REFUSED
from swarmscope.sdk.gate_client import Ask, Permission
from swarmscope.sdk.gateway_client import BEAT_SECONDS, WAITING
from swarmscope.sdk.outbox import Tally
from swarmscope.sdk.recent import Recent
from swarmscope.sdk.transport import Transport
from swarmscope.settings import Settings

_STORING_SECONDS = 0.5  # beyond it the agent goes on, and the events wait in memory
_NEW_PROJECT = "/"  # no folder has this name


class Hooks:
    """Events and asks share one outbox, so a call is never judged before the result that led to it."""

    def __init__(self, settings: Settings, asking: Asking, transport: Transport | None = None):
        self._settings, self._asking, self._link = settings, asking, asking.link
        self._sessions: Recent[str, Session] = Recent(1000)
        self.telling = Telling(settings, transport)
        self.routes = [Route("/v1/hooks/{program}", self._receive, methods=["POST"])]

    async def _receive(self, request: Request) -> Response:
        admit(request, self._settings)
        if not (program := PROGRAMS.get(request.path_params["program"])):
            return JSONResponse({"message": f"the programs are {', '.join(PROGRAMS)}"}, 404)
        try:
            hook = self._hook(await read_json(request, MAX_DOCUMENT_BYTES), dict(request.query_params))
            events = list(program.readers.get(hook.name, lambda _: ())(hook))
        except ValidationError as error:
            raise HTTPException(400, explain(error)) from None
        except BadEventError as error:
            raise HTTPException(400, str(error)) from None
        swarm = self._link.redact_name(hook.session.swarm)
        own, usual = await self._asking.standings(swarm, _NEW_PROJECT)
        headers = UNBUFFERED | {name: mode for name, mode in ((MODE, own.mode), (USUAL_MODE, usual.mode)) if mode}
        if hook.name == program.before_a_call and events and own.mode != "monitor":
            answer = self._guard(program, hook, events[0], own.mode)
        elif hook.options.tell:
            answer = self._tell(program, hook, events)
        else:
            await asyncio.to_thread(self._publish, events)
            return JSONResponse({}, headers=headers)
        return StreamingResponse(_with_beats(answer), media_type="application/json", headers=headers)

    def _hook(self, fields: Any, query: dict[str, str]) -> Hook:
        run = fields.get("session_id") if isinstance(fields, dict) and fields.get("hook_event_name") else None
        if not isinstance(run, str) or not 0 < len(run) <= MAX_NAME_LENGTH:
            raise BadEventError("a hook is one JSON object with `hook_event_name` and `session_id`")
        options = Options.model_validate(query)
        project = swarm_of(options.project or fields.get("cwd"), str(fields.get("transcript_path")))
        # A session stays in its swarm, wherever its agent goes with `cd`.
        session = self._sessions.get(run) or Session(
            self._settings.input.swarm or options.swarm or project or "default"
        )
        self._sessions[run] = session
        return Hook(fields, options, session)

    def _publish(self, events: list[Json]) -> None:
        outbox, tally = self._link.outbox, Tally()
        for event in events:
            seen = {"time": time.time(), "observed": event["kind"] == "action" or None}
            outbox.put(tally, json.dumps(event | seen, ensure_ascii=False))
        outbox.flush(tally, 0 if outbox.failures else _STORING_SECONDS)

    async def _guard(self, program: Program, hook: Hook, call: Json, mode: Mode | None) -> Json:
        is_enforcing = (mode or hook.options.mode) == "enforce"
        try:
            # If `watch` has seen the call first, `reply_to` names it.
            ask = await asyncio.to_thread(self._asking.read, call | {"reply_to": call["id"]})
        except BadEventError as error:
            return refusal(program.name, f"the gate cannot be shown it: {error}") if is_enforcing else {}
        can_ask = program.can_ask(hook)
        permission = await self._wait(ask, hook.options.seconds, until_held=can_ask)
        if permission is None and ask.held_because:
            if can_ask:
                return decision("ask", f"{SIGNATURE} holds this call: {ask.held_because}")
            reason = "nobody approved it in time"
        elif permission is None or (mode is None and permission.status in ("unreachable", "dropped")):
            if not is_enforcing:
                return {}
            reason = "the monitor did not answer"
        elif permission.allowed:
            return {}
        else:
            reason = permission.reason
        # No hook follows a refusal.
        await asyncio.to_thread(self._publish, [hook.result_of(call, f"{SIGNATURE} refused this call", REFUSED)])
        return refusal(program.name, f"{ask.held_because}; {reason}" if ask.held_because else reason)

    async def _wait(self, ask: Ask, seconds: float, until_held: bool) -> Permission | None:
        """Without an answer, the ask is given up, which withdraws its review."""
        loop, news = asyncio.get_running_loop(), asyncio.Event()
        if until_held:
            ask.on_held = lambda: loop.call_soon_threadsafe(news.set)
        answer = self._asking.start(ask)
        answer.add_done_callback(lambda _: news.set())
        try:
            with suppress(TimeoutError):
                await asyncio.wait_for(news.wait(), seconds)
            return answer.result() if answer.done() else None
        finally:
            answer.cancel()

    async def _tell(self, program: Program, hook: Hook, events: list[Json]) -> Json:
        name = self._link.redact_name
        run = name(hook.session.swarm), name(hook["session_id"].strip())
        self.telling.follow(run, is_a_new_turn=any(event["kind"] == "user" for event in events))
        await asyncio.to_thread(self._publish, events)
        is_stopping = hook.name in program.before_stopping and bool(events) and not hook["stop_hook_active"]
        if not is_stopping and hook.name not in program.after_a_call:
            return {}
        seconds = min(self._settings.gate.answer_seconds / 2, hook.options.seconds) if is_stopping else 0
        if not (note := await self.telling.take(run, name(hook.agent), seconds)):
            return {}
        note = f"{SIGNATURE} noticed: {note}"
        context = {"hookEventName": hook.name, "additionalContext": note}
        return {"decision": "block", "reason": note} if is_stopping else {"hookSpecificOutput": context}


async def _with_beats(answering: Coroutine[Any, Any, Json]) -> AsyncIterator[bytes]:
    """They tell a held call from a monitor that hangs, and show when the program has gone."""
    answer = asyncio.create_task(answering)
    try:
        while not (await asyncio.wait([answer], timeout=BEAT_SECONDS))[0]:
            yield WAITING
        yield json.dumps(answer.result()).encode()
    finally:
        answer.cancel()
