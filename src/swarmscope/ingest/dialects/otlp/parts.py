"""The parts of a message. Spans pass on what was sent to the model, so each provider's spelling turns up."""

from dataclasses import dataclass
from typing import Any

from swarmscope.ingest.dialects.dialect import Skipped
from swarmscope.ingest.dialects.otlp.spans import Json
from swarmscope.ingest.dialects.otlp.values import as_object, captured, parsed
from swarmscope.schemas.errors import BadEventError

_TEXTS = {"text", "input_text", "output_text", "refusal"}
_CALLS = {
    "tool_call",
    "tool-call",
    "tool_use",
    "server_tool_use",
    "server_tool_call",
    "function_call",
    "custom_tool_call",
}
_RESULTS = {
    "tool_call_response",
    "server_tool_call_response",
    "tool-result",
    "tool_result",
    "function_call_output",
    "custom_tool_call_output",
}
_THOUGHTS = {"reasoning", "thinking", "redacted_thinking"}
_MEDIA = {"image", "image_url", "input_image", "input_audio", "file", "input_file", "document", "blob", "uri"}
_CALL_ID = ("call_id", "toolCallId", "tool_use_id", "tool_call_id", "id")
_GEMINI = {
    "function_call": "tool_call",
    "functionCall": "tool_call",
    "function_response": "tool_call_response",
    "functionResponse": "tool_call_response",
}


@dataclass(frozen=True)
class ToolCall:
    id: Any
    name: Any
    arguments: Any


@dataclass(frozen=True)
class ToolResult:
    call_id: Any
    name: Any
    output: Any
    failed: bool = False


Part = str | ToolCall | ToolResult | Skipped | None


def is_part(fields: Json) -> bool:
    """The Responses API lists calls, results and reasoning beside its messages."""
    return "role" not in fields and str(fields.get("type")) in _CALLS | _RESULTS | _THOUGHTS


def are_parts(value: Any) -> bool:
    """Other JSON that someone says is just their text."""
    if not isinstance(value, list) or not all(isinstance(part, dict) and "type" in part for part in value):
        return False
    return not (_TEXTS | _CALLS | _RESULTS | _THOUGHTS | _MEDIA).isdisjoint(str(part["type"]) for part in value)


def read_part(part: Any) -> Part:
    """None for text that was not captured."""
    if isinstance(part, str):
        return str(part) if captured(part) is not None else None
    if not isinstance(part, dict):
        raise BadEventError("a message's content must be a string, or a list of parts")
    kind = str(part.get("type") or ("text" if part.get("text") is not None else "")).lower()
    if not kind and (key := next((key for key in _GEMINI if part.get(key)), None)):
        kind, part = _GEMINI[key], as_object(part[key])
    if kind in _CALLS:
        return read_call(part)
    if kind in _RESULTS:
        return _result(part)
    if kind in _THOUGHTS or part.get("thought"):
        return Skipped("parts of a model's reasoning")
    if kind in _TEXTS:
        return text if isinstance(text := captured(_pick(part, "text", "content", "refusal")), str) else None
    return Skipped("images, files and other parts that are not text")


def read_call(fields: Json) -> ToolCall:
    function = fields["function"] if isinstance(fields.get("function"), dict) else fields
    name = _pick(function, "name", "function.name", "toolName")
    arguments = _pick(function, "arguments", "function.arguments", "args", "input", "server_tool_call")
    return ToolCall(_pick(fields, *_CALL_ID), name, parsed(arguments))


def _result(fields: Json) -> ToolResult:
    output = _pick(fields, "response", "result", "output", "content", "server_tool_call_response")
    failed = bool(_pick(fields, "is_error", "isError"))
    if fields.get("type") == "tool-result" and isinstance(output, dict) and set(output) >= {"type", "value"}:
        output, failed = output["value"], str(output["type"]).startswith("error")  # the Vercel AI SDK's wrapping
    return ToolResult(_pick(fields, *_CALL_ID), _pick(fields, "name", "toolName"), output, failed)


def _pick(fields: Json, *names: str) -> Any:
    return next((fields[name] for name in names if fields.get(name) is not None), None)
