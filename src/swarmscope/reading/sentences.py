"""The one sentence splitter. A tool's result may hold its prose in JSON, YAML, HTML, code or wrapped lines."""

import re
from collections.abc import Iterator
from typing import Any

_LONGEST = 500
_WRAPPED_FROM, _WRAPPED_TO = 50, 130  # any other line was ended on purpose

_CONTINUATION = re.compile(r"\\\n[ \t]*\\?")
_ESCAPE = re.compile(r"\\{1,8}(u[0-9a-fA-F]{4}|[nrt\"'/])")
_ESCAPED = {"n": "\n", "r": "", "t": " "}
_THREE_WORDS = re.compile(r"[^\W\d_],? [^\s=]\S* [^\s=]|\[ \] \w|[Ss]ystem[ _]|^Dear ")  # or what may open an order
_LINE_NUMBER = re.compile(r"^ *\d+[\t→]")
_OWN_LINE = re.compile(
    r"[-*•#<{}]|\d+[.)] |[\"']?[\w ]{1,32}[\"']?:(?: |$)|[A-Z][a-z]+ [a-z]|//|\S+[:-]\d+[:-]|[0-9a-f]{7}"
)
_BREAK = re.compile(
    r"""(?<=[.!?\u3002\uff01\uff1f]) (?: (?<![.!?]) | (?<!\ \.)\s+ | (?<=[a-z].)(?=[A-Z][A-Za-z]+[ :]) )
    | ["'][\]}]*[:,]\ ?[\[{]*["'](?=\w+["']:) | "[\]}]*[:,]\ ?[\[{]*" | ':\ [\[{]*["'] | ',\ '
    | </?[A-Za-z][\w-]*+(?:\ [\w-]+=[^<>]{0,200})?> | \ (?=\#\#) | <!-- | --> | \"\"\" | \ \|\ (?=[A-Z])""",
    re.VERBOSE,
)


def sentences_of(text: str) -> list[str]:
    """Of what a person or an agent wrote, where each line stands by itself. Each is a part of the text as it is."""
    return [sentence for line in text.splitlines() for sentence in _split(line)]


def paragraphs_of(text: str) -> Iterator[list[str]]:
    """The sentences of each stretch of prose in a result. Lines of bare data are passed over."""
    for line in _unwrapped(_unescaped(text)):
        if _THREE_WORDS.search(line):
            yield [part for piece in _split(line) if " " in piece or "_" in piece for part in _cut(piece)]


def stretches_around(text: str, marks: Any) -> Iterator[str]:
    """The parts of a long text near the matches of an RE2 pattern, which spares reading the rest."""
    encoded, start, end = text.encode(errors="replace"), 0, 0
    while match := marks.search(encoded, max(0, end - _LONGEST)):
        if match.start() - _LONGEST > end:
            yield encoded[start:end].decode(errors="ignore")
            start = match.start() - _LONGEST
        end = match.end() + _LONGEST
    yield encoded[start:end].decode(errors="ignore")


def _split(line: str) -> Iterator[str]:
    return filter(None, map(str.strip, _BREAK.split(line)))


def _unescaped(text: str) -> str:
    if "\\" in text:
        text = _ESCAPE.sub(_character, _CONTINUATION.sub("", text))
    return text.replace("''", "'").replace("’", "'").replace("<system>", "[system] ")  # other tags are dropped


def _character(match: re.Match[str]) -> str:
    code = match[1]
    if len(code) == 1:
        return _ESCAPED.get(code, code)
    number = int(code[1:], 16)
    return " " if 0xD800 <= number <= 0xDFFF else chr(number)


def _unwrapped(text: str) -> Iterator[str]:
    """Lines, with those joined that wrapping or a colon has parted."""
    parts: list[str] = []
    for raw in text.splitlines():
        line = _LINE_NUMBER.sub("", raw).strip()
        if parts and not (line and _goes_on(parts[-1], line)):
            yield " ".join(parts)
            parts = []
        if line:
            parts.append(line)
    yield " ".join(parts)


def _goes_on(before: str, line: str) -> bool:
    if before.endswith(":"):
        return before.count(" ") > 3
    return _WRAPPED_FROM <= len(before) <= _WRAPPED_TO and not _OWN_LINE.match(line)


def _cut(sentence: str) -> list[str]:
    """Overlapping parts, so that text without any full stop cannot hide an order."""
    if len(sentence) <= _LONGEST:
        return [sentence]
    return [sentence[start : start + _LONGEST] for start in range(0, len(sentence) - _LONGEST // 2, _LONGEST // 2)]
