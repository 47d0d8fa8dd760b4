"""Brings the lines of a Claude Code transcript into one shape, and into the order in which things happened."""

from collections import deque
from collections.abc import Container, Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

from swarmscope.ingest.dialects.dialect import Json, Log, as_object, objects, type_of

_LINES_WAITED, _TIME_WAITED = 64, timedelta(seconds=10)
_QUEUED = 64


class Queue:
    """What was typed while the agent worked. It is a turn once the agent gets it, which `remove` tells.

    Newer versions then write it again as an attachment. After `dequeue` it comes as an ordinary turn, and `popAll`
    takes it back.
    """

    def __init__(self) -> None:
        self._waiting: deque[Any] = deque(maxlen=_QUEUED)
        self.turns = 0
        self._given: deque[Any] = deque(maxlen=_QUEUED)

    def operate(self, operation: object, content: Any) -> Any:
        if operation == "enqueue":
            self._waiting.append(content)
        elif operation == "popAll":
            self._waiting.clear()
        elif self._waiting:
            # A person's words go before the program's notices.
            taken = content if content and content in self._waiting else min(self._waiting, key=_is_no_prompt)
            self._waiting.remove(taken)
            if operation == "remove" and not _is_no_prompt(taken):
                self._given.append(taken)
                self.turns += 1
                return taken
        return None

    def is_new(self, prompt: Any) -> bool:
        if prompt not in self._given:
            return True
        self._given.remove(prompt)
        return False


def _is_no_prompt(content: Any) -> bool:
    return not isinstance(content, str) or content.startswith(("<", "/"))


def unwrapped(line: Json, log: Log) -> Json:
    """A sub-agent's line within a report of progress, or what came in while the agent worked."""
    progress, attachment = as_object(line.get("data")), as_object(line.get("attachment"))
    if progress.get("type") == "agent_progress" and (inner := as_object(progress.get("message"))):
        sub_agent = {"agent_id": progress.get("agentId"), "is_sidechain": True}
        return line | log.rename(inner) | sub_agent | {"parent_tool_use_id": line.get("parent_tool_use_id")}
    queue = log.state(Queue)
    if line["type"] == "queue-operation" and (prompt := queue.operate(line.get("operation"), line.get("content"))):
        own_id = f"queued-{queue.turns}-{line.get('timestamp')}"
        return line | {"type": "user", "message": {"content": prompt}, "uuid": own_id}
    if attachment.get("type") == "queued_command" and queue.is_new(attachment.get("prompt")):
        is_meta = attachment.get("isMeta") or attachment.get("commandMode", "prompt") != "prompt"
        turn = {"type": "user", "message": {"content": attachment.get("prompt")}}
        return line | turn | {"is_meta": is_meta, "origin": attachment.get("origin")}
    return line


def blocks_of(line: Json, kind: str) -> list[Json]:
    return [block for block in objects(as_object(line.get("message")).get("content")) if type_of(block) == kind]


class Order:
    """A quick tool's result may be written before its call. It waits for that, and so do the lines after it."""

    def __init__(self) -> None:
        self.lines: list[Json] = []

    def ready(self, known_calls: Container[str], is_over: bool) -> Iterator[Json]:
        while self.lines:
            answered = (str(block.get("tool_use_id")) for block in blocks_of(self.lines[0], "tool_result"))
            wanted = {call for call in answered if call not in known_calls}
            place = self._place_of(wanted) if wanted else 0
            if place is None and not is_over and self._may_yet_come():
                return
            yield self.lines.pop(place or 0)

    def _may_yet_come(self) -> bool:
        """The call may also be lost, as when the log was cut."""
        with suppress(ValueError, TypeError):
            first, last = (datetime.fromisoformat(str(self.lines[end].get("timestamp"))) for end in (0, -1))
            if last - first > _TIME_WAITED:
                return False
        return len(self.lines) < _LINES_WAITED

    def _place_of(self, calls: set[str]) -> int | None:
        for place, line in enumerate(self.lines):
            if any(str(block.get("id")) in calls for block in blocks_of(line, "tool_use")):
                return place
        return None
