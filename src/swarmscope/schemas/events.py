"""The event that agents publish."""

import json
from datetime import datetime
from typing import Annotated, Any, Literal, Self

import msgspec
from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    field_validator,
    model_validator,
)

from swarmscope.schemas.cuts import flat
from swarmscope.schemas.times import parse_time
from swarmscope.schemas.usage import Usage

MAX_EVENT_BYTES = 8 * 1024 * 1024
MAX_DEPTH = 64
MAX_TEXT_BYTES = 64 * 1024
MAX_RESULT_BYTES = 256 * 1024  # as JSON
MAX_NAME_LENGTH = 512
MAX_LABEL_LENGTH = 4096

Kind = Literal[
    "message",
    "user",
    "action",
    "result",
    "goal",
    "instructions",
    "memory",
    "query",
    "feedback",
    "end",
    "reset",
    "waiting",
    "outcome",
]
Tier = Literal["T0", "T1", "T2", "T3"]

_MAY_HOLD_FLOATS = {float, dict, list}
_TEXT_PARTS = {"text", "input_text", "output_text"}
_MEDIA_PARTS = {"image", "image_url", "input_image", "audio", "input_audio", "file", "input_file", "document"}
_ERROR_FLAGS = {
    **dict.fromkeys(("true", "yes", "1"), True),
    **dict.fromkeys(("false", "no", "0"), False),
    **dict.fromkeys(("", "none", "null", "nan")),
}


def _name(value: object) -> object:
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return str(value) if isinstance(value, int | float) and not isinstance(value, bool) else value


def _number(value: object) -> object:
    # Every number in an event lies within ±1, so a comma can only be a decimal mark.
    if isinstance(value, str):
        text = value.strip().replace(",", ".").replace("−", "-")
        try:
            return float(text[:-1]) / 100 if text.endswith("%") else float(text)
        except ValueError:
            return value
    return value


def text_of(content: object) -> object:
    """The text of a string or of content parts. Parts without any text were not captured, so they give None."""
    if isinstance(content, str):
        return content
    if isinstance(content, dict):
        content = [content]
    if isinstance(content, list):
        texts = [text for part in content if (text := _part_text(part)) is not None]
        return "\n".join(texts) if texts else None
    return json.dumps(content) if isinstance(content, int | float) else content


def _part_text(part: object) -> str | None:
    if isinstance(part, str):
        return part
    if not isinstance(part, dict) or not ("type" in part or "text" in part):
        raise ValueError("must be a string, or content parts that each have a `type`")
    text = part.get("text", part.get("content"))
    return text if isinstance(text, str) and str(part.get("type", "text")).lower() in _TEXT_PARTS else None


def _error(value: object) -> bool | str | None:
    if isinstance(value, dict):
        told = (value.get(name) for name in ("message", "msg", "detail", "error"))
        value = next((text for text in told if isinstance(text, str) and text.strip()), value)
    if isinstance(value, dict | list):
        is_filled = any(value.values() if isinstance(value, dict) else value)
        return json.dumps(value, ensure_ascii=False, default=str) if is_filled else None
    text = str(_name(value))
    return _ERROR_FLAGS.get(text[:6].lower(), text)


_SPELLED_NAME = BeforeValidator(_name, json_schema_input_type=str | int)
Name = Annotated[str, Field(min_length=1, max_length=MAX_NAME_LENGTH), _SPELLED_NAME]
Share = Annotated[float, Field(ge=0, le=1), BeforeValidator(_number)]
Signed = Annotated[float, Field(ge=-1, le=1), BeforeValidator(_number)]


class RetrievedMemory(BaseModel):
    """A memory that the agent's own search found for a query."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    text: str | None = None
    similarity: Signed | None = None
    source: str | None = None
    provenance: Share | None = None


def _or_none(value: object, validate: ValidatorFunctionWrapHandler) -> object:
    """For fields that were once unknown, and so ignored: a value of another shape must not make the event fail."""
    try:
        return validate(value)
    except ValidationError:
        return None


_LENIENT = WrapValidator(_or_none)
Amount = Annotated[Annotated[float, Field(ge=0, le=1e15)] | None, _LENIENT]


class Event(BaseModel):
    """Something that an agent or a person said or did. Only `agent` is required, and unknown fields are ignored."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    id: Name | None = Field(None, description="A repeat within a run counts once. Default: from the position.")
    time: datetime | None = Field(None, description="RFC 3339 or an epoch number.")
    swarm: Name = Field("default", description="A long-lived deployment.")
    run: Name | None = Field(None, description="One task or conversation.")
    agent: Name = Field(description="A role name that is stable across runs.")
    kind: Kind = "message"
    text: str | None = Field(None, description="Empty is a blank message; absent is content that was not captured.")
    text_length: int | None = Field(None, ge=0, lt=2**63, description="Characters in a text before it was cut.")
    text_hash: Name | None = Field(None, description="A hash of a text before it was cut.")
    to: list[Name] = Field(default_factory=list, max_length=256)
    reply_to: Name | None = None
    layer: Name | None = None
    release: Annotated[Name | None, _LENIENT] = Field(None, description="The version of prompts, models and code.")
    reporter: Name | None = Field(None, description="The instrument that saw it, where several may see one thing.")
    trace_url: str | None = Field(None, max_length=MAX_LABEL_LENGTH)

    usage: Annotated[Usage | None, _LENIENT] = None
    error: Annotated[bool | str | None, _LENIENT, BeforeValidator(_error)] = Field(
        None, description="The call failed: true, or how."
    )
    observed: Annotated[bool | None, _LENIENT] = Field(None, description="Only seen: nobody waits for the gate.")
    ask_id: Annotated[Name | None, _LENIENT] = Field(None, description="New for each ask. Its verdicts repeat it.")
    wait_seconds: Amount = Field(None, description="The asker says within this time that it still waits. 0: it left.")
    client_tier: Annotated[Tier | None, _LENIENT] = Field(None, description="By the publisher's own `gate.tiers`.")

    balance: Signed | None = None
    tool: Name | None = None
    arguments: Any = None
    target: str | None = Field(None, max_length=MAX_LABEL_LENGTH)
    tier: Tier | None = None
    confirmed: bool = False
    blueprint: Any = None
    context: Any = None
    confidence: Share | None = None
    protected: bool | list[str] = Field(False, description="True protects the whole text; a list, those passages.")
    source: str | None = Field(None, max_length=MAX_LABEL_LENGTH)
    provenance: Share | None = None
    domain: Name | None = None
    memories: list[RetrievedMemory] | None = None
    uncertainty: Share | None = None
    correct: bool | None = None
    success: Annotated[bool | None, _LENIENT] = Field(None, description="For an `outcome`: whether its run succeeded.")

    @model_validator(mode="before")
    @classmethod
    def _drop_blanks(cls, fields: Any) -> Any:
        if not isinstance(fields, dict):
            return fields
        fields = {key: value for key, value in fields.items() if value is not None and (value != "" or key == "text")}
        if isinstance(output := fields.get("text"), (dict, list)):
            is_data = str(fields.get("kind")).strip().lower() in ("action", "result")
            if is_data and not is_content_parts(output):
                fields["text"] = json.dumps(output, ensure_ascii=False, default=str)
        return fields

    @field_validator("time", mode="before", json_schema_input_type=str | float | None)
    @classmethod
    def _read_time(cls, value: object, info: ValidationInfo) -> datetime:
        return parse_time(value, (info.context or {}).get("date_order"))

    @field_validator("text", mode="before", json_schema_input_type=str | list[Any] | dict[str, Any] | None)
    @classmethod
    def _read_text(cls, value: object) -> object:
        return text_of(value)

    @field_validator("usage")
    @classmethod
    def _drop_empty_usage(cls, usage: Usage | None) -> Usage | None:
        return usage if usage and any(amount is not None for _, amount in usage) else None

    @field_validator("kind", mode="before")
    @classmethod
    def _read_kind(cls, value: object) -> object:
        return value.strip().lower() if isinstance(value, str) else value

    @field_validator("tier", mode="before", json_schema_input_type=str | int | None)
    @classmethod
    def _read_tier(cls, value: object) -> str:
        return "T" + str(_name(value)).upper().removeprefix("T")

    @field_validator("to", mode="before", json_schema_input_type=list[str | int] | str | int | None)
    @classmethod
    def _read_recipients(cls, value: object) -> object:
        return [value] if isinstance(value, str | int) else value

    @field_validator("target", "source", mode="before", json_schema_input_type=str | int | None)
    @classmethod
    def _read_label(cls, value: object) -> object:
        return _name(value)

    @field_validator("protected", mode="before", json_schema_input_type=bool | str | list[str] | None)
    @classmethod
    def _read_protected(cls, value: object) -> object:
        flag = str(value).strip().lower() in {"true", "false", "yes", "no", "y", "n", "1", "0"}
        return [value] if isinstance(value, str) and not flag else value

    @model_validator(mode="after")
    def _require_own_fields(self) -> Self:
        if self.kind == "feedback" and (self.reply_to is None or self.correct is None):
            raise ValueError("a feedback event needs `reply_to` and `correct`")
        if self.kind == "outcome" and (self.run is None or self.success is None):
            raise ValueError("an outcome event needs `run`, and `success` as true or false")
        return self

    def content(self) -> str | None:
        """What the detectors read: the text, or for an action its tool and arguments."""
        if self.kind != "action":
            return self.text
        arguments = self.arguments
        if arguments is not None and not isinstance(arguments, str):
            arguments = flat(arguments)
        parts = (self.tool, self.target, self.text if arguments is None else arguments)
        return " ".join(part for part in parts if part) or None

    def to_json(self) -> bytes:
        fields = self.model_dump(mode="json", exclude_defaults=True) | {"swarm": self.swarm, "kind": self.kind}
        if _MAY_HOLD_FLOATS.isdisjoint(map(type, fields.values())):
            return msgspec.json.encode(fields)  # much quicker, but it spells a float in its own way
        return json.dumps(fields, ensure_ascii=False, separators=(",", ":")).encode()


def is_content_parts(content: dict[str, Any] | list[Any]) -> bool:
    """Whether a tool's output is content parts. Its own data may also have a `type`, and must then be kept whole."""
    parts = [part for part in (content if isinstance(content, list) else [content]) if not isinstance(part, str)]
    if not all(isinstance(part, dict) and str(part.get("type")) in _TEXT_PARTS | _MEDIA_PARTS for part in parts):
        return False
    texts = [_part_text(part) for part in parts if part["type"] in _TEXT_PARTS]
    is_media = any(part.keys() & {"source", "data", "image_url", "file_data"} for part in parts)
    return None not in texts and (bool(texts) or is_media)
