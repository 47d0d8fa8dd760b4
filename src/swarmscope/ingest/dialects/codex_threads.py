"""Whose lines a Codex session holds. A sub-agent has a file of its own, which may begin with a copy of its parent's."""

import re
from collections.abc import Iterator
from typing import Any

from swarmscope.ingest.decoding import json_in
from swarmscope.ingest.dialects.conversation import unread_parts
from swarmscope.ingest.dialects.dialect import Found, Json, as_object, remember, type_of
from swarmscope.ingest.dialects.sessions import ASSISTANT, INBOX, agent_of, swarm_of
from swarmscope.schemas.events import text_of

_ENVELOPE = re.compile(r"\AMessage Type: .*\n(?:.*\n){0,4}?Payload:\n?")
_TIMED_ID = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}-7")  # these sort by the time when they were made


class Thread:
    def __init__(self, header: Json):
        sub_agent = as_object(header.get("source")).get("subagent")
        given = {name: value for name, value in header.items() if value}
        details = as_object(as_object(sub_agent).get("thread_spawn")) | given
        role = details.get("agent_role") or (sub_agent if isinstance(sub_agent, str) else None)
        self.id = details.get("id") or details.get("thread_id")
        self.swarm = swarm_of(details.get("cwd"))
        self.agent = agent_of(self.id if sub_agent else None, role)
        team = (details.get("session_id"), details.get("parent_thread_id")) if sub_agent else ()
        self.run = next((run for run in team if run and run != self.id), self.id)
        self._ancestors = (details.get("forked_from_id"), details.get("parent_thread_id"))
        self._first_own_line = details.get("subagent_history_start_ordinal")
        self._is_copying = False
        self._roles: dict[str, Any] = {}  # by the id of the call that starts the sub-agent
        self._names: dict[str, str] = {"/root": ASSISTANT}  # by an agent's path

    def goes_on_with(self, thread: object) -> bool:
        """A header comes again when a session is resumed, and a fork has a copy of its parent's."""
        if thread is not None and thread in self._ancestors:
            self._is_copying = self.agent != ASSISTANT and bool(_TIMED_ID.match(str(self.id)))
        return thread is not None and (thread == self.id or thread in self._ancestors)

    def is_inherited(self, line: Json, payload: Json) -> bool:
        """Where no header says how long the copy is, it ends with the first turn that is younger than the thread."""
        if isinstance(self._first_own_line, int) and isinstance(line.get("ordinal"), int):
            return bool(0 < line["ordinal"] < self._first_own_line)
        if self._is_copying and (type_of(payload) == "task_started" or type_of(line) == "turn_context"):
            turn = str(payload.get("turn_id"))
            self._is_copying = bool(_TIMED_ID.match(turn)) and turn < str(self.id)
        return self._is_copying

    def note_sub_agents(self, payload: Json) -> None:
        if payload.get("name") == "spawn_agent":
            role = as_object(json_in(str(payload.get("arguments")))).get("agent_type")
            remember(self._roles, str(payload.get("call_id")), role)
        elif type_of(payload) == "sub_agent_activity" and payload.get("kind") == "started":
            name = agent_of(payload.get("agent_thread_id"), self._roles.get(str(payload.get("event_id"))))
            remember(self._names, str(payload.get("agent_path")), name)

    def received(self, message: Json, fields: Json) -> Iterator[Found]:
        """From another agent: an order from above, or else a report."""
        author, content = str(message.get("author")), message.get("content")
        yield from unread_parts(content)
        if not (text := _ENVELOPE.sub("", str(text_of(content) or ""))):
            return
        if str(message.get("recipient")).startswith(f"{author}/"):
            yield fields | {"kind": "instructions", "text": text}
        else:
            sender = self._names.get(author) or author.rpartition("/")[2]
            yield fields | {"agent": sender, "to": [self.agent], "text": text, "reporter": INBOX}
