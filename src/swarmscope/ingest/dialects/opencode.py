"""opencode: a session as `opencode export` prints it."""

from collections.abc import Iterator

from swarmscope.ingest.dialects.conversation import (
    PROGRAM_NOTES,
    Conversation,
    ToolUse,
    amounts,
    answered,
    exit_error,
    interrupted,
    said,
    typed,
    unread_parts,
)
from swarmscope.ingest.dialects.dialect import Dialect, Found, Json, Log, as_object, objects, type_of
from swarmscope.ingest.dialects.sessions import ASSISTANT, agent_of, swarm_of
from swarmscope.schemas.events import text_of
from swarmscope.schemas.stops import CANCELLED, REFUSED

_REFUSALS = ("The user rejected permission", "The user has specified a rule", "The user dismissed")
_FEEDBACK = " with the following feedback: "


def _matches(record: Json) -> bool:
    first = objects(record.get("messages"))[:1] if "info" in record else []
    return any("parts" in message and "role" in as_object(message.get("info")) for message in first)


def _read(export: Json, log: Log) -> Iterator[Found]:
    session, conversation, messages = as_object(export["info"]), log.state(Conversation), objects(export["messages"])
    conversation.session = session.get("parentID") or session.get("id")
    conversation.swarm = swarm_of(session.get("directory"))
    agent = agent_of(session.get("parentID") and session.get("id"), messages[0]["info"].get("agent"))
    for message in messages:
        info, parts = as_object(message.get("info")), objects(message.get("parts"))
        fields = conversation.place(info.get("id"), agent, as_object(info.get("time")).get("created"))
        words = [part for part in parts if type_of(part) != "tool" and not part.get("synthetic")]
        yield from unread_parts(words)
        if info.get("summary") is True or (parts and all(part.get("synthetic") for part in parts)):
            yield PROGRAM_NOTES
        elif info.get("role") == "assistant":
            yield from _answer(info, text_of(words), [part for part in parts if type_of(part) == "tool"], fields, log)
        elif text := text_of(words):
            yield typed(log, fields, text) if agent == ASSISTANT else fields | {"kind": "instructions", "text": text}


def _answer(info: Json, text: object, tools: list[Json], fields: Json, log: Log) -> Iterator[Found]:
    calls = [ToolUse(tool.get("callID"), tool.get("tool"), as_object(tool.get("state")).get("input")) for tool in tools]
    failure = as_object(info.get("error"))
    was_aborted = failure.get("name") == "MessageAbortedError"
    error = None if was_aborted else failure.get("data") or failure.get("name")
    if text or calls or error:
        yield from said(log, fields | {"usage": _usage(info), "error": error}, text, calls)
    for number, tool in enumerate(tools):
        own = fields | {"id": fields["id"] and f"{fields['id']}.result-{number}"}
        yield from _result(as_object(tool.get("state")), tool.get("callID"), own, log)
    if was_aborted and fields["agent"] == ASSISTANT:
        yield from interrupted(log, fields)


def _usage(info: Json) -> Json:
    """Whether `output` includes the reasoning depends on the version. The total, where there is one, does."""
    tokens = as_object(info.get("tokens"))
    cache = {f"cache_{name}": count for name, count in as_object(tokens.get("cache")).items()}
    rest = {"total": tokens["total"]} if tokens.get("total") else {"output": tokens.get("output")}
    return amounts({"input": tokens.get("input"), "cost": info.get("cost") or None} | cache | rest)


def _result(state: Json, call: object, fields: Json, log: Log) -> Iterator[Found]:
    fields = fields | {"time": as_object(state.get("time")).get("end") or fields["time"]}
    if state.get("status") == "completed":
        error = exit_error(as_object(state.get("metadata")).get("exit"))
        yield from answered(log, fields | {"error": error}, call, state.get("output"))
    elif state.get("status") == "error":
        notice, words = str(state.get("error")).removeprefix("Error: "), ""
        error = REFUSED if notice.startswith(_REFUSALS) else CANCELLED if notice == "Tool execution aborted" else True
        if error == REFUSED:
            notice, _, words = notice.partition(_FEEDBACK)
        yield from answered(log, fields | {"error": error}, call, notice)
        if words:
            yield typed(log, fields | {"id": fields["id"] and f"{fields['id']}.turn"}, words)


DIALECT = Dialect("opencode", _matches, _read)
