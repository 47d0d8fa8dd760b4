"""A callback handler for LangChain and LangGraph."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import convert_to_messages
from langchain_core.runnables.config import var_child_runnable_config

from swarmscope.sdk.hooks import Observer, usage_of
from swarmscope.sdk.publisher import Publisher
from swarmscope.sdk.recent import Recent
from swarmscope.sdk.sightings import Sighting
from swarmscope.sdk.values import describe, is_pause

_LIBRARY_NODES = ("agent", "model", "tools")  # of the prebuilt agents


@dataclass
class _Invocation:
    """Only its input can be a person's turn. Every other human message in it was written by the graph."""

    id: UUID
    inputs: Any = None
    has_prompted: bool = False


@dataclass
class _Step:
    agent: str
    run: Any
    invocation: _Invocation
    call: Sighting | None = None


class SwarmscopeHandler(BaseCallbackHandler):
    """The agent is the named agent or graph node. The run is `run`, else the thread, else the outermost invocation."""

    run_inline = True  # publishing never blocks, and this keeps the order

    def __init__(self, swarm: Publisher, *, agent: str = "assistant", run: str | None = None):
        self._swarm, self._see = swarm, Observer(swarm)
        self._agent = agent
        self._run = run
        self._open: Recent[UUID, _Step] = Recent()

    def _start(self, run_id: UUID, parent_run_id: UUID | None = None, metadata: Any = None, **_: Any) -> _Step:
        metadata, parent = metadata or {}, self._open.get(parent_run_id or run_id)
        node = metadata.get("langgraph_node")
        if node in _LIBRARY_NODES:
            node = parent and parent.agent
        agent = metadata.get("swarmscope_agent") or metadata.get("lc_agent_name") or node or self._agent
        run = self._run or metadata.get("thread_id") or (parent and parent.run) or str(run_id)
        # What runs inside a tool is no person's doing, even if this handler did not see its parent.
        invocation = parent.invocation if parent else _Invocation(run_id, None, bool(self._swarm.sightings.current()))
        step = self._open[run_id] = _Step(agent, run, invocation)
        return step

    def on_chain_start(self, serialized: Any, inputs: Any, **context: Any) -> None:
        step = self._start(**context)
        if step.invocation.id != context["run_id"]:
            return
        step.invocation.inputs = inputs
        if hasattr(inputs, "resume") or inputs is None:  # a graph goes on where it paused
            step.invocation.has_prompted = True
            if isinstance(answer := getattr(inputs, "resume", None), str):
                self._swarm.user(answer, run=step.run)

    def on_chain_end(self, outputs: Any, *, run_id: UUID, **_: Any) -> None:
        if (step := self._open.pop(run_id, None)) and step.run == str(run_id):
            self._swarm.end(step.run)

    def on_chain_error(self, error: BaseException, *, run_id: UUID, **_: Any) -> None:
        self._open.pop(run_id, None)  # the run stays open, and so does an incident that explains the error

    def on_llm_start(self, serialized: Any, prompts: Any, **context: Any) -> None:
        self._start(**context)

    def on_chat_model_start(self, serialized: Any, messages: Any, **context: Any) -> None:
        step = self._start(**context)
        history = [message for message in messages[0] if message.type != "system"]
        prompt = history[-1] if history and history[-1].type == "human" else None
        if step.invocation.has_prompted or not (turn := _turn(step.invocation.inputs, prompt)):
            return
        step.invocation.has_prompted = True
        place = len(history) if prompt and prompt.content == turn.content else str(step.invocation.id)
        key = self._swarm.turn_id(step.run, place, turn.content)
        answers = [message.text for message in history if message.type == "ai"]
        self._see.turn(turn.content, step.agent, answers, agent=turn.name or "user", run=step.run, id=key)

    def on_llm_end(self, response: Any, *, run_id: UUID, **_: Any) -> None:
        step = self._open.pop(run_id, None) or _Step(self._agent, self._run, _Invocation(run_id))
        total = (response.llm_output or {}).get("token_usage")
        for generation in (choices[0] for choices in response.generations if choices):
            message = getattr(generation, "message", None)
            calls = getattr(message, "tool_calls", [])
            usage, total = usage_of(getattr(message, "usage_metadata", None) or total), None
            if generation.text or not calls:
                self._see.message(step.agent, generation.text, run=step.run, usage=usage)
                usage = None
            for call in calls:
                self._see.call(step.agent, call["name"], call["args"], step.run, call["id"], usage)
                usage = None

    def on_llm_error(self, error: BaseException, *, run_id: UUID, **_: Any) -> None:
        # Not an Exception: whoever read the stream has stopped, or the task was cancelled.
        if (step := self._open.pop(run_id, None)) and isinstance(error, Exception):
            self._swarm.message(step.agent, None, run=step.run, error=describe(error))

    def on_tool_start(self, serialized: Any, input_str: str, **context: Any) -> None:
        step, tool = self._start(**context), (serialized or {}).get("name") or context.get("name") or "tool"
        key, run_id = context.get("tool_call_id"), context["run_id"]
        arguments = input_str if context.get("inputs") is None else context["inputs"]
        waiting = [call for call in self._swarm.sightings.calls() if call.tool == tool and call.is_current is None]
        # A tool that is invoked with bare arguments is not told the call's id.
        same = [c for c in waiting if (c.key == key if key else c.run == step.run and c.arguments == arguments)]
        call = min(same, key=lambda call: call.run != step.run, default=None)
        step.call = call = call or self._see.call(step.agent, tool, arguments, step.run, key)
        step.agent, call.is_current = call.agent, lambda: _enclosing_run() == run_id

    def on_tool_end(self, output: Any, *, run_id: UUID, **_: Any) -> None:
        if (step := self._open.pop(run_id, None)) and step.call:
            self._see.result(step.call, output)

    def on_tool_error(self, error: BaseException, *, run_id: UUID, **_: Any) -> None:
        if not is_pause(error):
            self.on_tool_end(error, run_id=run_id)
        elif type(error).__name__ == "ParentCommand":
            self.on_tool_end(error.args[0], run_id=run_id)
        elif (step := self._open.pop(run_id, None)) and step.call:
            step.call.is_current, step.call.is_asked = None, False  # the same call starts again when the graph resumes


def _enclosing_run() -> UUID | None:
    return getattr((var_child_runnable_config.get() or {}).get("callbacks"), "parent_run_id", None)


def _turn(inputs: Any, prompt: Any) -> Any:
    """The person's message: the one that ends the input, or the input's text that a template has put in the prompt."""
    fields = inputs if isinstance(inputs, dict) else getattr(inputs, "__dict__", {})
    given = inputs if isinstance(inputs, list) else fields.get("messages")
    with suppress(ValueError, NotImplementedError, KeyError, TypeError):
        if given and (last := convert_to_messages(given[-1:] if isinstance(given, list) else [given])[0]):
            return last if last.type == "human" else None
    texts = [text for text in (inputs, *fields.values()) if isinstance(text, str) and text.strip()]
    if prompt is None or not texts:
        return prompt  # a bare model, or a chain that is streamed, shows no input
    used = max((text for text in texts if text in prompt.text), key=len, default=None)
    return used and prompt.model_copy(update={"content": used})
