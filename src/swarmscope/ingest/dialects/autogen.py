"""AutoGen's AgentChat messages: dumped one by one, or within the lines of the core's event log."""

from collections.abc import Iterator
from typing import Any

from swarmscope.ingest.decoding import json_in
from swarmscope.ingest.dialects.conversation import COPIES, REASONING, Conversation, ToolUse, answered, said
from swarmscope.ingest.dialects.dialect import (
    Dialect,
    Found,
    Json,
    Log,
    Skipped,
    as_object,
    objects,
    remember,
    type_of,
)

_SPOKEN = {"TextMessage", "MultiModalMessage", "StopMessage", "HandoffMessage", "AssistantMessage", "UserMessage"}


class _Team:
    def __init__(self) -> None:
        self.seen: dict[str, None] = {}  # the log has each message once for every agent that gets it
        self.called: set[str] = set()  # the agents whose last step was a call


def _kind(record: Json) -> str:
    return type_of({"type": str(record.get("type")).partition("[")[0]})


def _matches(record: Json) -> bool:
    if "agent" in record or "role" in record:
        return False
    is_message = _kind(record).endswith(("Message", "Event")) and "source" in record and "content" in record
    return is_message or _kind(record) == "FunctionExecutionResultMessage" or "delivery_stage" in record


def _read(record: Json, log: Log) -> Iterator[Found]:
    if "delivery_stage" not in record:
        yield from _message(record, log)
        return
    payload = as_object(json_in(str(record.get("payload"))))
    answer = as_object(payload.get("response") or payload.get("agent_response")).get("chat_message")
    messages = objects(payload.get("messages")) or objects([payload.get("message") or answer])
    for message in messages:
        yield from _message(message, log)
    if not messages:
        yield Skipped("the runtime's own messages")


def _message(message: Json, log: Log) -> Iterator[Found]:
    team, kind, content = log.state(_Team), _kind(message), message.get("content")
    if str(message.get("id")) in team.seen:
        yield COPIES
        return
    if message.get("id") is not None:
        remember(team.seen, str(message["id"]), None)
    agent = message.get("source") or log.state(Conversation).speaker
    fields = {"agent": agent, "time": message.get("created_at"), "usage": message.get("models_usage")}
    if kind == "ToolCallRequestEvent" or (kind == "AssistantMessage" and objects(content)):
        team.called = {str(agent)}
        yield from said(log, fields, None, _calls(content))
    elif kind in ("ToolCallExecutionEvent", "FunctionExecutionResultMessage"):
        yield from _results(content, fields, log)
    elif kind == "ToolCallSummaryMessage" and str(agent) in team.called:
        team.called = set()
        yield COPIES
    elif kind == "ToolCallSummaryMessage" and message.get("tool_calls"):
        yield from said(log, fields, None, _calls(message["tool_calls"]))
        yield from _results(message.get("results"), fields | {"usage": None}, log)
    elif kind in _SPOKEN or kind in ("ToolCallSummaryMessage", "StructuredMessage", "CodeGenerationEvent"):
        yield from _spoken(content, fields | {"to": message.get("target")}, log)
    else:
        yield REASONING if kind == "ThoughtEvent" else Skipped(f"`{kind}` messages")


def _spoken(content: Any, fields: Json, log: Log) -> Iterator[Found]:
    if isinstance(content, list):
        yield from (Skipped("`image` parts") for _ in objects(content))
        content = [part for part in content if isinstance(part, str)]
    elif isinstance(content, dict):
        content = "\n".join(f"{name}: {value}" for name, value in content.items())
    if fields["agent"] in ("user", "user_proxy"):
        yield fields | {"kind": "user", "text": content}
    else:
        yield from said(log, fields, content)


def _calls(content: Any) -> list[ToolUse]:
    return [ToolUse(call.get("id") or None, call.get("name"), call.get("arguments")) for call in objects(content)]


def _results(content: Any, fields: Json, log: Log) -> Iterator[Found]:
    for result in objects(content):
        details = {"tool": result.get("name"), "error": result.get("is_error")}
        yield from answered(log, fields | details, result.get("call_id") or None, result.get("content"))


DIALECT = Dialect(
    "autogen", _matches, _read, continues=lambda record: "type" in record and not record.keys() & {"agent", "role"}
)
