"""The settings of reading and redacting input."""

import codecs

from pydantic import Field, SecretStr, field_validator

from swarmscope.schemas.events import MAX_NAME_LENGTH, Event
from swarmscope.schemas.section import Section
from swarmscope.schemas.times import DateOrder


class InputSettings(Section):
    fields: dict[str, str] = Field(default_factory=dict)
    """Your name for each of our fields, such as `agent = "sender.name"`."""
    format: str | None = None
    """The dialect of files, such as `claude-code`, in place of the guess."""
    swarm: str | None = Field(None, min_length=1, max_length=MAX_NAME_LENGTH)
    """The swarm of all that is read from files, in place of their own or a coding agent's project."""
    date_order: DateOrder | None = None
    """How to read a date like 01/02/2026. Without it, such a date is rejected."""
    encoding: str | None = None
    """The encoding of files, if it is not UTF-8, UTF-16 or UTF-32."""

    @field_validator("fields")
    @classmethod
    def _check_fields(cls, fields: dict[str, str]) -> dict[str, str]:
        if unknown := sorted(set(fields) - set(Event.model_fields)):
            raise ValueError(f'{unknown[0]!r} is not an event field; write our_name = "your_name"')
        return fields

    @field_validator("encoding")
    @classmethod
    def _check_encoding(cls, name: str | None) -> str | None:
        try:
            return name and codecs.lookup(name).name
        except LookupError:
            raise ValueError(f"{name!r} is not a known encoding") from None


class RedactionSettings(Section):
    enabled: bool = True
    """Replace keys, tokens, passwords, e-mail addresses and card numbers."""
    key: SecretStr = SecretStr("")
    """Keys all [placeholders](secrets.md), also those in names. Set the same one everywhere, and never change it."""
    text_key: SecretStr = SecretStr("")
    """Without `key`, keys the placeholders outside names. By default one is made, and kept for this user."""
    patterns: list[str] = Field(default_factory=list)
    """Further secrets, as RE2 regular expressions."""
    allow: list[str] = Field(default_factory=list)
    """What stays visible: RE2 expressions for a whole value or its field's name. Swarms, runs and agents ignore it."""
    omit_text: bool = False
    """Keep all message text out of the output records."""
