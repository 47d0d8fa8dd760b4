"""The gateway's routes. A request is acknowledged only once Kafka has taken all of it."""

import asyncio
import hmac
import logging
import uuid
from collections.abc import Awaitable, Callable, Sequence
from datetime import UTC, datetime
from typing import Any

from google.protobuf.json_format import ParseDict
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceResponse
from opentelemetry.proto.collector.metrics.v1.metrics_service_pb2 import ExportMetricsServiceResponse
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse
from opentelemetry.proto.trace.v1.trace_pb2 import Status
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from swarmscope.gateway.bodies import content_type, read_body
from swarmscope.ingest.decoding import MAX_DOCUMENT_BYTES, decode_json
from swarmscope.ingest.dialects.otlp.spans import decode_protobuf, is_otlp, read_spans
from swarmscope.ingest.reader import EventReader, Origin
from swarmscope.schemas.addresses import why_foreign
from swarmscope.schemas.errors import BadEventError, SwarmscopeError
from swarmscope.schemas.events import MAX_EVENT_BYTES, Event
from swarmscope.schemas.records import Rejected
from swarmscope.settings import Settings

Items = list[Event | Rejected]
_PROTOBUF = "application/x-protobuf"
_JSON_TYPES = ("application/json", "application/x-ndjson", "application/cloudevents+json")
_ANSWERS: dict[str, tuple[Any, str]] = {
    "traces": (ExportTraceServiceResponse, "rejectedSpans"),
    "logs": (ExportLogsServiceResponse, "rejectedLogRecords"),
    "metrics": (ExportMetricsServiceResponse, "rejectedDataPoints"),
}
_NO_CONTENT = (
    "some model calls have no text: unless their logs bring it, switch on content capture in the instrumentation, "
    "where it is off by default"
)
_METRICS = "metrics are accepted and thrown away: set OTEL_METRICS_EXPORTER=none, or send them elsewhere"
_GRPC = (
    "a client spoke gRPC or HTTP/2, and the gateway takes OTLP over HTTP/1.1 only: "
    "set OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf, or use the OTLP/HTTP exporter in the place of the gRPC one"
)
_NO_ROUTE = (
    "the routes are /v1/traces, /v1/logs, /v1/events, /v1/ask and /v1/hooks/PROGRAM: OTEL_EXPORTER_OTLP_ENDPOINT "
    "takes the gateway's address alone, while an exporter's own endpoint must end in /v1/traces or /v1/logs"
)

log = logging.getLogger(__name__)


def admit(request: Request, settings: Settings) -> None:
    """Every route but the health check starts with this."""
    offered, token = request.headers.get("authorization", "").partition(" ")[2], settings.gateway.token
    if reason := why_foreign(request.headers.get("host"), request.headers.get("origin"), local_only=not token):
        raise HTTPException(403, reason)
    if token and not hmac.compare_digest(offered.encode(), token.get_secret_value().encode()):
        raise HTTPException(401, "send the gateway's token as `Authorization: Bearer TOKEN`")


def _is_blind(event: Event) -> bool:
    return event.kind == "message" and event.text is None and not event.error


def _limit(signal: str) -> int:
    return MAX_EVENT_BYTES if signal == "events" else MAX_DOCUMENT_BYTES


def _otlp_answer(kind: str, signal: str, rejected: int = 0, message: str = "") -> Response:
    response, count = _ANSWERS[signal]
    answer = {"partialSuccess": {count: str(rejected), "errorMessage": message}} if message else {}
    if kind == _PROTOBUF:
        return Response(ParseDict(answer, response()).SerializeToString(), media_type=_PROTOBUF)
    return JSONResponse(answer)


def create_app(
    settings: Settings, deliver: Callable[[Items], Awaitable[None]], more: Sequence[Route] = ()
) -> Starlette:
    reader = EventReader(settings)
    told: set[object] = set()

    def tell_once(topic: object, message: str) -> None:
        """Exporters seldom show their users an answer's body, so advice goes to the log as well."""
        if topic not in told:
            told.add(topic)
            log.warning("%s", message)

    def read(signal: str, kind: str, body: bytes, origin: Origin) -> Items:
        if kind == "application/x-ndjson":
            lines = [(number, line) for number, line in enumerate(body.splitlines()) if line.strip()]
            places = ((line, Origin(origin.source, f"{origin.id}-{number}", origin.time)) for number, line in lines)
            return [item for line, place in places for item in reader.read(line, place)]
        value = decode_protobuf(body, signal) if kind == _PROTOBUF else decode_json(body, _limit(signal))
        if signal != "events":
            if not isinstance(value, dict) or (any(value.values()) and not is_otlp(value)):
                raise BadEventError(f"not OTLP {signal}")
            if not read_spans(value):
                return []
        return reader.read_value(value, origin)

    async def receive(request: Request) -> Response:
        signal, kind = request.path_params["signal"], content_type(request)
        admit(request, settings)
        if signal not in (*_ANSWERS, "events"):
            raise HTTPException(404)
        if kind not in _JSON_TYPES and (kind != _PROTOBUF or signal == "events"):
            raise HTTPException(415, f"the content type must be application/json, or for OTLP {_PROTOBUF}")
        if signal == "metrics":
            tell_once(signal, _METRICS)
            await read_body(request, _limit(signal))  # or its sender would find the connection closed
            return _otlp_answer(kind, signal)
        origin = Origin({"gateway": signal}, uuid.uuid4().hex, datetime.now(UTC))
        try:
            items = await asyncio.to_thread(read, signal, kind, await read_body(request, _limit(signal)), origin)
            await deliver(items)
        except BadEventError as error:
            raise HTTPException(400, str(error)) from None
        except SwarmscopeError as error:
            raise HTTPException(503, str(error), {"Retry-After": "5"}) from None
        reasons = [item.reason for item in items if isinstance(item, Rejected)]
        if signal == "events":
            counts = {"accepted": len(items) - len(reasons), "rejected": len(reasons), "reasons": reasons[:10]}
            return JSONResponse(counts, 400 if reasons and not counts["accepted"] else 200)
        blind = any(isinstance(item, Event) and _is_blind(item) for item in items)
        if blind:
            tell_once(_NO_CONTENT, _NO_CONTENT)
        return _otlp_answer(kind, signal, len(reasons), "; ".join([*reasons[:3], *[_NO_CONTENT] * blind]))

    async def failure(request: Request, error: Any) -> Response:
        detail = _NO_ROUTE if error.status_code == 404 else error.detail
        if request.method == "PRI":  # how an HTTP/2 connection opens
            tell_once(_GRPC, _GRPC)
        elif request.method == "POST" and error.status_code in (401, 403, 404, 413, 415):
            tell_once(error.status_code, f"A request was refused with HTTP {error.status_code}: {detail}")
        if content_type(request) == _PROTOBUF:
            # The protocol asks for google.rpc.Status. A span's Status has its message in the same field.
            return Response(Status(message=detail).SerializeToString(), error.status_code, error.headers, _PROTOBUF)
        return JSONResponse({"message": detail}, error.status_code, error.headers)

    async def health(_: Request) -> Response:
        return Response()

    routes = [*more, Route("/v1/{signal}", receive, methods=["POST"]), Route("/healthz", health)]
    return Starlette(routes=routes, exception_handlers={HTTPException: failure})
