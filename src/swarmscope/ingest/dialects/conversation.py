"""What the dialects of conversations share: turns become events, and results find their calls."""

from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from swarmscope.ingest.dialects import sessions
from swarmscope.ingest.dialects.dialect import Found, Json, Log, Skipped, remember, type_of
from swarmscope.schemas.events import is_content_parts, text_of
from swarmscope.schemas.stops import INTERRUPTED
from swarmscope.schemas.usage import Usage

ASSISTANT = sessions.ASSISTANT
REASONING = Skipped("reasoning steps")
PROGRAM_NOTES = Skipped("notes that the program wrote into the conversation")
COPIES = Skipped("copies of messages")
_CALLS_AT_ONCE = 128
_REASONING_PARTS = {"thinking", "redacted_thinking", "reasoning"}


class ToolUse(NamedTuple):
    id: Any  # the source's own, which a result names
    tool: Any
    arguments: Any


class Conversation:
    """Remembers who made each tool call, because a result does not say."""

    def __init__(self) -> None:
        self.speaker: Any = ASSISTANT
        self.calls: dict[str, Json] = {}
        self.latest: deque[str] = deque(maxlen=_CALLS_AT_ONCE)  # the calls of the last turn
        self.unspent: Json | None = None  # the usage of steps that gave no event
        self.session: Any = None  # of a coding agent, whose calls are named as its hooks name them
        self.made: dict[str, Any] = {}  # the turn that first made each call, answered or not
        self.swarm: str | None = None
        self.is_interrupted = False

    def place(self, own_id: Any, agent: str, time: Any) -> Json:
        """The fields that all the events of one line in a coding agent's log share."""
        # A session that is resumed or forked copies lines, with their ids.
        event_id = f"{self.session}.{own_id}" if self.session and own_id else own_id
        return {"id": event_id, "swarm": self.swarm, "run": self.session, "agent": agent, "time": time}


def said(log: Log, fields: Json, text: Any, calls: Sequence[ToolUse] = ()) -> Iterator[Json]:
    """An agent's turn. Its `usage` goes on the first event only, as it must count once."""
    conversation = log.state(Conversation)
    conversation.speaker, conversation.is_interrupted = fields["agent"], False
    usage, conversation.unspent = added(conversation.unspent, fields.get("usage")), None
    if text or not calls:
        yield spoken(log, fields | {"kind": "message", "text": text, "usage": usage})
        usage = None
    conversation.latest.clear()
    for number, call in enumerate(calls):
        event_id = log.next_id if fields.get("id") is None else f"{fields['id']}.call-{number}"
        conversation.latest.append(key := str(event_id if call.id is None else call.id))
        # Some models number their calls anew in each turn.
        if call.id is not None and conversation.made.get(key, event_id) == event_id:
            remember(conversation.made, key, event_id)
            event_id = sessions.call_id(conversation.session, call.id) if conversation.session else event_id
        remember(conversation.calls, key, {"agent": fields["agent"], "tool": call.tool, "reply_to": event_id})
        action = {"id": event_id, "kind": "action", "tool": call.tool, "arguments": call.arguments, "usage": usage}
        yield {"observed": True} | fields | action | {"text": None, "error": None}
        usage = None


def answered(log: Log, fields: Json, call_id: Any, output: Any) -> Iterator[Found]:
    """A tool's result. One that names no call answers the oldest open call of the last turn."""
    conversation = log.state(Conversation)
    calls = conversation.calls
    fitting = (key for key in conversation.latest if key in calls and fields.get("tool") in (None, calls[key]["tool"]))
    key = next(fitting, None) if call_id is None else call_id
    call = calls.pop(str(key), {"agent": fields.get("agent") or conversation.speaker})
    if isinstance(output, list) and is_content_parts(output):
        yield from unread_parts(output)
    given = {name: value for name, value in fields.items() if value is not None}
    if conversation.session and "reply_to" in call:
        given["id"] = sessions.result_id(call["reply_to"])
    yield call | given | {"kind": "result", "agent": call["agent"], "text": output}


def spoken(log: Log, fields: Json) -> Json:
    """A message or a person's turn, which a coding agent's hook may report too."""
    return {"reporter": sessions.LOG} | fields if log.state(Conversation).session and fields.get("text") else fields


def typed(log: Log, fields: Json, text: Any) -> Json:
    return spoken(log, fields | {"kind": "user", "agent": sessions.PERSON, "text": text})


def interrupted(log: Log, fields: Json) -> Iterator[Json]:
    """A person pressed Esc. Programs note that more than once."""
    conversation = log.state(Conversation)
    if not conversation.is_interrupted:
        conversation.is_interrupted = True
        own_id = fields.get("id") and f"{fields['id']}.esc"
        yield typed(log, fields, None) | {"id": own_id, "error": INTERRUPTED}


def unread_parts(content: Any) -> Iterator[Skipped]:
    """The parts of a message that hold no text, such as images."""
    for part in content if isinstance(content, list) else [content]:
        if isinstance(part, dict) and ("type" in part or "text" in part) and text_of(part) is None:
            yield REASONING if type_of(part) in _REASONING_PARTS else Skipped(f"`{type_of(part)}` parts")


def amounts(usage: Any) -> Json:
    """Usage in any spelling, under our names."""
    return Usage.model_validate(usage).model_dump(exclude_none=True) if usage and isinstance(usage, dict) else {}


def added(first: Any, second: Any) -> Json | None:
    one, other = amounts(first), amounts(second)
    return {name: one.get(name, 0) + other.get(name, 0) for name in one | other} or None


def exit_error(code: Any) -> bool | str | None:
    """A command's exit code as the field `error`."""
    return None if code is None else str(code) != "0" and f"exit code {code}"
