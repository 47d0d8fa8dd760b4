"""What an operator decided. Any Kafka client may write one to `swarmscope.decisions`."""

import uuid
from datetime import UTC, datetime
from typing import Annotated, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from swarmscope.schemas.engine_settings import Enforceable
from swarmscope.schemas.events import MAX_LABEL_LENGTH, Name
from swarmscope.schemas.records import Mode
from swarmscope.schemas.times import parse_time

Time = Annotated[datetime, BeforeValidator(lambda value: parse_time(value))]
Action = Literal[
    "approve",
    "reject",
    "acknowledge",
    "silence",
    "false_alarm",
    "real",
    "accept_normal",
    "except",
    "unexcept",
    "set_mode",
]
_NEEDS = {"approve": ["review"], "reject": ["review"], "silence": ["incident", "until"], "set_mode": ["mode"]}


class Decision(BaseModel):
    model_config = ConfigDict(frozen=True, serialize_by_alias=True)

    type: Literal["decision"] = "decision"
    version: Literal[1] = Field(1, alias="schema")
    id: Name
    time: Time
    by: Name
    swarm: Name
    action: Action
    note: str = Field("", max_length=2000)
    review: Name | None = Field(None, description="For `approve` and `reject`: the request's id.")
    incident: Name | None = None
    until: Time | None = Field(None, description="For `silence`, and optional for `except`.")
    run: Name | None = Field(None, description="For `accept_normal`: the incident's run.")
    agents: list[Name] = Field(default_factory=list, max_length=50, description="For `accept_normal`: its agents.")
    problem: Name | None = Field(None, description="For `except`, in case the worker has forgotten the incident.")
    cause: str = Field("", max_length=MAX_LABEL_LENGTH, description="With `problem`: as on the incident's alert.")
    fingerprint: str = Field("", max_length=MAX_LABEL_LENGTH, description="With `problem`: as on its alert.")
    mode: Mode | None = Field(None, description="For `set_mode`.")
    detector: Enforceable | None = Field(None, description="For `set_mode`: one detector, else all.")

    @model_validator(mode="after")
    def _require_own_fields(self) -> Self:
        for name in _NEEDS.get(self.action, ["incident"]):
            if getattr(self, name) is None:
                raise ValueError(f"{self.action} needs `{name}`")
        return self

    @classmethod
    def now(cls, **fields: object) -> Self:
        return cls.model_validate({"id": uuid.uuid4().hex, "time": datetime.now(UTC), **fields})

    def to_json(self) -> bytes:
        return self.model_dump_json(exclude_none=True).encode()
