"""Run hooks for the OpenAI Agents SDK."""

import uuid
from typing import Any

from agents import RunHooks

from swarmscope.schemas.records import stable_id
from swarmscope.sdk.swarm import Publisher


class SwarmscopeHooks(RunHooks[Any]):
    """One instance is one run: make a new one for each conversation."""

    def __init__(self, swarm: Publisher, *, run: str | None = None):
        self._swarm = swarm
        self._run = run or uuid.uuid4().hex

    async def on_llm_start(self, context: Any, agent: Any, system_prompt: str | None, input_items: list[Any]) -> None:
        if input_items and input_items[-1].get("role") == "user":
            text = input_items[-1].get("content")
            self._swarm.user(text, run=self._run, id=stable_id(self._run, len(input_items), str(text)))

    async def on_llm_end(self, context: Any, agent: Any, response: Any) -> None:
        for item in response.output:
            if item.type == "message":
                texts = (getattr(part, "text", None) or getattr(part, "refusal", "") for part in item.content)
                self._swarm.message(agent.name, "\n".join(texts), run=self._run)
            elif item.type.endswith("_call"):
                arguments = getattr(item, "arguments", None) or getattr(item, "action", None)
                self._swarm.action(agent.name, getattr(item, "name", item.type), arguments, run=self._run)

    async def on_tool_end(self, context: Any, agent: Any, tool: Any, result: object) -> None:
        self._swarm.result(agent.name, tool.name, result, run=self._run)
