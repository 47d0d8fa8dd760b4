"""Replaces secrets with keyed hashes, so that equal secrets still match and different ones still differ."""

import hmac
import json
import re
from collections.abc import Callable, Iterable
from functools import cached_property, lru_cache, partial
from typing import Any

import re2

from swarmscope.ingest.decoding import json_in
from swarmscope.ingest.named_values import is_secret_name, name_before, name_of, named_values
from swarmscope.ingest.redaction_key import text_key
from swarmscope.ingest.secret_assignments import assigned_values
from swarmscope.ingest.secret_shapes import (
    HAS_ASSIGNMENT,
    HAS_QUOTED_NAME,
    MAY_HAVE_FIELDS,
    PRIVATE_KEY,
    SHAPES,
    Hints,
    Shape,
    hints_in,
)
from swarmscope.ingest.secret_shapes_in_names import MAY_BE_SECRET, SHAPES_IN_NAMES
from swarmscope.ingest.secret_values import end_in_quotes, end_of_word, is_secret
from swarmscope.schemas.errors import SettingsError
from swarmscope.schemas.events import MAX_DEPTH, MAX_NAME_LENGTH, MAX_TEXT_BYTES
from swarmscope.schemas.input_settings import RedactionSettings

_PLACEHOLDER = r"\[(?:key|token|password|email|card|secret):[0-9a-f]{10}\]"
PLACEHOLDER = re.compile(f"({_PLACEHOLDER})")  # `[kind:hash]`. Equal secrets have equal placeholders.
# Separators that end in a letter or digit: as JSON, a repr or a URL spells them, and a terminal's colours.
_SEPARATOR = re.compile(
    rf"({_PLACEHOLDER}|\\[nrtbf]|\\u00[01][0-9a-fA-F]|\\x[01][0-9a-f]|%(?:0[9AD]|2[0267C]|3[AD])|\[[0-9;]{{1,12}}m)"
)
_HIDDEN = re.compile(rf"(?i:bearer |basic )?{_PLACEHOLDER}")
_LAST_NAME = re.compile(r"(?<![\w-])([\w-]{1,64}+)[^\w-]{0,8}+$")
_NOT_A_DIGIT = re.compile(r"\D")
_HAS_PRIVATE_KEY = SHAPES.index(PRIVATE_KEY)
_MAX_PASSES = 4
_NAMES_KEPT = 1024
_TEXTS_KEPT = 64
_WORTH_KEEPING = 256  # characters


def placeholder(key: str, label: str, secret: str) -> str:
    return f"[{label}:{_digest(key, _NOT_A_DIGIT.sub('', secret) if label == 'card' else secret)[:10]}]"


def _digest(key: str, text: str) -> str:
    return hmac.digest(key.encode(), text.encode(errors="replace"), "sha256").hex()


class Redactor:
    """Redacting twice changes nothing more, so publishers and intake can both do it.

    Only `name` is free of disk and chance: all else may read or make the user's key.
    """

    def __init__(self, settings: RedactionSettings):
        self._settings, self._enabled = settings, settings.enabled
        self._own_shapes = [Shape("secret", _compile("patterns", pattern)) for pattern in settings.patterns]
        self._allowed = [(entry, _compile("allow", entry)) for entry in settings.allow]
        self._names: dict[str, str] = {}  # the same few are on every event
        self._remembered = lru_cache(_TEXTS_KEPT)(self._search)  # a brief comes again with each run

    @cached_property
    def key(self) -> str:
        """Of all placeholders but those in names."""
        return text_key(self._settings)

    def text(self, text: str, in_call: bool = False) -> str:
        """An e-mail address keeps its domain. Text that is JSON is also redacted by its structure."""
        return self._text(text, 0, in_call) if self._enabled else text

    def value(self, value: Any, in_call: bool = True) -> Any:
        """Redact a JSON value, also going by the names of its fields. In a call, all that a shell might run stays."""
        return self._value(value, 0, in_call, False) if self._enabled else value

    def name(self, name: str) -> str:
        """A swarm, run or agent as state is keyed by it, so what this gives for a name must never change.

        That is why the allow-list does not apply, an e-mail address loses its domain, and no key is made for it.
        """
        if not self._enabled or len(name) <= 5:
            return name
        if (hidden := self._names.get(name)) is not None:
            return hidden
        if len(self._names) >= _NAMES_KEPT:
            self._names.clear()
        hidden = name
        for shape in (*self._own_shapes, *(SHAPES_IN_NAMES if MAY_BE_SECRET.search(name) else ())):
            hidden = _replace(hidden, shape, PLACEHOLDER, self._in_name)
        # A placeholder can be longer than its secret, and the name must still pass validation.
        hidden = self._names[name] = hidden[: max(len(name), MAX_NAME_LENGTH)]
        return hidden

    def identifier(self, identifier: str) -> str:
        """An event's id, or a reference to one. A plain number stays, as one long id in ten passes for a card."""
        hidden = identifier if identifier.isdigit() else self.text(identifier)
        return hidden if len(hidden) <= MAX_NAME_LENGTH else self.placeholder("secret", identifier)

    def digest(self, text: str) -> str:
        """64 hex digits that tell texts apart, and against which nobody without the key can check a guess."""
        return _digest(self.key, text)

    def hashable(self, text: str) -> str:
        """What to make an id from, in place of a text that has not been redacted. A text with no secret stays."""
        may_hold_one = self._own_shapes or hints_in(text) not in ((), (MAY_HAVE_FIELDS,))
        return self.digest(text) if self._enabled and may_hold_one else text

    def placeholder(self, label: str, secret: str) -> str:
        return placeholder(self.key, label, secret)

    def _text(self, text: str, depth: int, in_call: bool) -> str:
        hints = hints_in(text)
        if not hints and not self._own_shapes:
            return text
        search = self._remembered if _WORTH_KEEPING < len(text) <= MAX_TEXT_BYTES else self._search
        return search(text, depth, in_call, hints)

    def _search(self, text: str, depth: int, in_call: bool, hints: Hints) -> str:
        parsed = json_in(text) if depth < MAX_DEPTH else None
        if parsed is not None and (redacted := self._value(parsed, depth + 1, in_call, False)) != parsed:
            text = json.dumps(redacted, ensure_ascii=False)
            hints = hints_in(text)
        # A placeholder ends a word, and so can uncover a secret that was joined to another.
        for _ in range(_MAX_PASSES):
            before = text
            if _HAS_PRIVATE_KEY in hints:  # first, or a name before it would take only its first word
                text = _replace(text, PRIVATE_KEY, PLACEHOLDER, partial(self._in_text, in_call))
            if HAS_QUOTED_NAME in hints:
                text = self._hide_values(text, named_values(text))
            if HAS_ASSIGNMENT in hints:
                text = self._hide_values(text, assigned_values(text, in_call))
            text = self._hide_shapes(text, hints, in_call)
            if text == before:
                break
            hints = hints_in(text)
        return text

    def _hide_shapes(self, text: str, hints: Hints, in_call: bool) -> str:
        for shape in (*self._own_shapes, *(SHAPES[number] for number in hints if number < len(SHAPES))):
            separator = _SEPARATOR if shape.starts_a_word else PLACEHOLDER
            text = _replace(text, shape, separator, partial(self._in_text, in_call))
        return text

    def _hide_values(self, text: str, places: Iterable[tuple[int, int, int]]) -> str:
        pieces, done = [], 0
        for name_end, start, end in places:
            if not self._allows_name_before(text, name_end):
                pieces += [text[done:start], self._hide_whole(text[start:end])]
                done = end
        return "".join(pieces) + text[done:]

    def _hide_whole(self, secret: str) -> str:
        """A secret of a known shape gets the placeholder that it has anywhere else."""
        if not secret or _HIDDEN.fullmatch(secret) or self._allows(secret):
            return secret
        by_shape = self._hide_shapes(secret, hints_in(secret), False)
        return by_shape if _HIDDEN.fullmatch(by_shape) else self.placeholder("password", secret)

    def _value(self, value: Any, depth: int, in_call: bool, is_hidden: bool) -> Any:
        if isinstance(value, str):
            return self._hide_whole(value) if is_hidden else self._text(value, depth, in_call)
        if isinstance(value, dict):
            return {
                self._text(key, depth + 1, in_call): self._value(
                    item, depth + 1, in_call, is_hidden or self._is_under(name_of(key, value), item)
                )
                for key, item in value.items()
            }
        if isinstance(value, list):
            return [
                self._value(item, depth + 1, in_call, is_hidden or self._is_under(name_before(place, value), item))
                for place, item in enumerate(value)
            ]
        if type(value) is int and (is_hidden or value > 10**13):
            hidden = self._value(str(value), depth, in_call, is_hidden)
            return value if hidden == str(value) else hidden
        return value

    def _is_under(self, name: object, value: object) -> bool:
        if not isinstance(name, str) or self._allows(name):
            return False
        if is_secret_name(name):
            return not (isinstance(value, int) and name.endswith("s"))  # "cookies": 12 is a count
        is_text = isinstance(value, str)
        return (is_text or type(value) is int) and is_secret(name, str(value), is_literal=is_text, is_assigned=True)

    def _in_name(self, shape: Shape, match: re.Match[str], group: int) -> str:
        return placeholder(self._settings.key.get_secret_value(), shape.label, match[group])

    def _in_text(self, in_call: bool, shape: Shape, match: re.Match[str], group: int) -> str:
        text, (start, end) = match.string, match.span(group)
        cut = end
        if shape.ends == "before a command":
            is_quoted = text.endswith(("'", '"'), 0, start) or text.startswith(("'", '"'), end)
            cut = end_in_quotes(text, start, end)
            cut = cut if is_quoted or not in_call or " " not in text else end_of_word(text, start, cut, in_call)
        secret, label = text[start:cut], shape.label
        if not secret or self._allows(secret) or (label == "password" and self._allows_name_before(text, start)):
            return match[group]
        return self.placeholder(label, secret) + (secret[secret.index("@") :] if label == "email" else text[cut:end])

    def _allows(self, text: str) -> bool:
        return any(
            text == entry or pattern.fullmatch(text.encode(errors="replace")) for entry, pattern in self._allowed
        )

    def _allows_name_before(self, text: str, position: int) -> bool:
        name = _LAST_NAME.search(text[max(0, position - 80) : position]) if self._allowed else None
        return name is not None and self._allows(name[1])


def _replace(
    text: str, shape: Shape, separator: re.Pattern[str], substitute: Callable[[Shape, re.Match[str], int], str]
) -> str:
    def hide(match: re.Match[str]) -> str:
        group = 0 if shape.label == "secret" else match.lastindex or 0
        if not shape.confirm(match[group]):
            return match[0]
        start, end = (edge - match.start() for edge in match.span(group))
        return match[0][:start] + substitute(shape, match, group) + match[0][end:]

    pieces = separator.split(text)
    pieces[::2] = [shape.pattern.sub(hide, piece) for piece in pieces[::2]]
    return "".join(pieces)


def _compile(setting: str, pattern: str) -> Any:
    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(pattern, options)
    except re2.error as error:
        raise SettingsError(f"redaction.{setting}: {pattern!r} is not an RE2 expression: {error}") from None
