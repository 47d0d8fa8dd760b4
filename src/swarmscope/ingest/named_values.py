"""Finds the values under secret names: in JSON, and in text that only resembles it, as a repr or a cut one does."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any

import re2

from swarmscope.ingest.secret_shapes import SECRET_NAME
from swarmscope.ingest.secret_values import end_in_quotes, is_not_a_word

_NAME = rf"(?:{SECRET_NAME}|(?:pass(?:word|phrase|code)|secret|(?:api|access|private)[_ -]?key|cookie|credential)s)"
_QUOTED_NAME = re2.compile(rf"""(?i){_NAME}(\\{{0,7}})["'][ \t]*:""".encode())
_SECRET_FIELD = re.compile(rf"(?:{_NAME}|(?:access|auth|refresh|session|api|bearer)[_ -]?tokens)$", re.IGNORECASE)


@lru_cache(1024)
def _is_secret_ending(ending: str) -> bool:
    return _SECRET_FIELD.search(ending) is not None


def is_secret_name(name: str) -> bool:
    return _is_secret_ending(name[-40:])


def name_of(key: str, fields: dict[str, Any]) -> object:
    """Headers and variables are often listed as {"name": "Cookie", "value": ...}."""
    if key not in ("value", "Value"):
        return key
    return next((fields[field] for field in ("name", "key", "Name", "Key") if field in fields), None)


def name_before(place: int, items: list[Any]) -> str | None:
    """A command's ["--password", ...], or a header as a pair."""
    name, item = items[place - 1], items[place]
    if not place or not isinstance(name, str) or not isinstance(item, str) or " " in name or item.startswith("-"):
        return None
    is_pair = len(items) == 2 and is_not_a_word(item) and not is_secret_name(item)
    return name if name.startswith("--") or is_pair else None


@cache
def _token(backslashes: int) -> re.Pattern[str]:
    """Within a JSON string, the quotes have backslashes before them."""
    escape = r"\\" * backslashes
    return re.compile(
        rf"""[bu]?{escape}(?P<quote>["'])(?P<string>.*?)(?:(?<!\\){escape}(?P=quote)|$)(?P<key> ?:)?|"""
        r"(?P<placeholder>\[[a-z]{3,8}:[0-9a-f]{10}\])|(?P<number>\d++(?![.\w]))|"
        r"(?P<opens>[\[{(])|(?P<closes>[\]})])|(?P<gap>\s++|\\[nrt])|[\w.]++|.",
        re.MULTILINE,
    )


def named_values(text: str) -> Iterator[tuple[int, int, int]]:
    """For each string or whole number under a secret name: where the name ends, and the value's start and end."""
    position, places = 0, text.encode("ascii", "replace")  # a byte for each character
    while name := _QUOTED_NAME.search(places, position):
        position, depth = name.end(), 0
        for token in _token(len(name[1])).finditer(text, position):
            if token["gap"]:
                continue
            depth += bool(token["opens"]) - bool(token["closes"])
            if token["string"] and not (token["key"] and depth):
                yield name.start(1), token.start("string"), end_in_quotes(text, *token.span("string"))
            elif token["number"] and (depth or text[name.start(1) - 1] != "s"):  # "cookies": 12 is a count
                yield name.start(1), *token.span()
            elif depth <= 0 and not token["closes"]:
                break
            position = token.end()
            if depth <= 0:
                break
