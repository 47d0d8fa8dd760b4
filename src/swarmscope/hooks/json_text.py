"""Edits a JSON file in place, so that its layout and its comments, which Gemini CLI allows, stay as they are."""

import json
import re
from typing import Any, NamedTuple

_STRING_OR_COMMENT = re.compile(r'"(?:[^"\\]|\\.)*+"?|(//[^\r\n]*|/\*.*?(?:\*/|\Z)|\A\ufeff)', re.DOTALL)
_BETWEEN = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder()

Keys = tuple[str | int, ...]


class _Span(NamedTuple):
    start: int  # of its name, if it has one
    value: int
    end: int


class JsonText:
    """Raises ValueError if the text is not JSON."""

    def __init__(self, text: str):
        self._set(text)

    def append(self, keys: Keys, value: Any, name: str | None = None) -> None:
        """To the list at `keys`, or with a `name` to the object."""
        parent = self._find(keys)
        last = max(self._children(parent).values(), default=None)
        item = (
            self._line_break(len(keys) + 1)
            + (f"{json.dumps(name)}: " if name else "")
            + self._dump(value, len(keys) + 1)
        )
        # After any comment that ends the last item's line.
        end = len(self.text[: parent.end - 1].rstrip())
        if last:
            self._set(f"{self.text[: last.end]},{self.text[last.end : end]}{item}{self.text[end:]}")
        else:
            self._set(self.text[:end] + item + self._line_break(len(keys)) + self.text[parent.end - 1 :])

    def replace(self, keys: Keys, value: Any) -> None:
        span = self._find(keys)
        self._set(self.text[: span.value] + self._dump(value, len(keys)) + self.text[span.end :])

    def delete(self, keys: Keys) -> None:
        span, text = self._find(keys), self.text
        before, after = self._bare[: span.start].rstrip(), self._bare[span.end :].lstrip()
        start, end = len(text[: span.start].rstrip()), span.end
        if after.startswith(","):
            comma = len(text) - len(after)
            self._set(text[: span.start] + (text[end:comma] + text[comma + 1 :]).lstrip())
            return
        if start > len(before) and not text[end:].lstrip(" \t").startswith(("\r", "\n")):
            start = span.start  # or a comment would swallow the rest of the line
        if before.endswith(","):
            self._set(text[: len(before) - 1] + text[len(before) : start] + text[end:])
        else:
            self._set(text[:start] + (text[end:].lstrip() if start == len(before) else text[end:]))

    def _set(self, text: str) -> None:
        self.text = text
        self._bare = _STRING_OR_COMMENT.sub(lambda found: re.sub(".", " ", found[0]) if found[1] else found[0], text)
        self.value = json.loads(self._bare)

    def _find(self, keys: Keys) -> _Span:
        start = self._next(0)
        span = _Span(start, start, len(self._bare.rstrip()))
        for key in keys:
            span = self._children(span)[key]
        return span

    def _children(self, parent: _Span) -> dict[str | int, _Span]:
        children: dict[str | int, _Span] = {}
        end = parent.value + 1
        while (start := self._next(end)) < parent.end - 1:
            key, end = (
                _DECODER.raw_decode(self._bare, start) if self._bare[parent.value] == "{" else (len(children), start)
            )
            value = self._next(end)
            end = _DECODER.raw_decode(self._bare, value)[1]
            children[key] = _Span(start, value, end)
        return children

    def _next(self, position: int) -> int:
        between = _BETWEEN.match(self._bare, position)
        return between.end() if between else position

    def _indent(self) -> str:
        found = re.search(r'\n([ \t]+)"', self._bare)
        return found[1] if found else "  "

    def _line_break(self, depth: int) -> str:
        return ("\r\n" if "\r\n" in self.text else "\n") + self._indent() * depth

    def _dump(self, value: Any, depth: int) -> str:
        return json.dumps(value, indent=self._indent()).replace("\n", self._line_break(depth))
