"""Hides a brief's password where it is later let slip alone.

The engine does that only for placeholders under the worker's key, and a publisher on another machine has its own.
"""

import json
import re
from typing import Any

from swarmscope.ingest.redaction import PLACEHOLDER, Redactor
from swarmscope.schemas.events import Event
from swarmscope.schemas.input_settings import RedactionSettings

_PASSWORDS_KEPT = 64
_QUOTED_FIELDS = ("text", "arguments", "error")


class RepeatedPasswords(Redactor):
    def __init__(self, settings: RedactionSettings):
        super().__init__(settings)
        self._learned: dict[str, str] = {}
        self._pattern: re.Pattern[str] | None = None

    def hide(self, event: Event, written: str) -> Event:
        """`written` is the JSON that the redacted `event` was read from."""
        if event.protected:
            fields = json.loads(written)
            self._remembered.cache_clear()  # or a brief that comes again would teach nothing
            self.value([fields.get("text"), fields.get("protected")], in_call=False)
            self._learned = dict(list(self._learned.items())[-_PASSWORDS_KEPT:])
            spellings = "|".join(map(re.escape, sorted(self._learned, key=len, reverse=True)))
            self._pattern = (
                re.compile(rf"{PLACEHOLDER.pattern}|(?<![^\W_])(?:{spellings})(?![^\W_])") if spellings else None
            )
        elif self._pattern:
            return event.model_copy(update={name: self._without(getattr(event, name)) for name in _QUOTED_FIELDS})
        return event

    def placeholder(self, label: str, secret: str) -> str:
        hidden = super().placeholder(label, secret)
        if label == "password" and len(secret) > 2:
            self._learned.pop(secret, None)
            self._learned[secret] = hidden
        return hidden

    def _without(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self._without(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(self._without, value))
        if isinstance(value, str) and self._pattern:
            return self._pattern.sub(lambda match: self._learned.get(match[0], match[0]), value)
        return value
