"""Stored values as JSON with their field names, so that a test can compare them exactly."""

import hashlib
from enum import Enum

import msgspec
import numpy as np


def plain(value):
    if isinstance(value, msgspec.Struct):
        return {name: plain(getattr(value, name)) for name in value.__struct_fields__}
    if isinstance(value, np.ndarray):
        return f"{value.dtype.str} {value.shape} {plain(value.tobytes())}"
    if isinstance(value, bytes | bytearray | msgspec.Raw):
        return hashlib.sha256(bytes(value)).hexdigest()[:16]
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    return [plain(item) for item in value] if isinstance(value, list | tuple) else value


def narrowed(found, expected):
    """`found` without the fields that were added since `expected` was written."""
    if isinstance(found, dict) and isinstance(expected, dict):
        return {key: narrowed(found[key], expected[key]) for key in found if key in expected}
    if isinstance(found, list) and isinstance(expected, list) and len(found) == len(expected):
        return [narrowed(*pair) for pair in zip(found, expected, strict=True)]
    return found


def each_call_once(found, expected):
    """Both views of a swarm, less the second verdict that releases listed for a call whose review had ended."""
    once = [one for one in expected["swarm"]["held"] if not (one["status"] == "blocked" and one["review"])]
    found = found | {"swarm": found["swarm"] | {"held": found["swarm"]["held"][: len(once)]}}
    return found, expected | {"swarm": expected["swarm"] | {"held": once}}
