"""Turns untrusted bytes into JSON values that are safe to handle."""

import json
import math
import re
from typing import Any

from swarmscope.schemas.errors import BadEventError
from swarmscope.schemas.events import MAX_DEPTH, MAX_EVENT_BYTES

MAX_DOCUMENT_BYTES = 64 * 2**20  # a trace or a conversation, which holds many events
_TOO_DEEP = f"nested deeper than the limit of {MAX_DEPTH}"
_OPENS_JSON = re.compile(r"\s{0,64}[\[{]")
_SURROGATE = re.compile("[\ud800-\udfff]")
_ESCAPED_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")


def too_large(limit: int) -> str:
    return f"larger than the limit of {limit // 2**20} MiB"


TOO_LARGE = too_large(MAX_EVENT_BYTES)


def json_in(text: str) -> Any:
    """The object or list that a text spells, or None."""
    if not _OPENS_JSON.match(text):
        return None
    try:
        return decode_json(text, MAX_DOCUMENT_BYTES)
    except BadEventError:
        return None


def decode_json(data: bytes | str, limit: int = MAX_EVENT_BYTES) -> Any:
    """Parse one JSON value within the size and depth limits, or raise BadEventError."""
    if len(data) > limit:
        raise BadEventError(too_large(limit))
    text = _decode_text(data) if isinstance(data, bytes) else data
    if not text.isascii():
        try:
            if len(text.encode()) > limit:
                raise BadEventError(too_large(limit))
        except UnicodeEncodeError:
            raise BadEventError("not valid UTF-8; for a file in another encoding, set input.encoding") from None
    try:
        value = _DECODER.decode(text.lstrip("\ufeff"))
    except RecursionError:
        raise BadEventError(_TOO_DEEP) from None
    except json.JSONDecodeError as error:
        raise BadEventError(f"not valid JSON: {error.msg.removesuffix(' at')} at character {error.pos + 1}") from None
    except ValueError:
        raise BadEventError("not valid JSON: a number is too long") from None
    if text.count("[") + text.count("{") > MAX_DEPTH:
        _check_depth(value)
    if _ESCAPED_SURROGATE.search(text):
        # Half an emoji, left by a producer that cut a string, cannot be written as UTF-8.
        value = json.loads(well_formed(json.dumps(value, ensure_ascii=False)))
    return value


def well_formed(text: str) -> str:
    try:
        text.encode()  # many times quicker than the search
    except UnicodeEncodeError:
        return _SURROGATE.sub("\ufffd", text)
    return text


def _decode_text(data: bytes) -> str:
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        raise BadEventError(f"not valid {error.encoding.upper()} at byte {error.start + 1}") from None


def _finite(text: str) -> float | str:
    number = float(text)
    return number if math.isfinite(number) else text


_DECODER = json.JSONDecoder(strict=False, parse_constant=str, parse_float=_finite)


def _check_depth(value: Any) -> None:
    level = [value]
    for _ in range(MAX_DEPTH):
        level = [
            child
            for parent in level
            if parent and isinstance(parent, dict | list)
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if type(child) in (dict, list)
        ]
        if not level:
            return
    raise BadEventError(_TOO_DEEP)
