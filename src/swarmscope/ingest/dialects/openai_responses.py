"""OpenAI's Responses: a request, a response, or their items one by one, as the Agents SDK keeps them."""

from collections.abc import Iterator
from typing import Any

from swarmscope.ingest.dialects import openai_chat
from swarmscope.ingest.dialects.conversation import (
    ASSISTANT,
    REASONING,
    Conversation,
    ToolUse,
    added,
    answered,
    exit_error,
    said,
)
from swarmscope.ingest.dialects.dialect import Dialect, Found, Json, Log, Skipped, as_object, objects, type_of

_ARGUMENTS = ("arguments", "input", "action", "actions", "operation", "queries", "code")
# The service runs these itself, so no item answers them.
_HOSTED = {"web_search_call", "file_search_call", "code_interpreter_call", "image_generation_call", "mcp_call"}
_OTHER_ITEMS = {"reasoning", "item_reference", "compaction", "mcp_list_tools"}


def is_item(record: Json) -> bool:
    kind = type_of(record)
    if "agent" in record:
        return False
    if kind.endswith(("_call", "_call_output")):
        return "call_id" in record or kind in _HOSTED
    has_own_parts = any(type_of(part) in ("input_text", "output_text") for part in objects(record.get("content")))
    return kind in _OTHER_ITEMS or kind.startswith("mcp_approval") or ("role" in record and has_own_parts)


def is_response(record: Json) -> bool:
    items = objects(record.get("input")) + objects(record.get("output"))
    is_request = "instructions" in record and "input" in record
    return "agent" not in record and (record.get("object") == "response" or is_request or any(map(is_item, items)))


def read(record: Json, log: Log) -> Iterator[Found]:
    if not is_response(record):
        yield from item_events(record, {"time": record.get("time", record.get("timestamp"))}, log)
        return
    run = as_object(record.get("conversation")).get("id")
    fields = {"time": record.get("created_at"), "swarm": record.get("swarm"), "run": record.get("run") or run}
    if isinstance(record.get("instructions"), str):
        yield fields | {"kind": "instructions", "agent": ASSISTANT, "text": record["instructions"]}
    asked = record.get("input")
    for item in [{"role": "user", "content": asked}] if isinstance(asked, str) else objects(asked):
        yield from item_events(item, fields, log)
    conversation = log.state(Conversation)
    conversation.unspent = added(conversation.unspent, record.get("usage"))
    for item in objects(record.get("output")):
        yield from item_events(item, fields, log)
    if record.get("error"):
        yield from said(log, fields | {"agent": ASSISTANT, "error": record["error"]}, None)


def item_events(item: Json, fields: Json, log: Log) -> Iterator[Found]:
    kind, call = type_of(item), item.get("call_id") or item.get("id")
    if "role" in item:
        name = fields.get("agent") if item["role"] != "user" else None
        # A refusal is what the model said.
        content = item.get("content")
        content = [as_object(part).get("refusal") or part for part in content] if isinstance(content, list) else content
        yield from openai_chat.message_events(
            item | fields | {"name": name or item.get("name"), "content": content}, log
        )
    elif kind.endswith("_call"):
        arguments = next((item[name] for name in _ARGUMENTS if name in item), None)
        tool = item.get("name") or kind.removesuffix("_call")
        tool = f"{str(item['namespace']).rstrip('_')}__{tool.lstrip('_')}" if item.get("namespace") else tool
        yield from said(log, {"agent": ASSISTANT} | fields, None, [ToolUse(call, tool, arguments)])
        if kind in _HOSTED:
            output = next((item[name] for name in ("output", "outputs", "results") if name in item), None)
            yield from answered(log, fields | {"id": None, "error": _error(item)}, call, output)
    elif kind.endswith("_output"):
        yield from answered(log, {"error": _error(item)} | fields, call, item.get("output", item.get("tools")))
    else:
        yield REASONING if kind == "reasoning" else Skipped(f"`{kind}` items")


def _error(item: Json) -> Any:
    outcomes = (as_object(command.get("outcome")) for command in objects(item.get("output")))
    failures = ("timed out" if end.get("type") == "timeout" else exit_error(end.get("exit_code")) for end in outcomes)
    return item.get("error") or next(filter(None, failures), None) or item.get("status") == "failed" or None


DIALECT = Dialect("openai-responses", lambda record: is_item(record) or is_response(record), read)
