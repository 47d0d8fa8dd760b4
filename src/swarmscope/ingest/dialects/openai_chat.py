"""Chat messages as OpenAI's Chat Completions has them, and the near copies that LangChain and ShareGPT write."""

from collections.abc import Iterator

from swarmscope.ingest.dialects.conversation import ASSISTANT, REASONING, ToolUse, answered, said, unread_parts
from swarmscope.ingest.dialects.dialect import Dialect, Found, Json, Log, Skipped, as_object, objects, type_of
from swarmscope.schemas.errors import BadEventError

KINDS = {
    "system": "instructions",
    "developer": "instructions",
    "user": "user",
    "human": "user",
    "assistant": "message",
    "ai": "message",
    "model": "message",
    "gpt": "message",
    "tool": "result",
    "function": "result",
}


def is_message(record: Json) -> bool:
    return "role" in record and "agent" not in record


def _as_message(record: Json) -> Json | None:
    if "role" in record:
        return record
    if choices := objects(record.get("choices")):
        answer = as_object(choices[0].get("message"))
        return answer | {"usage": record.get("usage")} if "role" in answer else None
    inner = as_object(record.get("data")) or as_object(record.get("kwargs")) or record
    if "content" in inner and (role := type_of(inner if "type" in inner else record)) in (
        "human",
        "ai",
        "tool",
        "system",
    ):
        return inner | {"role": role, "usage": inner.get("usage_metadata")}
    if str(record.get("from")) in KINDS and "value" in record:
        return {"role": record["from"], "content": record["value"]}
    return None


def _read(record: Json, log: Log) -> Iterator[Found]:
    if len(objects(record.get("choices"))) > 1:
        yield Skipped("further choices", len(record["choices"]) - 1)
    # On a live topic, the sender of a call may be waiting for the gate.
    yield from message_events({"observed": log.recorded or None} | (_as_message(record) or record), log)


def message_events(message: Json, log: Log) -> Iterator[Found]:
    """Any event field that the message has is kept."""
    kind, name = KINDS.get(str(message.get("role")).strip().lower()), message.get("name")
    if kind is None:
        raise BadEventError(f"role: must be one of {', '.join(KINDS)}; or map it with input.fields")
    content = next((message[key] for key in ("content", "text", "parts") if key in message), None)
    calls = _calls(message) if kind == "message" else []
    observed = message.get("observed", True) if calls else None
    fields = message | {"observed": None, "content": None}
    if kind == "result":
        error = message.get("error", message.get("status") == "error" or None)
        for answer in objects(message.get("tool_responses")) or [{"content": content}]:
            call = answer.get("tool_call_id", message.get("tool_call_id"))
            yield from answered(log, fields | {"tool": name, "error": error}, call, answer.get("content"))
            fields = fields | {"id": None}
        return
    yield from unread_parts(content)
    if kind == "message":
        if message.get("reasoning_content"):
            yield REASONING
        for event in said(
            log, fields | {"agent": name or ASSISTANT}, content or message.get("refusal") or content, calls
        ):
            yield event | {"observed": observed} if event["kind"] == "action" else event
    else:
        yield fields | {"kind": kind, "text": content, "agent": name or ("user" if kind == "user" else ASSISTANT)}


def _calls(message: Json) -> list[ToolUse]:
    calls = message.get("tool_calls") or ([message["function_call"]] if message.get("function_call") else [])
    if not isinstance(calls, list) or len(objects(calls)) < len(calls):
        raise BadEventError("tool_calls: must be a list of objects")
    functions = (as_object(call.get("function") or call.get("custom")) or call for call in calls)
    return [
        ToolUse(
            call.get("id"), function.get("name"), function.get("arguments", function.get("args", function.get("input")))
        )
        for call, function in zip(calls, functions, strict=True)
    ]


DIALECT = Dialect("openai-chat", lambda record: "agent" not in record and _as_message(record) is not None, _read)
