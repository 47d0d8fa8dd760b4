"""Turns untrusted bytes into JSON values that are safe to handle."""

import json
import math
import re
from typing import Any

from swarmscope.schemas.errors import BadEventError
from swarmscope.schemas.events import MAX_DEPTH, MAX_EVENT_BYTES

TOO_LARGE = f"larger than the limit of {MAX_EVENT_BYTES // 2**20} MiB"
_TOO_DEEP = f"nested deeper than the limit of {MAX_DEPTH}"
_SURROGATE = re.compile("[\ud800-\udfff]")
_ESCAPED_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")


def decode_json(data: bytes | str) -> Any:
    """Parse one JSON value within the size and depth limits, or raise BadEventError."""
    if len(data) > MAX_EVENT_BYTES:
        raise BadEventError(TOO_LARGE)
    text = _decode_text(data) if isinstance(data, bytes) else data
    if not text.isascii():
        try:
            if len(text.encode()) > MAX_EVENT_BYTES:
                raise BadEventError(TOO_LARGE)
        except UnicodeEncodeError:
            raise BadEventError("not valid UTF-8; for a file in another encoding, set input.encoding") from None
    try:
        value = json.loads(text.lstrip("\ufeff"), strict=False, parse_constant=str, parse_float=_finite)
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
    return _SURROGATE.sub("\ufffd", text)


def _decode_text(data: bytes) -> str:
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        raise BadEventError(f"not valid {error.encoding.upper()} at byte {error.start + 1}") from None


def _finite(text: str) -> float | str:
    number = float(text)
    return number if math.isfinite(number) else text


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
