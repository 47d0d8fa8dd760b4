"""The gate over HTTP. The gateway asks as an agent would, for as long as its client stays connected."""

import asyncio
import dataclasses
import json
import time
import uuid
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Annotated, Any, cast

from pydantic import BaseModel, Field, ValidationError
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.routing import Route

from swarmscope.gateway.app import admit
from swarmscope.gateway.bodies import read_json
from swarmscope.schemas.errors import BadEventError, explain
from swarmscope.sdk.asking import prepare
from swarmscope.sdk.gate_client import Ask, Permission
from swarmscope.sdk.gateway_client import BEAT_SECONDS, HELD, WAITING
from swarmscope.sdk.kafka_gate import KafkaGate
from swarmscope.sdk.link import this_process
from swarmscope.sdk.modes import Standing
from swarmscope.sdk.transport import Transport
from swarmscope.settings import Settings

UNBUFFERED = {"Cache-Control": "no-store, no-transform", "X-Accel-Buffering": "no"}


class _Query(BaseModel):
    answer_seconds: Annotated[float, Field(gt=0, allow_inf_nan=False)] | None = None


class Asking:
    def __init__(self, settings: Settings, transport: Transport | None = None):
        self._settings = settings.changed({"sdk": {"file": None, "url": None}})
        self.link, self._share = this_process().join(self._settings, transport)
        self._gate = cast(KafkaGate, self.link.gate)
        # Now, so that the modes are known even if Kafka is gone by the first ask.
        self.link.process.loop.call_soon_threadsafe(self._gate.listener.start)
        self.routes = [Route("/v1/ask", self._ask, methods=["POST"]), Route("/v1/mode", self._mode)]

    def close(self) -> None:
        """Refuses what still waits."""
        self._share.closed = True
        self.link.finish(self._share, self._settings.sdk.flush_seconds)
        self.link.outbox.abandon(self._share)

    async def standings(self, *swarms: str) -> list[Standing]:
        async def look() -> list[Standing]:
            return list(map(self._gate.told, swarms))

        return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(look(), self.link.process.loop))

    def start(self, ask: Ask) -> asyncio.Future[Permission]:
        """Cancelling the future gives the ask up."""
        return asyncio.wrap_future(self.link.ask(self._share, ask))

    async def _mode(self, request: Request) -> Response:
        admit(request, self._settings)
        [standing] = await self.standings(self.link.redact_name(request.query_params.get("swarm", "default")))
        return JSONResponse(standing.model_dump())

    async def _ask(self, request: Request) -> Response:
        admit(request, self._settings)
        try:
            query = _Query.model_validate(dict(request.query_params))
            ask = await asyncio.to_thread(self.read, await read_json(request), query.answer_seconds)
        except ValidationError as error:
            raise HTTPException(400, explain(error)) from None
        except BadEventError as error:
            raise HTTPException(400, str(error)) from None
        return StreamingResponse(self._answer(ask), media_type="application/json", headers=UNBUFFERED)

    def read(self, fields: Any, answer_seconds: float | None = None) -> Ask:
        if not isinstance(fields, dict) or not fields.get("agent") or not fields.get("tool"):
            raise BadEventError("an ask is one JSON object with `agent` and `tool`")
        defaults = {"id": uuid.uuid4().hex, "time": time.time(), "kind": "action"}
        given = {name: value for name, value in fields.items() if value not in (None, "")}
        event = self.link.outbox.read(json.dumps(defaults | given, ensure_ascii=False))
        if event.kind != "action":
            raise BadEventError("kind: only an action can be asked for")
        gate = self.link.named.for_swarm(event.swarm).gate
        gate = gate.model_copy(update={"answer_seconds": answer_seconds or gate.answer_seconds})
        event = prepare(self.link, event, fields["tool"], fields.get("target"))
        return Ask(event, None, gate, self.link.outbox, self._share)

    async def _answer(self, ask: Ask) -> AsyncIterator[bytes]:
        """The beats keep proxies from closing an idle connection, and show when the client has gone."""
        loop, news, beat = asyncio.get_running_loop(), asyncio.Event(), WAITING

        def on_held() -> None:
            nonlocal beat
            beat = HELD
            loop.call_soon_threadsafe(news.set)

        ask.on_held = on_held
        answer = self.start(ask)
        answer.add_done_callback(lambda _: news.set())
        try:
            while not answer.done():
                news.clear()
                yield beat
                with suppress(TimeoutError):
                    await asyncio.wait_for(news.wait(), BEAT_SECONDS)
            yield json.dumps(dataclasses.asdict(answer.result())).encode() + b"\n"
        finally:
            answer.cancel()
