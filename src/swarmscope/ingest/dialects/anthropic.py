"""Anthropic's Messages, where calls and their results are blocks within a message."""

from collections.abc import Iterator
from typing import Any

from swarmscope.ingest.dialects import openai_chat
from swarmscope.ingest.dialects.conversation import (
    ASSISTANT,
    Conversation,
    ToolUse,
    added,
    answered,
    said,
    unread_parts,
)
from swarmscope.ingest.dialects.dialect import Dialect, Found, Json, Log, as_object, objects, type_of
from swarmscope.schemas.events import text_of


def _is_call(block: Any) -> bool:
    return type_of(as_object(block)).endswith("tool_use")  # also server_tool_use and mcp_tool_use


def _is_result(block: Any) -> bool:
    return type_of(as_object(block)).endswith("tool_result")


def _matches(record: Json) -> bool:
    blocks = objects(record.get("content"))
    has_own_blocks = any(_is_call(block) or _is_result(block) or "thinking" in type_of(block) for block in blocks)
    return (
        openai_chat.is_message(record) and not record.get("tool_calls") and (has_own_blocks or "stop_reason" in record)
    )


def _read(record: Json, log: Log) -> Iterator[Found]:
    if not _matches(record) or str(record["role"]).lower() not in ("user", "assistant"):
        yield from openai_chat.message_events(record, log)
    elif str(record["role"]).lower() == "user":
        yield from user_events(record.get("content"), record | {"agent": record.get("name") or "user"}, log)
    else:
        yield from assistant_events(record.get("content"), record | {"agent": record.get("name") or ASSISTANT}, log)


def assistant_events(content: Any, fields: Json, log: Log) -> Iterator[Found]:
    """A tool that Anthropic runs itself has its result within the message, which splits it into several turns."""
    turn: list[Any] = []
    fields = fields | {"content": None}
    for number, block in enumerate([*_blocks(content), None]):
        if block is not None and not _is_result(block):
            turn.append(block)
            continue
        rest = [part for part in turn if not _is_call(part)]
        calls = [ToolUse(part.get("id"), part.get("name"), part.get("input")) for part in turn if _is_call(part)]
        yield from unread_parts(rest)
        if (text := text_of(rest)) is not None or calls:
            yield from said(log, fields, text, calls)
        else:
            conversation = log.state(Conversation)
            conversation.unspent = added(conversation.unspent, fields.get("usage"))
        fields = fields | {"usage": None}
        if block is not None:
            yield from _result(block, fields, number, log)
            turn, fields = [], fields | {"id": _part_id(fields, f"after-{number}")}


def user_events(content: Any, fields: Json, log: Log) -> Iterator[Found]:
    """Results travel in the user's turn, but only the rest of it is the user's."""
    blocks, fields = _blocks(content), fields | {"content": None}
    for number, block in enumerate(blocks):
        if _is_result(block):
            yield from _result(block, fields | {"agent": None}, number, log)
    rest = [block for block in blocks if not _is_result(block)]
    yield from unread_parts(rest)
    if (text := text_of(rest)) is not None:
        yield {"kind": "user"} | fields | {"text": text}


def _blocks(content: Any) -> list[Any]:
    return [block for block in (content if isinstance(content, list) else [content]) if block is not None]


def _part_id(fields: Json, part: str) -> str | None:
    return None if fields.get("id") is None else f"{fields['id']}.{part}"


def _result(block: Json, fields: Json, number: int, log: Log) -> Iterator[Found]:
    output = block.get("content", "")
    error = as_object(output).get("error_code") or block.get("is_error")
    fields = fields | {"id": _part_id(fields, f"result-{number}"), "error": error}
    yield from answered(log, fields, block.get("tool_use_id"), output)


DIALECT = Dialect("anthropic", _matches, _read)
