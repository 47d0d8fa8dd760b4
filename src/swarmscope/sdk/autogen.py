"""Watches a team or an agent of AutoGen AgentChat."""

import uuid
from collections.abc import AsyncGenerator, AsyncIterable
from typing import TypeVar

from autogen_agentchat import messages
from autogen_agentchat.base import TaskResult

from swarmscope.sdk.swarm import Publisher

T = TypeVar("T")


async def watch(swarm: Publisher, stream: AsyncIterable[T], *, run: str | None = None) -> AsyncGenerator[T, None]:
    """Passes on all that `run_stream` yields. Give the same `run` to several streams to keep them in one run."""
    name, people, opening = run or uuid.uuid4().hex, {"user"}, run is None
    async for item in stream:
        if isinstance(item, messages.UserInputRequestedEvent):
            people.add(item.source)
        elif isinstance(item, messages.ToolCallRequestEvent):
            for call in item.content:
                swarm.action(item.source, call.name, call.arguments, run=name)
        elif isinstance(item, messages.ToolCallExecutionEvent):
            for result in item.content:
                swarm.result(item.source, result.name, result.content, run=name)
        # A summary of tool calls only repeats their results.
        elif isinstance(item, messages.BaseChatMessage) and not isinstance(item, messages.ToolCallSummaryMessage):
            kind = "message" if item.source not in people else "goal" if opening else "user"
            to = item.target if isinstance(item, messages.HandoffMessage) else None
            swarm.emit(kind, item.source, text=item.to_text(), to=to, run=name, confirmed=kind == "goal")
            opening = False
        elif isinstance(item, TaskResult) and run is None:
            swarm.end(name)
        yield item
