"""Turns what agents and frameworks pass around into an event's fields."""

import dataclasses
import enum
import json
from collections import UserList, deque
from collections.abc import Mapping, Set, ValuesView
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from typing import Any

from pydantic import TypeAdapter


def plain(value: Any) -> Any:
    """A copy that JSON can spell. Rules read it, so a number stays a number, and a container keeps every item."""
    if value is None or type(value) in (str, int, float, bool):
        return value
    if isinstance(value, enum.Enum):
        return plain(value.value)
    if isinstance(value, str | int | float):
        return value
    if isinstance(value, Mapping):
        return _plain_table(value)
    if isinstance(value, list | tuple | deque | UserList | ValuesView):
        return [plain(item) for item in value]
    if isinstance(value, Set):
        return sorted(map(plain, value), key=str)
    if isinstance(value, bytes | bytearray):
        return value.decode(errors="backslashreplace")
    if isinstance(value, BaseException):
        return describe(value)
    if isinstance(value, type):
        return str(value)
    if dataclasses.is_dataclass(value):
        return {field.name: plain(getattr(value, field.name)) for field in dataclasses.fields(value) if field.repr}
    for method in ("model_dump", "tolist", "isoformat"):  # pydantic's, numpy's and those of times
        if hasattr(type(value), method):
            return plain(getattr(value, method)())
    return float(value) if isinstance(value, Decimal | Fraction) else str(value)


def _plain_table(table: Mapping[Any, Any]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for key, item in table.items():
        name = key
        if not isinstance(key, str):
            spelled = plain(key)
            name = spelled if isinstance(spelled, str) else json.dumps(spelled, ensure_ascii=False)
            while name in fields or name in table:  # 1 and "1" are two keys
                name += "'"
        fields[name] = plain(item)
    return fields


def describe(error: BaseException) -> str:
    text = ""
    with suppress(Exception):  # its own __str__ can raise anything
        text = str(error)
    return f"{type(error).__name__}: {text}" if text else type(error).__name__


def is_pause(error: BaseException) -> bool:
    """LangGraph raises to wait for a person, or to pass control to another graph."""
    return _is_a(error, "GraphBubbleUp")


def result_fields(output: Any) -> dict[str, Any]:
    """The `text` and `error` of a tool's result. A LangGraph `Command` carries its message in an update."""
    if isinstance(output, BaseException):
        return {"text": describe(output), "error": type(output).__name__}
    if isinstance(output, list) and output and all(_is_a(part, "Command", "ToolMessage") for part in output):
        return result_fields(next((part for part in reversed(output) if _answer_in(part)), output[-1]))
    if answer := _answer_in(output):
        status, content = (_field(answer, name) for name in ("status", "content"))
        return {"text": content, "error": True if status == "error" else None}
    if _is_a(output, "Command"):
        return {"text": {name: value for name in ("goto", "update") if (value := getattr(output, name))}}
    return {"text": output}


def parsed(arguments: Any) -> Any:
    """Models write their arguments as JSON text."""
    with suppress(ValueError, RecursionError):
        if isinstance(arguments, str) and isinstance(value := json.loads(arguments), dict):
            return value
    return arguments


def stands_for(written: Any, value: Any) -> bool:
    """Whether a framework would make `value` of what a model wrote, as it makes 5.0 of 5, or an object of a table."""
    with suppress(Exception):  # any type may turn up, with any __eq__
        if isinstance(value, list | tuple) and isinstance(written, list):
            return len(value) == len(written) and all(map(stands_for, written, value))
        if isinstance(value, dict) and isinstance(written, dict):
            return value.keys() == written.keys() and all(stands_for(written[key], value[key]) for key in value)
        return bool(written == value or TypeAdapter(type(value)).validate_python(written) == value)
    return False


def _answer_in(output: Any) -> Any:
    if _is_a(output, "ToolMessage"):
        return output
    messages = _field(output.update, "messages") if _is_a(output, "Command") else None
    listed = messages if isinstance(messages, list) else [messages]
    return next((message for message in reversed(listed) if _field(message, "tool_call_id")), None)


def _field(value: Any, name: str) -> Any:
    return value.get(name) if isinstance(value, dict) else getattr(value, name, None)


def _is_a(value: object, *names: str) -> bool:
    """By name, as LangChain and LangGraph need not be installed."""
    return any(kind.__name__ in names and kind.__module__.startswith("lang") for kind in type(value).__mro__)
