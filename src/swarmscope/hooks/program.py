"""What a program's hooks are, and the events that all of them give."""

import uuid
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel, Field

from swarmscope.hooks.client import HOLD_SECONDS
from swarmscope.ingest.dialects import sessions
from swarmscope.ingest.dialects.dialect import Json
from swarmscope.schemas.events import Name
from swarmscope.schemas.records import Mode


class Options(BaseModel):
    """The query of a hook's address."""

    swarm: Name | None = None
    seconds: float = Field(HOLD_SECONDS, gt=0, allow_inf_nan=False)
    mode: Mode = "monitor"  # as the hook last heard, for a gateway that cannot tell
    tell: bool = False
    attended: bool | None = None
    project: str = ""
    exit_code: int | None = None
    script: Name | None = None


@dataclass
class Session:
    swarm: str
    unnamed_calls: dict[str, list[str]] = field(default_factory=dict)  # the ids given to open calls, by what they ask
    scripts: dict[str, str] = field(default_factory=dict)  # by the id of the first call that each made
    last_answer: str = ""


@dataclass(frozen=True)
class Hook:
    """One report. Its events are named as `watch` names them, so that what both saw counts once."""

    fields: Json
    options: Options
    session: Session

    def __getitem__(self, name: str) -> Any:
        return self.fields.get(name)

    @property
    def name(self) -> str:
        return str(self["hook_event_name"])

    @property
    def agent(self) -> str:
        return sessions.agent_of(self["agent_id"], self["agent_type"])

    def event(self, kind: str, **fields: Any) -> Json:
        place = {"swarm": self.session.swarm, "run": self["session_id"], "agent": self.agent}
        return {"id": uuid.uuid4().hex, "kind": kind} | place | fields

    def words(self, kind: str, text: Any, **fields: Any) -> list[Json]:
        return [self.event(kind, text=text, reporter=sessions.HOOK, **fields)] if text else []

    def typed(self, text: Any) -> list[Json]:
        return self.words("user", text, agent=sessions.PERSON)

    def prompt(self, text: str) -> list[Json]:
        """What a sub-agent is told comes from its parent, and not from a person."""
        return self.words("instructions", text) if self["agent_id"] else self.typed(text)

    def call_id(self, own_id: object) -> str | None:
        return sessions.call_id(self["session_id"], own_id) if own_id else None

    def call(self, own_id: object, tool: Any, arguments: Any) -> Json:
        return self.event("action", id=self.call_id(own_id or uuid.uuid4().hex), tool=tool, arguments=arguments)

    def result(self, own_id: object, tool: Any, output: Any, error: Any = None) -> Json:
        return self.result_of({"id": self.call_id(own_id), "tool": tool}, output, error)

    def result_of(self, call: Json, output: Any, error: Any) -> Json:
        link = {"id": sessions.result_id(call["id"]), "reply_to": call["id"]} if call["id"] else {}
        return self.event("result", tool=call["tool"], text=output, error=error, **link)


@dataclass(frozen=True)
class Program:
    name: str
    readers: Mapping[str, Callable[[Hook], Iterable[Json]]]  # by the names of its hooks, all of which are installed
    before_a_call: str
    after_a_call: tuple[str, ...]  # these can add a note to a result
    before_stopping: tuple[str, ...]  # and these can send the agent back to work
    settings_file: str  # in the home folder or a project
    folder_variable: str  # moves the user's own settings
    folder_in_variable: str = ""
    ticks_a_second: int = 1  # of a hook's `timeout`
    can_ask: Callable[[Hook], bool] = lambda hook: False  # the person at the keyboard
    next_step: str = ""


def last_message(hook: Hook) -> list[Json]:
    return hook.words("message", hook["last_assistant_message"])
