"""The coding agent pi: a session from ~/.pi/agent/sessions."""

from collections.abc import Iterator

from swarmscope.ingest.dialects.conversation import (
    Conversation,
    ToolUse,
    answered,
    interrupted,
    said,
    typed,
    unread_parts,
)
from swarmscope.ingest.dialects.dialect import (
    Dialect,
    Found,
    Json,
    Log,
    Skipped,
    as_object,
    has_a_type,
    objects,
    type_of,
)
from swarmscope.ingest.dialects.sessions import ASSISTANT, swarm_of
from swarmscope.schemas.events import text_of
from swarmscope.schemas.stops import CANCELLED

_ABORTED = ("Command aborted", "Operation aborted", "Skipped due to queued user message.")


def _matches(record: Json) -> bool:
    return type_of(record) == "session" and record.keys() >= {"id", "cwd"} and "agent" not in record


def _read(line: Json, log: Log) -> Iterator[Found]:
    conversation, message = log.state(Conversation), as_object(line.get("message"))
    if _matches(line):
        conversation.session, conversation.swarm = line["id"], swarm_of(line["cwd"])
        return
    role, content = message.get("role") if type_of(line) == "message" else None, message.get("content")
    fields = conversation.place(line.get("id"), ASSISTANT, line.get("timestamp"))
    if role == "user":
        yield from unread_parts(content)
        yield typed(log, fields, content)
    elif role == "assistant":
        yield from _answer(message, fields, log)
    elif role == "toolResult":
        error = message.get("isError")
        error = CANCELLED if error and str(text_of(content)).endswith(_ABORTED) else error
        yield from answered(log, fields | {"error": error}, message.get("toolCallId"), content)
    else:
        yield Skipped(f"`{type_of({'type': role} if role else line)}` lines")


def _answer(message: Json, fields: Json, log: Log) -> Iterator[Found]:
    parts, ending = objects(message.get("content")), message.get("stopReason")
    calls = [ToolUse(p.get("id"), p.get("name"), p.get("arguments")) for p in parts if type_of(p) == "toolCall"]
    rest = [part for part in parts if type_of(part) != "toolCall"]
    error = (message.get("errorMessage") or True) if ending == "error" else None
    yield from unread_parts(rest)
    # The calls of an answer that broke off never ran.
    calls = [] if error or ending == "aborted" else calls
    if (text := text_of(rest)) or calls or error:
        yield from said(log, fields | {"usage": message.get("usage"), "error": error}, text, calls)
    if ending == "aborted":
        yield from interrupted(log, fields)


DIALECT = Dialect("pi", _matches, _read, continues=has_a_type)
