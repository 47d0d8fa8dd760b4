"""Turns the spans of model calls and tool calls into events. Other spans only lend their names."""

import logging
from collections import Counter
from collections.abc import Iterator

from swarmscope.ingest.dialects.dialect import Skipped
from swarmscope.ingest.dialects.otlp.conventions import crewai
from swarmscope.ingest.dialects.otlp.exchange import MESSAGES_LOST, Exchange, exchange_of
from swarmscope.ingest.dialects.otlp.ids import content_id
from swarmscope.ingest.dialects.otlp.memory import Memory
from swarmscope.ingest.dialects.otlp.model_spans import model_events
from swarmscope.ingest.dialects.otlp.spans import Json, Span, read_spans
from swarmscope.ingest.dialects.otlp.tool_spans import tool_events
from swarmscope.ingest.dialects.otlp.traced import Traced, in_order
from swarmscope.schemas.errors import BadEventError

_CLAUDE_CODE = "com.anthropic.claude_code"
_USE_THE_TRANSCRIPTS = (
    "Claude Code's own telemetry is not read; follow its transcripts, with `swarmscope watch ~/.claude/projects`"
)

log = logging.getLogger(__name__)


def otlp_events(document: Json, memory: Memory | None = None) -> Iterator[Json | BadEventError | Skipped]:
    """A reader passes one `memory` with all its batches."""
    return span_events(read_spans(document), memory)


def span_events(spans: list[Span], memory: Memory | None = None) -> Iterator[Json | BadEventError | Skipped]:
    usable = [span for span in spans if not span.scope.startswith(_CLAUDE_CODE)]
    if len(usable) < len(spans):
        yield BadEventError(_USE_THE_TRANSCRIPTS)
    memory, batch = memory or Memory(), in_order(usable)
    for traced in batch:
        if traced.kind == "model" and traced.run:
            memory.put(traced.run, "run", traced.span.trace, traced.agent)
    found: dict[object, Json | BadEventError] = {}
    skipped: Counter[str] = Counter()
    for traced in batch:
        try:
            for item in list(_span_events(traced, memory)):
                if isinstance(item, Skipped):
                    skipped[item.what] += item.count
                elif isinstance(first := found.setdefault((str(item["swarm"]), item["id"]), item), dict):
                    first["usage"] = first.get("usage") or item.get("usage")  # only the second report may have it
        except BadEventError as error:
            found[traced] = BadEventError(f"span {traced.span.id[:32]}: {error}")
    if MESSAGES_LOST.what in skipped and not memory.get("warned"):
        memory.put(True, "warned")  # a gateway or a worker never comes to print what it skipped
        log.warning("There are %s", MESSAGES_LOST.what)
    yield from found.values()
    yield from (Skipped(what, count) for what, count in skipped.items())


def _span_events(traced: Traced, memory: Memory) -> Iterator[Json | Skipped]:
    exchange = exchange_of(traced) if traced.kind in ("model", "agent") else Exchange([], [])
    if traced.kind not in ("model", "tool") and not exchange.answer:
        yield Skipped("spans and log records that are neither model nor tool calls")
        return
    shared = {
        "swarm": traced.swarm,
        "run": _run(traced, exchange, memory),
        "release": traced.release,
        "agent": _agent(traced, exchange),
        "time": traced.answered or None,
        "reporter": traced.reporter,
    }
    if traced.kind == "tool":
        own = tool_events(traced, shared, memory)
    else:
        own = model_events(traced, exchange, shared, memory)
    yield from (item if isinstance(item, Skipped) else shared | item for item in own)


def _agent(traced: Traced, exchange: Exchange) -> object:
    chosen = any(ancestor.span.first("swarmscope.agent") for ancestor in traced.lineage)
    role = None if chosen else crewai.role_in(exchange.request)
    return role or traced.agent or next((message.name for message in exchange.answer), None) or "assistant"


def _run(traced: Traced, exchange: Exchange, memory: Memory) -> object:
    root = traced.lineage[-1]
    if traced.run or root.span.parent:  # or the span that names the run may be yet to come
        return traced.run or memory.get("run", traced.span.trace, traced.agent) or traced.span.trace
    if root.span.parent is None or root.kind != "model":
        return traced.span.trace
    # A call outside any other span is a trace of its own. The calls of one chat share how their history opens.
    history = (message for message in exchange.request + exchange.answer if message.role != "system")
    opening = [(message.text or None, [call.id for call in message.calls]) for message in history][:2]
    return content_id(opening) if len(opening) == 2 and opening[0][0] else traced.span.trace
