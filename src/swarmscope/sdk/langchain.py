"""A callback handler for LangChain and LangGraph."""

from typing import Any
from uuid import UUID

from langchain_core.callbacks import BaseCallbackHandler

from swarmscope.schemas.records import stable_id
from swarmscope.sdk.swarm import Publisher

_MAX_OPEN = 10_000
_LIBRARY_NODES = ("agent", "model", "tools")  # of the prebuilt agents


class SwarmscopeHandler(BaseCallbackHandler):
    """The agent is the named agent or graph node. The run is `run`, else the thread, else the outermost invocation."""

    run_inline = True  # publishing never blocks, and this keeps the order

    def __init__(self, swarm: Publisher, *, agent: str = "assistant", run: str | None = None):
        self._swarm = swarm
        self._agent = agent
        self._run = run
        self._open: dict[UUID, dict[str, Any]] = {}
        self._callers: dict[str, str] = {}

    def _start(self, run_id: UUID, parent_run_id: UUID | None = None, metadata: Any = None, **_: Any) -> dict[str, Any]:
        metadata, parent = metadata or {}, self._open.get(parent_run_id or run_id, {})
        node = metadata.get("langgraph_node")
        if node in _LIBRARY_NODES:
            node = parent.get("agent")
        place = {
            "agent": metadata.get("swarmscope_agent") or metadata.get("lc_agent_name") or node or self._agent,
            "run": self._run or metadata.get("thread_id") or parent.get("run") or str(run_id),
        }
        _remember(self._open, run_id, place)
        return place

    def on_chain_start(self, serialized: Any, inputs: Any, **context: Any) -> None:
        self._start(**context)

    def on_chain_end(self, outputs: Any, *, run_id: UUID, **_: Any) -> None:
        if self._open.pop(run_id, {}).get("run") == str(run_id):
            self._swarm.end(str(run_id))

    def on_chain_error(self, error: BaseException, *, run_id: UUID, **_: Any) -> None:
        self._open.pop(run_id, None)  # the run stays open, and so does an incident that explains the error

    on_llm_error = on_chain_error

    def on_llm_start(self, serialized: Any, prompts: Any, **context: Any) -> None:
        self._start(**context)

    def on_chat_model_start(self, serialized: Any, messages: Any, **context: Any) -> None:
        run = self._start(**context)["run"]
        history = [message for message in messages[0] if message.type != "system"]
        if history and history[-1].type == "human":
            # Several agents may be given the same turn. Its place in the history makes it count once.
            turn = history[-1]
            key = stable_id(str(run), len(history), str(turn.content))
            self._swarm.user(turn.content, agent=turn.name or "user", run=run, id=key)

    def on_llm_end(self, response: Any, *, run_id: UUID, **_: Any) -> None:
        place = self._open.pop(run_id, {"agent": self._agent, "run": self._run})
        for generation in (choices[0] for choices in response.generations if choices):
            calls = getattr(getattr(generation, "message", None), "tool_calls", [])
            if generation.text or not calls:
                self._swarm.message(text=generation.text, **place)
            for call in calls:
                _remember(self._callers, call["id"], place["agent"])
                self._swarm.action(tool=call["name"], arguments=call["args"], **place)

    def on_tool_start(self, serialized: Any, input_str: str, **context: Any) -> None:
        place, tool = self._start(**context), (serialized or {}).get("name") or context.get("name") or "tool"
        if caller := self._callers.pop(str(context.get("tool_call_id")), None):
            place["agent"] = caller
        else:
            self._swarm.action(tool=tool, arguments=context.get("inputs") or input_str, **place)
        place["tool"] = tool

    def on_tool_end(self, output: Any, *, run_id: UUID, **_: Any) -> None:
        if place := self._open.pop(run_id, None):
            self._swarm.result(output=getattr(output, "content", output), **place)

    def on_tool_error(self, error: BaseException, *, run_id: UUID, **_: Any) -> None:
        self.on_tool_end(f"Error: {error}", run_id=run_id)


def _remember(entries: dict[Any, Any], key: object, value: object) -> None:
    entries[key] = value
    if len(entries) > _MAX_OPEN:
        entries.pop(next(iter(entries)), None)
