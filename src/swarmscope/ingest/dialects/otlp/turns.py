"""Tells a person's turn from a prompt that a program wrote. To a model, both come from the "user"."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

from swarmscope.ingest.dialects.dialect import Skipped
from swarmscope.ingest.dialects.otlp.ids import content_id
from swarmscope.ingest.dialects.otlp.memory import Memory
from swarmscope.ingest.dialects.otlp.messages import Message, read_request, since_last_answer
from swarmscope.ingest.dialects.otlp.spans import Json
from swarmscope.ingest.dialects.otlp.traced import Traced
from swarmscope.schemas.errors import BadEventError

_RETOLD = Skipped("prompts that retell what agents have already said")
# How ADK and LangChain open the messages in which they retell a conversation.
_RETELLINGS = re.compile(r"For context:(\s+\[| below is a transcript|$)|Here is a summary of the conversation to date")
_SUMMARISER = re.compile("summari[sz]|compaction", re.IGNORECASE)
_SHORT = 40  # a person may well repeat an agent's "Thank you."


class Speakers(NamedTuple):
    """Of one trace."""

    first: Any
    last: Any
    since: int


class Turns:
    """As one model call sees them. `shared` holds the fields that all its events have."""

    def __init__(self, traced: Traced, shared: Json, memory: Memory):
        self._traced, self._memory = traced, memory
        self._run, self._agent = shared["run"], shared["agent"]
        self._scope = (traced.span.trace, shared["swarm"], shared["run"])
        self._was_prompted = False

    def read(self, message: Message, position: int, continues: bool) -> Iterator[Json | Skipped]:
        """`continues` says that the model has already answered in this history."""
        text = message.text or ""
        # The same turn goes to every agent and every retry. Its place in the history makes it count once.
        own_id, told = content_id(self._run, position, text), self._memory.get("turn", self._scope, text)
        may_be_said_again = told and told[1] == self._agent and continues and not self._given_to_the_root
        if told and (told[0] == own_id or not may_be_said_again):
            yield self._turn(told[0], message)
        elif self._retells(text):
            yield _RETOLD
        elif self._is_from_a_person(message, continues):
            yield self._turn(own_id, message)
        else:
            self._was_prompted = True
            yield from self._turns_behind_the_prompt()
            yield {"id": own_id, "kind": "instructions", "text": text}

    def note_answer(self, answer: list[Message]) -> None:
        for message in answer:
            if message.text:
                self._memory.put(self._agent, "said", self._scope, message.text.strip())
        self._memory.put(True, "agent", self._scope, self._agent)
        if not self._was_prompted:
            known = self._memory.get("speakers", self._scope) or Speakers(self._agent, None, self._traced.answered)
            self._memory.put(known._replace(last=self._agent), "speakers", self._scope)

    def _turn(self, event_id: str, message: Message) -> Json:
        self._memory.put((event_id, self._agent), "turn", self._scope, message.text)
        return {"id": event_id, "kind": "user", "agent": message.name or "user", "text": message.text, "reporter": None}

    def _retells(self, text: str) -> bool:
        speaker = self._memory.get("said", self._scope, text.strip())
        return bool(_RETELLINGS.match(text) or (speaker and (speaker != self._agent or len(text) > _SHORT)))

    def _is_from_a_person(self, message: Message, continues: bool) -> bool:
        traced = self._traced
        if traced.is_within_tool:
            return False
        if _SUMMARISER.search(str(self._agent)) or self._memory.get("agent", self._scope, message.name):
            return False
        if given := self._given_to_the_root:
            return any(turn.text == message.text for turn in given)
        # A trace starts with a person's turn. Later in it, they can only go on with a chat that they are in.
        speakers = self._memory.get("speakers", self._scope)
        if speakers is None or speakers.since > traced.span.start:
            return True
        return continues and self._agent in (speakers.first, speakers.last)

    @cached_property
    def _given_to_the_root(self) -> list[Message]:
        """The new turns with which the whole trace was started, if its root is at hand and shows them."""
        root = self._traced.lineage[-1]
        given = root.input.get("messages") if isinstance(root.input, dict) else None
        if root.span.parent == "" and root is not self._traced and isinstance(given, list | str):
            with suppress(BadEventError):  # a program's own state, which only shares the name
                history = read_request(given)
                return [turn for turn in history[since_last_answer(history) :] if turn.role == "user" and turn.text]
        return []

    def _turns_behind_the_prompt(self) -> Iterator[Json]:
        """If the first prompt is a template around the person's words, only the root has them as they were said."""
        if self._memory.get("speakers", self._scope) is None:
            for turn in self._given_to_the_root:
                told = self._memory.get("turn", self._scope, turn.text)
                yield self._turn(told[0] if told else content_id(self._scope, turn.text), turn)
