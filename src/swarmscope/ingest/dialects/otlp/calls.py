"""Gives one call one id, though the model's span, the tool's and the next prompt each report it.

A reader that has forgotten a call, or never saw it, lets each report keep its own id. The engine then tells second
reports by their content.
"""

from collections import deque
from dataclasses import dataclass, field
from typing import Any

from swarmscope.ingest.dialects.otlp import langchain
from swarmscope.ingest.dialects.otlp.conventions import adk
from swarmscope.ingest.dialects.otlp.memory import Memory
from swarmscope.ingest.dialects.otlp.parts import ToolCall, ToolResult
from swarmscope.ingest.dialects.otlp.spans import Json
from swarmscope.ingest.dialects.otlp.traced import Traced
from swarmscope.ingest.dialects.otlp.values import parsed
from swarmscope.schemas.records import stable_id

_CALLS_KEPT = 64
_MCP_FIELDS = {"content", "isError", "structuredContent", "_meta", "meta"}


@dataclass(slots=True)
class TracedCall:
    """The model's id, the tool and the arguments are hashes."""

    model_id: str | None
    tool: str
    arguments: str
    place: Json  # the action's id, run and agent
    start: int
    end: int
    was_asked_for: bool  # a model's span reported it first
    reports: dict[str, str] = field(default_factory=dict)  # each reporter's own id for it
    result: tuple[str, str] | None = None  # its id and reporter


class Calls:
    """As one span sees them. `shared` holds the fields that all its events have."""

    def __init__(self, traced: Traced, shared: Json, memory: Memory):
        self._traced, self._shared, self._memory = traced, shared, memory
        # A run may span several traces, and a span may not know its run.
        self._scopes = (
            ("trace's calls", shared["swarm"], traced.span.trace),
            ("run's calls", shared["swarm"], shared["run"]),
        )

    def action(self, own_id: str, given: ToolCall) -> tuple[Json, TracedCall]:
        span, reporter = self._traced.span, self._traced.reporter
        place = {"id": own_id, "run": self._shared["run"], "agent": self._shared["agent"]}
        seen = TracedCall(*self._marks(given), place, span.start, span.end, self._traced.kind != "tool")
        known = [call for call in self._known() if call.tool == seen.tool]
        call = next((call for call in known if call.reports.get(reporter) == own_id), None)  # it was sent again
        call = call or self._same(seen, [call for call in known if self._may_be(call, seen)]) or self._remember(seen)
        call.reports.setdefault(reporter, own_id)
        return call.place | {"kind": "action", "tool": given.name, "arguments": given.arguments, "observed": True}, call

    def result(self, own_id: str, given: ToolResult, call: TracedCall | None, error: str | None = None) -> Json:
        output, failed = _unwrapped(given.output)
        event = {"id": own_id, "kind": "result", "tool": given.name, "text": error if output is None else output}
        event["error"] = error or failed or given.failed or None
        if call is None:
            return event
        # A batch of logs can end within the history, where an old result looks new.
        if self._traced.span.parent is not None:
            is_retry = self._traced.kind == "tool" and call.result and call.result[1] == self._traced.reporter
            call.result = call.result if call.result and not is_retry else (own_id, self._traced.reporter)
            own_id = call.result[0]
        return event | call.place | {"id": own_id, "reply_to": call.place["id"]}

    def retold_result(self, own_id: str, given: ToolResult, asked: ToolCall | None, before: int) -> Json:
        """A result among a model's messages. `asked` is its call among them, which was made by the time `before`."""
        if asked is None or (not given.call_id and given.name not in (None, asked.name)):
            asked = ToolCall(given.call_id, given.name, None)
        return self.result(own_id, given, self._answered(asked, before)) | {"tool": asked.name}

    def _answered(self, asked: ToolCall, before: int) -> TracedCall | None:
        model_id, *content = self._marks(asked)

        def fits(call: TracedCall) -> bool:
            return call.model_id == model_id if call.model_id and model_id else [call.tool, call.arguments] == content

        calls = [call for call in self._known() if call.start <= before and fits(call)]
        waiting = (call for call in reversed(calls) if call.start == calls[0].start and not call.result)
        return next(waiting, calls[0] if calls else None)

    def _marks(self, call: ToolCall) -> tuple[str | None, str, str]:
        is_real = call.id and not (adk.wrote(self._traced.span) and adk.is_stand_in(call.id, call.name))
        arguments = sorted(call.arguments.items()) if isinstance(call.arguments, dict) else call.arguments
        # CrewAI's model calls `delegate_work`, and the tool's span has "Delegate work".
        tool = stable_id(str(call.name).lower().replace(" ", "_"))
        return stable_id(str(call.id)) if is_real else None, tool, stable_id(arguments or None)

    def _known(self) -> list[TracedCall]:
        """The latest first."""
        calls = {id(call): call for scope in self._scopes for call in tuple(self._memory.get(*scope) or ())}
        return sorted(calls.values(), key=lambda call: -call.start)

    def _remember(self, call: TracedCall) -> TracedCall:
        for scope in self._scopes:
            calls = self._memory.get(*scope) or deque(maxlen=_CALLS_KEPT)
            calls.append(call)
            self._memory.put(calls, *scope)
        return call

    def _may_be(self, call: TracedCall, seen: TracedCall) -> bool:
        """Ids alone do not tell: some models number their calls afresh in each answer."""
        if call.model_id and seen.model_id and call.model_id != seen.model_id:
            return False
        is_first_report = self._traced.reporter not in call.reports
        if self._traced.kind == "tool" and call.was_asked_for and call.start <= seen.end:
            # With the same id, it is tried again or resumed.
            return bool(call.model_id and seen.model_id) or (is_first_report and not call.result)
        return is_first_report and call.start <= seen.end and seen.start <= call.end

    def _same(self, seen: TracedCall, candidates: list[TracedCall]) -> TracedCall | None:
        """A tool's span may show other arguments than the model gave, as defaults are filled in."""

        def fit(call: TracedCall) -> tuple[bool, bool, bool]:
            is_run_now = self._traced.kind == "tool" and call.was_asked_for
            return bool(call.model_id and seen.model_id), call.arguments == seen.arguments, is_run_now

        return max((call for call in candidates if any(fit(call))), key=fit, default=None)


def _unwrapped(output: Any) -> tuple[Any, bool]:
    """A tool's own output, still structured, and whether its wrapping says that it failed."""
    output, failed = parsed(output), False
    if message := langchain.tool_message(output):
        output, failed = parsed(message.get("content")), message.get("status") == "error"
    if isinstance(output, dict) and isinstance(output.get("content"), list) and set(output) <= _MCP_FIELDS:
        return output["content"] or output.get("structuredContent") or "", failed or bool(output.get("isError"))
    return output, failed
