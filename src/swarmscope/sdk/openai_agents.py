"""Run hooks for the OpenAI Agents SDK."""

import uuid
from typing import Any

from agents import RunHooks, get_current_span, get_current_trace

from swarmscope.sdk.hooks import Observer, usage_of
from swarmscope.sdk.publisher import Publisher
from swarmscope.sdk.sightings import Sighting

# Each kind of call has its own names for what goes in and what comes out.
_INPUTS = ("arguments", "input", "actions", "action", "operation", "code", "queries", "revised_prompt")
_OUTPUTS = ("output", "outputs", "results", "error")
_FAILED = "An error occurred while running the tool"  # what the SDK tells the model of an exception


class SwarmscopeHooks(RunHooks[Any]):
    """One instance is one run: make a new one for each conversation."""

    def __init__(self, swarm: Publisher, *, run: str | None = None):
        self._swarm, self._see = swarm, Observer(swarm)
        self._run = run or uuid.uuid4().hex

    async def on_llm_start(self, context: Any, agent: Any, system_prompt: str | None, input_items: list[Any]) -> None:
        # No hook tells of a call that a guardrail or a person stopped, but the model is told.
        for item in reversed(input_items):
            if str(item.get("type")).endswith("_output") and (call := self._open(agent, item.get("call_id"))):
                self._see.result(call, item.get("output"))
        if input_items and input_items[-1].get("role") == "user" and not self._is_inside_a_tool(agent):
            text = input_items[-1].get("content")
            answers = [_text(item.get("content")) for item in input_items if item.get("role") == "assistant"]
            key = self._swarm.turn_id(self._run, len(input_items), text)
            self._see.turn(text, agent.name, answers, run=self._run, id=key)

    async def on_llm_end(self, context: Any, agent: Any, response: Any) -> None:
        usage = usage_of(response.usage)
        for item in response.output:
            key = getattr(item, "call_id", None)
            if item.type == "message":
                texts = (getattr(part, "text", None) or getattr(part, "refusal", "") for part in item.content)
                self._see.message(agent.name, "\n".join(texts), run=self._run, usage=usage)
                usage = None
            elif item.type.endswith("_call"):
                name = getattr(item, "name", item.type)
                call, usage = self._see.call(agent.name, name, _first(item, _INPUTS), self._run, key, usage), None
                if key is None:  # the provider has run it already
                    self._finish(call, item)
            elif item.type.endswith("_output") and (answered := self._open(agent, key)):
                self._finish(answered, item)

    async def on_tool_start(self, context: Any, agent: Any, tool: Any) -> None:
        key = getattr(context, "tool_call_id", None)
        if call := self._open(agent, key):
            # The tool runs in another task than this hook, but in the same span.
            span, call.scope = get_current_span(), get_current_trace()
            call.is_current = lambda: span is not None and get_current_span() is span

    async def on_tool_end(self, context: Any, agent: Any, tool: Any, result: object) -> None:
        failed = getattr(get_current_span(), "error", None) or (isinstance(result, str) and result.startswith(_FAILED))
        built_in = (c for c in self._see.open_calls(self._run) if tool.name.startswith(c.tool.removesuffix("_call")))
        key, error = getattr(context, "tool_call_id", None), True if failed else None
        if call := self._open(agent, key) or (None if key else next(built_in, None)):
            self._see.result(call, result, error=error)
        else:
            self._swarm.result(agent.name, tool.name, result, run=self._run, error=error)

    async def on_handoff(self, context: Any, from_agent: Any, to_agent: Any) -> None:
        for call in self._see.open_calls(self._run):
            if call.agent == from_agent.name:
                self._see.result(call, f"handed off to {to_agent.name}")

    def _open(self, agent: Any, key: str | None) -> Sighting | None:
        calls = (call for call in self._see.open_calls(self._run) if key and call.key == key)
        return min(calls, key=lambda call: call.agent != agent.name, default=None)

    def _finish(self, call: Sighting, item: Any) -> None:
        failed = getattr(item, "error", None) or getattr(item, "status", None) == "failed"
        self._see.result(call, _first(item, _OUTPUTS), error=True if failed else None)

    def _is_inside_a_tool(self, agent: Any) -> bool:
        """A run that a tool starts shares its trace, and its input is the calling agent's words."""
        trace = get_current_trace()
        calls = self._swarm.sightings.calls()
        return trace is not None and any(call.scope is trace and call.agent != agent.name for call in calls)


def _text(content: Any) -> str:
    return content if isinstance(content, str) else "\n".join(part.get("text", "") for part in content or ())


def _first(item: Any, names: tuple[str, ...]) -> Any:
    return next((value for name in names if (value := getattr(item, name, None)) is not None), None)
