"""Codex: a session from ~/.codex/sessions, or what `codex exec --json` prints."""

import re
from collections.abc import Iterator
from typing import Any

from swarmscope.ingest.dialects.codex_threads import Thread
from swarmscope.ingest.dialects.codex_tools import plain_output, printed_step
from swarmscope.ingest.dialects.conversation import (
    ASSISTANT,
    COPIES,
    PROGRAM_NOTES,
    Conversation,
    added,
    interrupted,
    said,
    spoken,
    typed,
    unread_parts,
)
from swarmscope.ingest.dialects.dialect import Dialect, Found, Json, Log, Skipped, as_object, has_a_type, type_of
from swarmscope.ingest.dialects.openai_responses import item_events
from swarmscope.schemas.events import text_of
from swarmscope.schemas.records import stable_id

_LINES = {"session_meta", "response_item", "event_msg", "turn_context", "compacted"}
_PRINTED_LINES = {"thread.started", "item.completed"}
_SHOWN_MESSAGES = {"user_message": "user", "agent_message": "assistant"}
_BRIEFS = ("# AGENTS.md instructions", "<user_instructions>", "<skill>")
_WARNINGS = ("Warning: apply_patch was requested", "Warning: The maximum number of", "Another language model started")
_EDITORS_CONTEXT = ("# Context from my IDE setup:", "# Files mentioned by the user:")
_REQUEST = "## My request for Codex:"
_NOTE = re.compile(r"<([a-z]{1,24}+(?:[_ ][a-z]{1,24}+){1,5}+)[ >]|</?image\b")


class _Session:
    def __init__(self) -> None:
        self.thread = Thread({})
        self.has_own_ids = False  # `codex exec` prints a resumed thread's lines without the earlier ones
        self.recorded_roles: set[str] = set()  # those whose messages have come as items
        self.shown: dict[str, Any] = {}  # by role, a message that so far has only come as an event
        self.total: Any = None
        self.lines = 0
        self.held: list[Json] = []  # the last events, as their usage is written after them


def _matches(record: Json) -> bool:
    if "agent" in record:
        return False
    is_early_header = record.keys() >= {"id", "timestamp", "instructions"} and len(record) <= 4
    is_line = type_of(record) in _LINES and isinstance(record.get("payload"), dict)
    return is_line or is_early_header or type_of(record) in _PRINTED_LINES or record.get("record_type") == "state"


def _read(line: Json, log: Log) -> Iterator[Found]:
    session, kind = log.state(_Session), type_of(line)
    payload = as_object(line.get("payload")) or line
    is_inherited = session.thread.is_inherited(line, payload)
    if kind == "turn.completed" or type_of(payload) == "token_count":
        usage = as_object(line.get("usage") or _new_usage(as_object(payload.get("info")), session))
        # Cached tokens are part of `input_tokens` here.
        spent = {name: usage.get(name) for name in ("input_tokens", "output_tokens")}
        if usage and not is_inherited:
            _bill(spent, log)
            yield from _finish(log)
        return
    if is_inherited:
        yield Skipped("lines that a sub-agent inherited from its parent")
        return
    session.lines += 1
    session.thread.note_sub_agents(payload)
    fields = _place(line.get("timestamp"), log)
    events: list[Json] = []
    for found in _line_events(kind, payload, fields, log):
        if isinstance(found, dict):
            events.append(found | {"id": found.get("id") or f"{fields['id']}.{len(events)}"})
        else:
            yield found
    if events or type_of(payload) == "task_complete":
        yield from _finish(log)
        session.held = events


def _place(time: Any, log: Log) -> Json:
    """Events are held back, so the reader cannot number them. A session keeps its ids when Codex moves its file."""
    session = log.state(_Session)
    thread = session.thread
    source = stable_id(str(thread.id), str(time)) if session.has_own_ids else log.position.record
    place = {"swarm": thread.swarm, "run": thread.run, "agent": thread.agent, "time": time}
    return place | {"id": f"{source}.item-{session.lines}"}


def _finish(log: Log) -> list[Json]:
    session = log.state(_Session)
    held, session.held = session.held, []
    return held


def _new_usage(info: Json, session: _Session) -> Any:
    """A count is written again whenever the rate limits change."""
    total = info.get("total_token_usage")
    is_repeat, session.total = total is not None and total == session.total, total or session.total
    return None if is_repeat else info.get("last_token_usage")


def _bill(usage: Json, log: Log) -> None:
    conversation = log.state(Conversation)
    if held := log.state(_Session).held:
        held[-1]["usage"] = added(held[-1].get("usage"), usage)
    else:
        conversation.unspent = added(conversation.unspent, usage)


def _line_events(kind: str, payload: Json, fields: Json, log: Log) -> Iterator[Found]:
    session = log.state(_Session)
    if kind in ("session_meta", "thread.started") or (kind == "unknown" and "instructions" in payload):
        yield from _start(payload, fields, log)
    elif kind == "event_msg":
        yield from _shown(payload, fields, log)
    elif kind == "item.completed":
        yield from printed_step(as_object(payload.get("item")), fields, log)
    elif kind in ("error", "turn.failed"):
        yield from said(log, fields | {"error": payload.get("error") or payload.get("message") or True}, None)
    elif type_of(payload) == "agent_message":
        yield from session.thread.received(payload, fields)
    elif "role" in payload:
        role = str(payload["role"])
        session.recorded_roles.add(role[:16])
        is_copy = role in session.shown and session.shown.pop(role) == text_of(payload.get("content"))
        yield from [COPIES] if is_copy else _message(payload, fields, log)
    elif type_of(payload).endswith("_output"):
        output, error = plain_output(payload.get("output"))
        yield from item_events(payload | {"output": output}, fields | {"error": error}, log)
    elif kind == "response_item" or kind.endswith("_call") or kind == "reasoning":
        yield from item_events(payload, fields, log)
    else:
        yield Skipped(f"`{kind}` lines")


def _start(header: Json, fields: Json, log: Log) -> Iterator[Found]:
    session, own_id = log.state(_Session), header.get("id") or header.get("thread_id")
    if session.thread.goes_on_with(own_id):
        return
    thread = session.thread = Thread(header)
    session.has_own_ids = "id" in header
    log.state(Conversation).session = thread.run
    if brief := as_object(header.get("base_instructions")).get("text") or header.get("instructions"):
        yield fields | _place(fields["time"], log) | {"kind": "instructions", "text": brief}


def _shown(event: Json, fields: Json, log: Log) -> Iterator[Found]:
    """What the screen showed. Its messages are also written as items, before or after."""
    session, role = log.state(_Session), _SHOWN_MESSAGES.get(type_of(event))
    if role in session.recorded_roles:
        yield COPIES
    elif role:
        session.shown[role] = event.get("message")
        yield from _message({"role": role, "content": event.get("message")}, fields, log)
    elif type_of(event) == "error":
        yield from said(log, fields | {"error": event.get("message") or True}, None)
    elif type_of(event) == "turn_aborted" and event.get("reason") == "interrupted" and fields["agent"] == ASSISTANT:
        yield from interrupted(log, fields)
    else:
        yield Skipped(f"`{type_of(event)}` events")


def _message(message: Json, fields: Json, log: Log) -> Iterator[Found]:
    if message["role"] != "user":
        yield from item_events(message, fields, log)
        return
    content, words = message.get("content"), []
    yield from unread_parts(content)
    for part in content if isinstance(content, list) else [content]:
        text = str(text_of(part) or "").strip()
        note = _NOTE.match(text)
        if text.startswith(_BRIEFS):
            yield fields | {"id": None, "kind": "instructions", "text": text}
        elif text.startswith("<turn_aborted>") and fields["agent"] == ASSISTANT:
            yield from interrupted(log, fields)
        elif text.startswith(_WARNINGS) or (note and (note[1] is None or text.endswith(">"))):
            yield PROGRAM_NOTES
        elif text:
            words.append(request_in(text))
    if words and fields["agent"] == ASSISTANT:
        yield typed(log, fields, "\n".join(words))
    elif words:
        # What a sub-agent is told comes from its parent, and not from a person.
        yield spoken(log, fields | {"kind": "instructions", "text": "\n".join(words)})


def request_in(prompt: str) -> str:
    """Without what an editor has put before it."""
    return prompt.rpartition(_REQUEST)[2].strip() if prompt.startswith(_EDITORS_CONTEXT) else prompt


DIALECT = Dialect("codex", _matches, _read, has_a_type, _finish)
