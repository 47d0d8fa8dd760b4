"""Makes an event fit for the bus: secrets out, long content cut. Nothing is flattened or cut before it is redacted."""

import hashlib
import json
import re
from typing import Any

from swarmscope.ingest.decoding import json_in
from swarmscope.ingest.redaction import Redactor
from swarmscope.schemas.errors import BadEventError
from swarmscope.schemas.events import MAX_LABEL_LENGTH, MAX_TEXT_BYTES, Event

MAX_CLEAN_BYTES = 600_000  # leaves room for vectors within Kafka's 1 MB
_FEW_RECIPIENTS = 16
_MAX_MEMORIES = 32
_MAX_PASSAGES = 64
_SHORT_BYTES = 1024
_OVERLAP = 4096  # redacted beyond the cut, so that the cut cannot leave half a secret
_HALF_PLACEHOLDER = re.compile(r"\[[a-z]{0,8}(?::[0-9a-f]{0,10})?$")


def clean(event: Event, redactor: Redactor) -> Event:
    changes = _clean_names(event, redactor)
    if event.text:
        text, was_cut = _shorten(event.text, redactor, MAX_TEXT_BYTES)
        if text != event.text:
            changes["text"] = text
        if was_cut and event.text_hash is None:
            changes |= {"text_length": len(event.text), "text_hash": _digest(event.text)}
    if isinstance(event.error, str):
        changes["error"] = _shorten(event.error, redactor, _SHORT_BYTES)[0]
    for field in ("arguments", "blueprint", "context"):
        if (value := getattr(event, field)) is not None:
            changes[field] = _clean_value(value, redactor)
    if isinstance(event.protected, list):
        if len(event.protected) > _MAX_PASSAGES:
            raise BadEventError(f"protected: more than {_MAX_PASSAGES} passages")
        limit = MAX_TEXT_BYTES // max(1, len(event.protected) // 2)
        changes["protected"] = [_shorten(passage, redactor, limit)[0] for passage in event.protected]
    if event.memories:
        nearest = sorted(event.memories, key=lambda memory: -(memory.similarity or 0))[:_MAX_MEMORIES]
        changes["memories"] = [
            memory.model_copy(
                update={
                    field: _shorten(text, redactor, _SHORT_BYTES)[0]
                    for field in ("text", "source")
                    if (text := getattr(memory, field))
                }
            )
            for memory in nearest
        ]
    return event.model_copy(update=changes) if changes else event


def is_too_large(event: Event) -> bool:
    """Of a clean event. Its text, labels and a few names always fit, even with every character escaped."""
    has_more = event.arguments or event.blueprint or event.context or event.memories or event.protected
    return bool(has_more or len(event.to) > _FEW_RECIPIENTS) and len(event.to_json()) > MAX_CLEAN_BYTES


def _clean_names(event: Event, redactor: Redactor) -> dict[str, Any]:
    changes: dict[str, Any] = {}
    for field in ("swarm", "run", "agent", "tool", "layer", "domain", "reporter", "release"):
        if (name := getattr(event, field)) and (hidden := redactor.name(name)) != name:
            changes[field] = hidden
    if event.to and (recipients := list(map(redactor.name, event.to))) != event.to:
        changes["to"] = recipients
    for field in ("id", "reply_to", "ask_id", "text_hash"):
        if (identifier := getattr(event, field)) and (hidden := redactor.identifier(identifier)) != identifier:
            changes[field] = hidden
    for field in ("target", "source", "trace_url"):
        if label := getattr(event, field):
            changes[field] = redactor.text(label)[:MAX_LABEL_LENGTH]
    if event.kind == "reset" and event.target:
        changes["target"] = redactor.name(event.target)  # it names an agent
    return changes


def _shorten(text: str, redactor: Redactor, limit: int) -> tuple[str, bool]:
    room = limit + _OVERLAP
    is_long = len(text) > room
    if is_long and (parsed := json_in(text)) is not None:
        head, _ = _head(parsed, room)
        if (redacted := redactor.value(head)) != head:
            text = json.dumps(redacted, ensure_ascii=False)
    text = redactor.text(text[:room])
    return (_cut(text, limit), True) if is_long or len(text.encode()) > limit else (text, False)


def _cut(text: str, limit: int) -> str:
    encoded = text.encode()
    # Placeholders may have made it so much shorter that its end, where a secret may be cut in half, would be kept.
    kept = encoded[: limit if len(encoded) > limit else -min(_OVERLAP, len(encoded) // 8)].decode(errors="ignore")
    space = kept.rfind(" ", -100)
    return kept[:space] if space > 0 else kept[:-20] + _HALF_PLACEHOLDER.sub("", kept[-20:])


def _head(value: Any, room: int) -> tuple[Any, int]:
    """As much of a JSON value as fills the room, and the room that is left. It spares redacting megabytes."""
    if isinstance(value, str):
        return value[: max(room, 0)], room - len(value) - 2
    if isinstance(value, list):
        items = []
        for item in value:
            if room <= 0:
                break
            item, room = _head(item, room - 1)
            items.append(item)
        return items, room
    if isinstance(value, dict):
        fields = {}
        for key, item in value.items():
            if room <= 0:
                break
            fields[key[:room]], room = _head(item, room - len(key) - 3)
        return fields, room
    return value, room - 1


def _clean_value(value: Any, redactor: Redactor) -> Any:
    if isinstance(value, str) and isinstance(parsed := json_in(value), dict):
        value = parsed
    text = value if isinstance(value, str) else _flat(value)
    if len(text.encode()) <= MAX_TEXT_BYTES:
        redacted = redactor.value(value)
        if redacted == value or len(_flat(redacted).encode()) <= MAX_TEXT_BYTES:
            return redacted
    # The hash keeps two long values with the same start apart.
    return f"{_shorten(text, redactor, MAX_TEXT_BYTES - 128)[0]} [cut from {len(text)}, sha256 {_digest(text)}]"


def _flat(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, sort_keys=True)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
