"""Claude Code: a transcript from ~/.claude/projects, or what `--output-format stream-json` prints."""

from collections.abc import Iterator
from typing import Any

from swarmscope.ingest.dialects import claude_notices as notices
from swarmscope.ingest.dialects.anthropic import assistant_events, user_events
from swarmscope.ingest.dialects.claude_lines import Order, blocks_of, unwrapped
from swarmscope.ingest.dialects.conversation import PROGRAM_NOTES, Conversation, amounts, interrupted, spoken, typed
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
from swarmscope.ingest.dialects.sessions import ASSISTANT, INBOX, agent_of, call_id, swarm_of
from swarmscope.schemas.events import text_of
from swarmscope.schemas.records import stable_id
from swarmscope.schemas.stops import REFUSED

# Besides these, its bookkeeping has names with a hyphen, and there are more with each version.
_OPENING_LINES = {"summary", "progress", "system", "mode", "tag"}


class _Team:
    def __init__(self) -> None:
        self.swarms: dict[str, str] = {}  # by session
        self.tasks: dict[str, Json] = {}  # the calls that start sub-agents, by their ids and their prompts
        self.names: dict[str, str] = {}  # of sub-agents, by their ids and their lines' ids


class _Transcript:
    def __init__(self) -> None:
        self.billed: dict[str, Json] = {}
        self.command: object = object()  # the line of the last slash command


def _is_line(record: Json) -> bool:
    return has_a_type(record) and "role" not in record


def _matches(record: Json) -> bool:
    if not _is_line(record):
        return False
    if record["type"] in ("user", "assistant"):
        return "content" in as_object(record.get("message"))
    ids = record.keys() & {"session_id", "leaf_uuid", "message_id"}
    return bool(ids) and (record["type"] in _OPENING_LINES or "parent_uuid" in record or "-" in record["type"])


def _read(line: Json, log: Log) -> Iterator[Found]:
    line, swarms = unwrapped(line, log), log.shared(_Team).swarms
    if swarm := swarms.get(str(line.get("session_id"))) or swarm_of(line.get("cwd"), log.path):
        remember(swarms, str(line.get("session_id")), swarm)
    if type_of(line) in ("user", "assistant"):
        log.state(Order).lines.append(line | {"swarm": swarm})
        yield from _finish(log, is_over=False)
    else:
        yield Skipped(f"`{type_of(line)}` lines")


def _finish(log: Log, is_over: bool = True) -> Iterator[Found]:
    conversation = log.state(Conversation)
    for line in log.state(Order).ready(conversation.made, is_over):
        conversation.session, conversation.swarm = line.get("session_id"), line["swarm"]
        fields = conversation.place(line.get("uuid"), _speaker(line, log), line.get("timestamp"))
        yield from _assistant(line, fields, log) if line["type"] == "assistant" else _user(line, fields, log)


def _assistant(line: Json, fields: Json, log: Log) -> Iterator[Found]:
    message, error = as_object(line.get("message")), line.get("is_api_error_message") or None
    if message.get("model") == "<synthetic>" and not error:
        yield PROGRAM_NOTES
        return
    for call in blocks_of(line, "tool_use"):
        if (task := as_object(call.get("input"))).get("subagent_type") or call.get("name") in ("Task", "Agent"):
            started = {"role": task.get("subagent_type") or "general-purpose", "call": call.get("id")}
            remember(log.shared(_Team).tasks, str(call.get("id")), started)
            remember(log.shared(_Team).tasks, stable_id(str(task.get("prompt"))), started)
    usage = _new_usage(message, log.state(_Transcript).billed)
    yield from assistant_events(message.get("content"), fields | {"error": error, "usage": usage}, log)


def _user(line: Json, fields: Json, log: Log) -> Iterator[Found]:
    for found in user_events(as_object(line.get("message")).get("content"), fields, log):
        if not isinstance(found, dict):
            yield found
        elif found["kind"] == "result":
            yield from _result(found, line, fields, log)
        else:
            yield from _turn(str(found["text"]), line, fields, log)


def _result(result: Json, line: Json, fields: Json, log: Log) -> Iterator[Found]:
    """A person speaks through a result when refusing its call, or answering its question."""
    content = result["text"] if result.get("error") else ""
    notice = content if isinstance(content, str) else "\n".join(str(part.get("text")) for part in objects(content))
    stop, words = notices.stop_of(notice), ""
    if stop == REFUSED:
        notice, words = notices.without_reason(notice)
    elif result.get("tool") == "AskUserQuestion":
        words = "\n".join(map(str, as_object(as_object(line.get("tool_use_result")).get("answers")).values()))
    yield result | {"error": stop, "text": notice} if stop else result
    fields = fields | {"id": result.get("id") and f"{result['id']}.turn"}
    if words:
        yield typed(log, fields, words)
    elif notices.ESCAPE.match(notice) and fields["agent"] == ASSISTANT:
        yield from interrupted(log, fields)


def _turn(text: str, line: Json, fields: Json, log: Log) -> Iterator[Found]:
    transcript, team = log.state(_Transcript), log.shared(_Team)
    if (report := notices.report_in(text)) and (task := team.tasks.get(str(report.call))):
        sender = team.names.get(report.task) or agent_of(report.task, task["role"])
        sent = {"agent": sender, "to": [fields["agent"]], "reply_to": call_id(fields["run"], report.call)}
        yield fields | sent | {"text": report.text, "reporter": INBOX}
        return
    if notices.ESCAPE.match(text) and fields["agent"] == ASSISTANT:
        yield from interrupted(log, fields)
    if notices.is_command(text):
        transcript.command = line.get("uuid") or object()
    words, notes = notices.own_words(text)
    is_skill = line.get("is_meta") and (line.get("source_tool_use_id") or line.get("parent_uuid") == transcript.command)
    if (notes and not words) or (_is_from_the_program(line) and not is_skill):
        yield PROGRAM_NOTES
        return
    if notes:
        yield Skipped(PROGRAM_NOTES.what, notes)
    if is_skill or line.get("plan_content") or fields["agent"] != ASSISTANT:
        # What a sub-agent is told comes from its parent, and not from a person.
        call = log.sidecar.get("toolUseId") or _task(line, team).get("call")
        reply_to = call_id(fields["run"], call) if call and fields["run"] else None
        yield spoken(log, fields | {"kind": "instructions", "text": words, "reply_to": reply_to})
    else:
        yield typed(log, fields, words)


def _is_from_the_program(line: Json) -> bool:
    is_marked = line.get("is_meta") or line.get("is_compact_summary") or line.get("is_synthetic")
    return bool(is_marked) or (
        as_object(line.get("origin")).get("kind", "human") != "human" and not line.get("agent_id")
    )


def _speaker(line: Json, log: Log) -> str:
    team, call = log.shared(_Team), line.get("parent_tool_use_id")
    if not line.get("is_sidechain") and not call:
        return ASSISTANT
    key = line.get("agent_id") or call
    name = team.names.get(str(key or line.get("parent_uuid")))
    role = None if name else log.sidecar.get("agentType") or _task(line, team).get("role")
    name = name or agent_of(key or str(line.get("uuid")), role)
    remember(team.names, str(key or line.get("uuid")), name)
    return name


def _task(line: Json, team: _Team) -> Json:
    prompt: Any = as_object(line.get("message")).get("content")
    prompt = text_of(blocks_of(line, "text")[:1]) or prompt
    return team.tasks.get(str(line.get("parent_tool_use_id"))) or team.tasks.get(stable_id(str(prompt)), {})


def _new_usage(message: Json, billed: dict[str, Json]) -> Json:
    """An answer is written as one line a block, each with the usage of the whole answer so far."""
    usage = amounts(message.get("usage"))
    if (answer := message.get("id")) is None:
        return usage
    before = billed.get(str(answer), {})
    remember(billed, str(answer), before | {name: max(n, before.get(name, 0)) for name, n in usage.items()})
    return {name: n - before.get(name, 0) for name, n in usage.items() if n > before.get(name, 0)}


DIALECT = Dialect("claude-code", _matches, _read, continues=_is_line, finish=_finish)
