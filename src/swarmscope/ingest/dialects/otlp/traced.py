"""A span among its ancestors, and what the conventions make of it."""

from bisect import bisect_right, insort
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

from swarmscope.ingest.dialects.otlp import langchain
from swarmscope.ingest.dialects.otlp.convention import Convention, Reading
from swarmscope.ingest.dialects.otlp.conventions import CONVENTIONS, adk, langfuse
from swarmscope.ingest.dialects.otlp.conventions.openllmetry import unwrapped
from swarmscope.ingest.dialects.otlp.spans import Json, Span
from swarmscope.ingest.dialects.otlp.values import parsed, unquoted
from swarmscope.schemas.records import stable_id

_SWARM = ("swarmscope.swarm", "service.namespace", "service.name")
_RELEASE = ("swarmscope.release", "langfuse.release", "service.version", "vcs.ref.head.revision")
# Their `service.version` is their maker's, and says nothing of the user's prompts or code.
_CODING_PROGRAMS = ("claude-code", "codex", "gemini-cli", "github-copilot", "copilot", "opencode", "qwen-code")
_PYDANTIC_ROOT = "pydantic_ai.root_conversation_id"
_MAX_ANCESTORS = 64
_UNNAMED_GRAPH = "LangGraph"
_TRACEBACK = "Traceback (most recent call last)"


class Traced:
    """It knows only the relatives that came in its own batch."""

    def __init__(self, span: Span):
        self.span = span
        self.parent: Traced | None = None
        self.model_calls = 0  # among its children
        self.answered = span.end

    def read(self, reading: Callable[[Convention], Reading | None]) -> Any:
        values = (read(self.span) for convention in CONVENTIONS if (read := reading(convention)))
        return next((value for value in values if value is not None), None)

    def event_id(self, number: int) -> str:
        return stable_id(self.span.trace, self.span.id, self.span.scope, number)

    @cached_property
    def lineage(self) -> list["Traced"]:
        """Itself, and then outwards."""
        lineage = [self]
        while len(lineage) < _MAX_ANCESTORS and (parent := lineage[-1].parent):
            lineage.append(parent)
        return lineage

    @cached_property
    def kind(self) -> str:
        return str(self.read(lambda convention: convention.kind) or "other")

    @cached_property
    def metadata(self) -> Json:
        return self.read(lambda convention: convention.metadata) or {}

    @cached_property
    def input(self) -> Any:
        return parsed(unwrapped(unquoted(self.read(lambda convention: convention.input))))

    @cached_property
    def output(self) -> Any:
        return parsed(unwrapped(unquoted(self.read(lambda convention: convention.output))))

    @cached_property
    def swarm(self) -> Any:
        return _first(traced.span.first(name) for name in _SWARM for traced in self.lineage)

    @cached_property
    def run(self) -> Any:
        # An agent that is used as a tool may be given a conversation of its own.
        is_inner = self.is_within_tool or any(adk.wrote(traced.span) for traced in self.lineage)
        lineage = self.lineage[::-1] if is_inner else self.lineage
        return (
            _first(traced.span.first("swarmscope.run") for traced in self.lineage)
            or _first(traced.span.first(_PYDANTIC_ROOT) for traced in lineage)
            or _first(traced._own_run for traced in lineage)
            or _first(traced.metadata.get("thread_id") for traced in lineage)
        )

    @cached_property
    def release(self) -> Any:
        names = _RELEASE[:1] if str(self.span.first("service.name")).startswith(_CODING_PROGRAMS) else _RELEASE
        return _first(traced.span.first(name) for name in names for traced in self.lineage)

    @cached_property
    def is_within_tool(self) -> bool:
        is_delegate = self.span.first(_PYDANTIC_ROOT) not in (None, self._own_run)
        is_told = is_delegate or langchain.is_within_tool(self.metadata)
        return is_told or any(ancestor.kind == "tool" for ancestor in self.lineage[1:])

    @cached_property
    def agent(self) -> Any:
        for traced in self.lineage:
            if name := traced._own_agent:
                return name
        # A ready-made agent that is not part of another graph has its name on the span around its nodes.
        graph = next((traced for traced in self.lineage if not langchain.nodes(traced.metadata)), None)
        if (
            graph
            and graph is not self
            and graph.span.name not in ("", _UNNAMED_GRAPH)
            and graph.kind in ("other", "agent")
        ):
            return graph.span.name
        return "agent" if "agent" in langchain.nodes(self.metadata) else None

    @cached_property
    def reporter(self) -> str:
        depth = sum(ancestor.kind == self.kind for ancestor in self.lineage[1:])
        # An exporter may file ADK's span and the model client's under one library's name.
        own = " adk" if adk.wrote(self.span) and self.kind == "model" else ""
        return f"{self.span.scope[:200]}{own} {self.kind} {depth}"

    @cached_property
    def is_paused(self) -> bool:
        """It ended by an exception that is no failure."""
        raised = str(self._exception.get("exception.type") or self.span.first("error.type"))
        return raised.endswith(langchain.CONTROL_FLOW) or langfuse.is_paused(self.span)

    @cached_property
    def error(self) -> str | None:
        told = self.read(lambda convention: convention.failure)
        if (self.span.failure is None and told is None) or self.is_paused:
            return None
        cause = self._exception.get("exception.message") or self.span.failure or told or "Error"
        return str(cause).partition(_TRACEBACK)[0] or "Error"

    @cached_property
    def _exception(self) -> Json:
        return next((fields for name, fields in reversed(self.span.events) if name == "exception"), {})

    @cached_property
    def _own_run(self) -> Any:
        return self.read(lambda convention: convention.run)

    @cached_property
    def _own_agent(self) -> Any:
        named = self.span.first("swarmscope.agent") or self.read(lambda convention: convention.agent)
        return named if named not in (None, _UNNAMED_GRAPH) else langchain.agent_name(self.metadata)


def in_order(spans: list[Span]) -> list[Traced]:
    """By when each had its say."""
    batch = [Traced(span) for span in spans]
    by_id = {(traced.span.trace, traced.span.id): traced for traced in batch if traced.span.parent is not None}
    tools: dict[str, list[int]] = {}
    for traced in batch:
        if parent := by_id.get((traced.span.trace, traced.span.parent or "")):
            traced.parent = parent
            parent.model_calls += traced.kind == "model"
        if traced.kind == "tool":
            insort(tools.setdefault(traced.span.trace, []), traced.span.start)
    for traced in batch:
        # ADK keeps a model's span open while the tools that it asked for run.
        if traced.kind == "model" and adk.wrote(traced.span):
            starts = tools.get(traced.span.trace, [])
            later = bisect_right(starts, traced.span.start)
            traced.answered = min([traced.span.end, *starts[later : later + 1]])
    return sorted(batch, key=lambda traced: traced.answered)


def _first(values: Iterator[Any]) -> Any:
    return next((value for value in values if value not in (None, "")), None)
