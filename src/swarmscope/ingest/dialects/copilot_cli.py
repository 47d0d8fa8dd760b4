"""GitHub Copilot CLI: a session's events.jsonl, from ~/.copilot/session-state."""

from collections.abc import Iterator

from swarmscope.ingest.dialects.conversation import (
    PROGRAM_NOTES,
    REASONING,
    Conversation,
    ToolUse,
    answered,
    interrupted,
    said,
    typed,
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
    remember,
    type_of,
)
from swarmscope.ingest.dialects.sessions import ASSISTANT, agent_of, swarm_of
from swarmscope.schemas.stops import REFUSED

_OPENING_LINES = {"session.start", "session.resume", "user.message", "assistant.message"}


class _SubAgents(dict[str, str]):
    """Their names, by their own ids and those of the calls that started them."""


def _matches(record: Json) -> bool:
    return type_of(record) in _OPENING_LINES and "parent_id" in record and isinstance(record.get("data"), dict)


def _read(line: Json, log: Log) -> Iterator[Found]:
    conversation, kind, data = log.state(Conversation), type_of(line), as_object(line.get("data"))
    names, sub_agent = log.state(_SubAgents), data.get("parentToolCallId") or line.get("agent_id")
    agent = names.get(str(sub_agent)) or agent_of(sub_agent)
    fields = conversation.place(line.get("id"), agent, line.get("timestamp"))
    if kind == "session.start":
        conversation.session = data.get("sessionId")
        conversation.swarm = swarm_of(as_object(data.get("context")).get("cwd"))
    elif kind == "subagent.started":
        for key in (data.get("toolCallId"), sub_agent):
            remember(names, str(key or data.get("toolCallId")), agent_of(data.get("toolCallId"), data.get("agentName")))
    elif kind == "system.message" or (kind == "user.message" and agent != ASSISTANT):
        yield fields | {"kind": "instructions", "text": data.get("content")}
    elif kind == "user.message":
        yield typed(log, fields, data.get("content")) if data.get("source") in (None, "user") else PROGRAM_NOTES
    elif kind == "assistant.message":
        yield from _answer(data, fields, log)
    elif kind == "tool.execution_complete":
        yield from _result(data, fields, log)
    elif kind == "abort" and str(data.get("reason")).startswith("user") and agent == ASSISTANT:
        yield from interrupted(log, fields)
    elif kind == "session.error":
        yield from said(log, fields | {"error": data.get("message") or True}, None)
    else:
        yield Skipped(f"`{kind}` lines")


def _answer(data: Json, fields: Json, log: Log) -> Iterator[Found]:
    requests = objects(data.get("toolRequests"))
    calls = [ToolUse(call.get("toolCallId"), call.get("name"), call.get("arguments")) for call in requests]
    if data.get("reasoningText"):
        yield REASONING
    if data.get("content") or calls:
        yield from said(
            log, fields | {"usage": {"output_tokens": data.get("outputTokens")}}, data.get("content"), calls
        )


def _result(data: Json, fields: Json, log: Log) -> Iterator[Found]:
    failure = as_object(data.get("error"))
    error = REFUSED if failure.get("code") in ("denied", "rejected") else data.get("success") is False or None
    output = as_object(data.get("result")).get("content", failure.get("message"))
    yield from answered(log, fields | {"error": error}, data.get("toolCallId"), output)


DIALECT = Dialect("copilot-cli", _matches, _read, continues=has_a_type)
