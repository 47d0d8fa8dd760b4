"""mini-swe-agent's trajectories. A command stands in the answer's text, and its output in the user's turn."""

import re
from collections.abc import Iterator

from swarmscope.ingest.dialects import openai_chat, openai_responses
from swarmscope.ingest.dialects.conversation import (
    ASSISTANT,
    PROGRAM_NOTES,
    Conversation,
    ToolUse,
    answered,
    exit_error,
    said,
)
from swarmscope.ingest.dialects.dialect import Dialect, Found, Json, Log, Nested, as_object, objects
from swarmscope.schemas.events import text_of

_FENCES = (
    ("```mswea_bash_command", "\n```"),
    ("<mswea_bash_command>", "</mswea_bash_command>"),
    ("<bash_code>", "</bash_code>"),
    ("```bash", "\n```"),
)
_OWN_PROMPT = re.compile(r"mswea_bash_command|exactly ONE bash code block")
_RETURN_CODE = re.compile(r"<returncode>(-?\d{1,9})</returncode>")


class _Trajectory:
    has_task = False


def _text(message: Json) -> str:
    content = message.get("content", message.get("output"))
    parts = content if isinstance(content, list) else [content]
    return "\n".join(str(text_of(part) or "") for part in parts if isinstance(part, str) or "text" in as_object(part))


def _matches(record: Json) -> bool:
    if str(record.get("trajectory_format")).startswith("mini-swe-agent"):
        return True
    if not openai_chat.is_message(record):
        return False
    is_prompt = record["role"] == "system" and _OWN_PROMPT.search(_text(record)) is not None
    is_output = record["role"] == "user" and _RETURN_CODE.match(str(record.get("content"))) is not None
    return is_prompt or is_output or not as_object(record.get("extra")).keys().isdisjoint({"actions", "returncode"})


def _continues(record: Json) -> bool:
    return openai_chat.is_message(record) or openai_responses.is_item(record) or openai_responses.is_response(record)


def _read(message: Json, log: Log) -> Iterator[Found | Nested]:
    if "trajectory_format" in message:
        name = message.get("instance_id")
        run = f"{name}-{log.next_id}" if name else log.next_id
        yield Nested(objects(message.get("messages")), {"run": run}, dialect=DIALECT)
        return
    role, extra, trajectory = message.get("role"), as_object(message.get("extra")), log.state(_Trajectory)
    conversation, text = log.state(Conversation), _text(message)
    fields = {"time": extra.get("timestamp", message.get("timestamp"))}
    is_waiting = any(key in conversation.calls for key in conversation.latest)
    if role == "assistant":
        trajectory.has_task = True
        usage = as_object(as_object(extra.get("response")).get("usage")) | {"cost": extra.get("cost")}
        yield from _turn(message, fields | {"agent": ASSISTANT, "usage": usage}, log)
    elif extra.get("interrupt_type") == "UserInterruption" or extra.get("interrupt_type") == "UserNewTask":
        yield fields | {"kind": "user", "agent": "user", "text": text}
    elif (
        role == "tool" or "call_id" in message or (role in ("user", "exit") and is_waiting) or _RETURN_CODE.match(text)
    ):
        code = _RETURN_CODE.search(text[:1000])
        trajectory.has_task = True
        error = extra.get("exception_info") or exit_error(extra.get("returncode", code[1] if code else None))
        yield from answered(log, fields | {"error": error}, message.get("tool_call_id", message.get("call_id")), text)
    elif role == "exit" or (role == "user" and trajectory.has_task):
        yield PROGRAM_NOTES
    else:
        trajectory.has_task = role != "system"
        yield from openai_responses.read(message | fields, log)


def _turn(message: Json, fields: Json, log: Log) -> Iterator[Found]:
    if message.get("tool_calls"):
        yield from openai_chat.message_events(message | fields, log)
        return
    text = _text(message)
    for opening, closing in _FENCES:
        before, _, rest = text.partition(opening)
        command, is_closed, after = rest.partition(closing)
        # With more than one command, the program runs none.
        if is_closed and opening not in after:
            call = ToolUse(None, "bash", {"command": command.strip()})
            yield from said(log, fields, (before + after).strip(), [call])
            return
    yield from said(log, fields, text)


DIALECT = Dialect("mini-swe-agent", _matches, _read, _continues)
