"""SWE-agent's .traj files. A command's output is written as if the user had said it."""

from collections.abc import Iterator
from typing import Any

from swarmscope.ingest.dialects.conversation import ASSISTANT, PROGRAM_NOTES, Conversation, ToolUse, answered, said
from swarmscope.ingest.dialects.dialect import Dialect, Found, Json, Log, Skipped, as_object, objects
from swarmscope.ingest.dialects.openai_chat import message_events

_MESSAGE_TYPES = ("system_prompt", "observation", "action", "thought")


def _is_entry(record: Json) -> bool:
    return "role" in record and "agent" in record and record.get("message_type") in _MESSAGE_TYPES


def _matches(record: Json) -> bool:
    if "agent" in record:
        return _is_entry(record)
    has_history = any("role" in entry and "agent" in entry for entry in objects(record.get("history"))[:3])
    has_steps = any(step.keys() >= {"action", "observation"} for step in objects(record.get("trajectory"))[:1])
    return has_history or has_steps


def _read(record: Json, log: Log) -> Iterator[Found]:
    if "role" in record:
        yield from _entry(record, {}, log)
        return
    history, steps, fields = objects(record.get("history")), objects(record.get("trajectory")), {"run": log.next_id}
    log.states.pop(Conversation, None)
    for entry in history:
        yield from _entry(entry, fields, log)
    # The history is what the model was shown, so it ends before the last command's output. The steps have that.
    turns = sum(entry.get("role") == "assistant" and not entry.get("is_demo") for entry in history)
    if steps and history and history[-1].get("role") == "assistant" and len(steps) >= turns:
        yield from answered(log, fields, None, steps[turns - 1].get("observation"))
    for step in steps[turns:]:
        turn = {"role": "assistant", "agent": log.state(Conversation).speaker, "content": step.get("response")}
        yield from _entry(step | turn, fields, log)
        yield from answered(log, fields, None, step.get("observation")) if step.get("action") else ()
    if as_object(record.get("info")).get("model_stats"):
        yield Skipped("totals of usage, which name no step")


def _entry(entry: Json, fields: Json, log: Log) -> Iterator[Found]:
    role, agent, content = entry.get("role"), entry.get("agent") or ASSISTANT, entry.get("content")
    fields = fields | {"agent": agent}
    if entry.get("is_demo"):
        yield Skipped("messages of demonstrations")
    elif role == "assistant" and entry.get("tool_calls"):
        turn = {"role": role, "name": agent, "content": content, "tool_calls": entry["tool_calls"]}
        yield from message_events(fields | turn, log)
    elif role == "assistant":
        calls = _command(entry.get("action"))
        yield from said(log, fields, entry.get("thought", content) if calls else content, calls)
    elif role == "tool" or (role == "user" and Conversation in log.states and log.state(Conversation).latest):
        ids = entry.get("tool_call_ids")
        yield from answered(log, fields, ids[0] if isinstance(ids, list) and ids else None, content)
    elif role == "user" and Conversation not in log.states:
        yield fields | {"kind": "user", "agent": "user", "text": content}
    elif role == "user":
        yield PROGRAM_NOTES
    else:
        yield fields | {"kind": "instructions", "text": content}


def _command(action: Any) -> list[ToolUse]:
    """The program's own commands, such as `edit`, are shell functions."""
    return [ToolUse(None, "bash", {"command": action.strip()})] if isinstance(action, str) and action.strip() else []


DIALECT = Dialect("swe-agent", _matches, _read, continues=lambda record: "role" in record and "agent" in record)
