"""Watches a team or an agent of AutoGen AgentChat."""

import uuid
from collections.abc import AsyncGenerator, AsyncIterable
from typing import Any, TypeVar

from autogen_agentchat import messages
from autogen_agentchat.base import Response, TaskResult

from swarmscope.sdk.hooks import Observer, usage_of
from swarmscope.sdk.publisher import Publisher
from swarmscope.sdk.sightings import streamed_run

T = TypeVar("T")


async def watch(swarm: Publisher, stream: AsyncIterable[T], *, run: str | None = None) -> AsyncGenerator[T, None]:
    """Passes on all that `run_stream` yields. Give the same `run` to several streams to keep them in one run."""
    name, items, sightings = run or uuid.uuid4().hex, aiter(stream), swarm.sightings
    reader = _Reader(swarm, name, opening=run is None)
    sightings.streams.append(name)
    try:
        while True:
            token = streamed_run.set(name)  # the tasks that the stream starts inherit it, and so do their tools
            try:
                item = await anext(items)
            except StopAsyncIteration:
                return
            finally:
                streamed_run.reset(token)
            reader.read(item.chat_message if isinstance(item, Response) else item)
            if isinstance(item, TaskResult) and run is None:
                swarm.end(name)
            yield item
    finally:
        sightings.streams.remove(name)
        reader.forget_calls()


class _Reader:
    def __init__(self, swarm: Publisher, run: str, opening: bool):
        self._swarm, self._see, self._run, self._opening = swarm, Observer(swarm), run, opening
        self._asked_for_input: set[str] = set()
        self._calls: list[Any] = []

    def forget_calls(self) -> None:
        for call in self._calls:
            self._swarm.sightings.remove(call)

    def read(self, item: Any) -> None:
        usage = usage_of(getattr(item, "models_usage", None))
        if isinstance(item, messages.UserInputRequestedEvent):
            self._asked_for_input.add(item.source)
        elif isinstance(item, messages.ToolCallRequestEvent):
            for call in item.content:
                self._calls.append(self._see.call(item.source, call.name, call.arguments, self._run, call.id, usage))
                usage = None
        elif isinstance(item, messages.ToolCallExecutionEvent):
            for result in item.content:
                self._result(item.source, result)
        # A summary of tool calls only repeats their results.
        elif isinstance(item, messages.BaseChatMessage) and not isinstance(item, messages.ToolCallSummaryMessage):
            self._message(item, usage)

    def _result(self, agent: str, result: Any) -> None:
        error = True if result.is_error else None
        if call := next((c for c in self._calls if (c.agent, c.key) == (agent, result.call_id)), None):
            self._calls.remove(call)
            self._see.result(call, result.content, error=error)
        else:
            self._swarm.result(agent, result.name, result.content, run=self._run, error=error)

    def _message(self, item: Any, usage: Any) -> None:
        text, opening, self._opening = item.to_text(), self._opening, False
        to = item.target if isinstance(item, messages.HandoffMessage) else None
        if item.source != "user" and item.source not in self._asked_for_input:
            self._see.message(item.source, text, to=to, run=self._run, usage=usage)
        elif self._calls and item.source not in self._asked_for_input:
            pass  # the task that an agent gives to another, which it calls as a tool. The call's arguments hold it.
        elif opening:
            self._swarm.goal(text, agent=item.source, to=to, run=self._run)
        elif item.source in self._asked_for_input:
            self._swarm.user(text, agent=item.source, to=to, run=self._run)
        else:
            self._see.turn(text, agent=item.source, to=to, run=self._run)
