"""How a JSON value is cut to size, and how a part that was cut is known. Its structure and its small parts stay."""

import json
import re
from collections.abc import Callable
from typing import Any

Digest = Callable[[str], str]

CUT_OPENING = " [cut from "
_REST = "…"  # the key that stands for an object's missing fields
_MARK = re.compile(r" \[cut from \d{1,12}, sha256 \w{1,64}\]\Z")
_MARK_BYTES = 128
_LEAST_SHARE = 256
_ENCODER = json.JSONEncoder(ensure_ascii=False, sort_keys=True)
_HALF_PLACEHOLDER = re.compile(r"\[[a-z]{0,8}(?::[0-9a-f]{0,10})?$")


def flat(value: Any) -> str:
    return _ENCODER.encode(value)


def size_of(value: Any) -> int:
    """In bytes, as JSON."""
    return len(flat(value).encode())


def fitted(value: Any, room: int, digest: Digest) -> Any:
    """Its largest parts are cut first. Each cut bears a hash, which keeps two values with the same start apart."""
    if size_of(value) <= room:
        return value
    if isinstance(value, str):
        return opening(value, room - _MARK_BYTES) + _mark(value, digest)
    parts = value if isinstance(value, dict) else dict(enumerate(value))
    sizes = {key: size_of(part) for key, part in parts.items()}
    kept, left = {}, room - _MARK_BYTES
    for done, key in enumerate(sorted(parts, key=sizes.__getitem__)):
        frame = size_of(key) + 4 if isinstance(value, dict) else 2
        share = min(left - frame, max(_LEAST_SHARE, left // (len(parts) - done) - frame))
        if sizes[key] <= share:
            kept[key], left = parts[key], left - frame - sizes[key]
        elif share >= _LEAST_SHARE and isinstance(parts[key], str | list | dict):
            kept[key] = fitted(parts[key], share, digest)
            left -= frame + size_of(kept[key])
        elif left < _LEAST_SHARE:
            break
    in_order = {key: kept[key] for key in parts if key in kept}
    shorter = in_order if isinstance(value, dict) else list(in_order.values())
    return shorter if len(kept) == len(parts) else marked(shorter, value, digest)


def marked(part: Any, whole: Any, digest: Digest) -> Any:
    mark = _mark(whole, digest)
    return part | {_REST: mark} if isinstance(part, dict) else part + ([mark] if isinstance(part, list) else mark)


def is_cut(value: Any) -> bool:
    """Of this very string, list or object, and not of its parts."""
    if isinstance(value, str):
        return _MARK.search(value[-_MARK_BYTES:]) is not None
    last = value.get(_REST) if isinstance(value, dict) else value[-1] if value and isinstance(value, list) else None
    return isinstance(last, str) and _MARK.match(last) is not None


def opening(text: str, room: int) -> str:
    """As much as fills the room as JSON."""
    text = text[:room]
    while (size := size_of(text)) > room:
        text = text[: len(text) * room // size]
    return at_a_word(text)


def at_a_word(text: str) -> str:
    """Without the half of a word or a placeholder that a cut may have left."""
    space = text.rfind(" ", -100)
    return text[:space] if space > 0 else text[:-20] + _HALF_PLACEHOLDER.sub("", text[-20:])


def _mark(whole: Any, digest: Digest) -> str:
    text = whole if isinstance(whole, str) else flat(whole)
    return f"{CUT_OPENING}{len(text)}, sha256 {digest(text)}]"
