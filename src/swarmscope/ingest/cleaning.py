"""Makes an event fit for the bus: secrets out, long content cut. Nothing is flattened or cut before it is redacted."""

import json
from typing import Any

from swarmscope.ingest.decoding import json_in
from swarmscope.ingest.redaction import Redactor
from swarmscope.schemas.cuts import CUT_OPENING, at_a_word, fitted, flat, is_cut, marked, size_of
from swarmscope.schemas.errors import BadEventError
from swarmscope.schemas.events import MAX_LABEL_LENGTH, MAX_NAME_LENGTH, MAX_RESULT_BYTES, MAX_TEXT_BYTES, Event
from swarmscope.schemas.long_results import abridged

MAX_CLEAN_BYTES = 600_000  # leaves room for vectors within Kafka's 1 MB
_FEW_RECIPIENTS = 16
_MAX_MEMORIES = 32
_MAX_PASSAGES = 64
_SHORT_BYTES = 1024
_OVERLAP = 4096  # redacted beyond the cut, so that the cut cannot leave half a secret
_LONGEST_ESCAPE = 6  # bytes of JSON for one character
_TOOL_KEYS = ("tool", "tool_name", "name", "function", "action")
_ARGUMENT_KEYS = ("arguments", "args", "input", "tool_input", "action_input", "parameters", "params")


def clean(event: Event, redactor: Redactor) -> Event:
    if event.kind == "action" and event.arguments is None and (call := _call_in_text(event)):
        event = event.model_copy(update=call)
    changes = _clean_names(event, redactor)
    if event.text:
        if event.kind == "result":
            text, was_cut = _clean_result(event.text, redactor)
        else:
            text, was_cut = _shorten(event.text, redactor, MAX_TEXT_BYTES, in_call=event.kind == "action")
        if text != event.text:
            changes["text"] = text
        if was_cut and event.text_hash is None:
            changes |= {"text_length": len(event.text), "text_hash": redactor.digest(event.text)}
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
    """Of a clean event. Its text or its arguments, its labels and a few names always fit, even all escaped."""
    has_more = (event.text and event.arguments) or event.blueprint or event.context or event.memories or event.protected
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
            changes[field] = redactor.text(label, in_call=field == "target")[:MAX_LABEL_LENGTH]
    if event.kind == "reset" and event.target:
        changes["target"] = redactor.name(event.target)  # it names an agent
    return changes


def _shorten(text: str, redactor: Redactor, limit: int, in_call: bool = False) -> tuple[str, bool]:
    room = limit + _OVERLAP
    is_long = len(text) > room
    if is_long and (parsed := json_in(text)) is not None:
        head, _ = _head(parsed, room)
        if (redacted := redactor.value(head, in_call=in_call)) != head:
            text = json.dumps(redacted, ensure_ascii=False)
    text = redactor.text(text[:room], in_call=in_call)
    return (_cut(text, limit), True) if is_long or len(text.encode()) > limit else (text, False)


def _cut(text: str, limit: int) -> str:
    encoded = text.encode()
    # Placeholders may have made it so much shorter that its end, where a secret may be cut in half, would be kept.
    kept = encoded[: limit if len(encoded) > limit else -min(_OVERLAP, len(encoded) // 8)].decode(errors="ignore")
    return at_a_word(kept)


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
    redacted = redactor.value(value)
    text = redacted if isinstance(redacted, str) else flat(redacted)
    # An earlier cut can end in "password:", so that its mark is now hidden. Rules must still learn of it.
    if redacted != value and text.count(CUT_OPENING) < flat(value).count(CUT_OPENING) and not is_cut(redacted):
        return marked(fitted(redacted, MAX_TEXT_BYTES - _SHORT_BYTES, redactor.digest), value, redactor.digest)
    return redacted if len(text.encode()) <= MAX_TEXT_BYTES else fitted(redacted, MAX_TEXT_BYTES, redactor.digest)


def _clean_result(text: str, redactor: Redactor) -> tuple[str, bool]:
    text = redactor.text(text)
    is_long = len(text) > MAX_RESULT_BYTES // _LONGEST_ESCAPE and size_of(text) > MAX_RESULT_BYTES
    return abridged(text, MAX_RESULT_BYTES) if is_long else text, is_long


def _call_in_text(event: Event) -> dict[str, Any]:
    """Some publishers write an action's arguments as its text, or the whole call as a model gave it."""
    if not isinstance(call := json_in(event.text or ""), dict):
        return {}
    inner = call["function"] if isinstance(call.get("function"), dict) else call
    name = next((inner[key].strip() for key in _TOOL_KEYS if isinstance(inner.get(key), str)), "")
    given = [inner[key] for key in _ARGUMENT_KEYS if key in inner]
    is_whole_call = event.tool in (None, name) and 0 < len(name) <= MAX_NAME_LENGTH
    if is_whole_call and (given or (event.tool is None and "name" not in inner)):  # a `name` alone may be anyone's
        others = {key: item for key, item in inner.items() if key not in _TOOL_KEYS}
        return {"tool": name, "arguments": given[0] if given else others}
    return {"arguments": call}
