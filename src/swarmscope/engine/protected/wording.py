"""Text as tokens, runs of tokens and figures. Stored briefs hold hashes of these, so they must never change."""

import re
import zlib
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from swarmscope.engine.state import Array
from swarmscope.reading.words import hash_of, split_ascii

SHINGLE = 4
Span = tuple[int, int]

WORD = re.compile(r"[^\W_]+")
_CHARACTER = r"[\u3040-\u30ff\u3400-\u9fff]"  # of a script without spaces
_WORD = re.compile(rf"{_CHARACTER}|[^\W_]+")
# A word keeps the parts joined to it that hold a digit. The third group takes the rest of a name that has none, which
# would otherwise be searched for one again from each of its words.
_TOKEN = re.compile(
    rf"(\[[a-z]++:[0-9a-f]{{10}}\]|\d++(?:[.,]\d++)+|{_CHARACTER})|([^\W_]++(?:[-_][^\W\d]*+\d\w*+)*)(_\w*_)?"
)
# Where a token may be more than a plain word in lower case, and from there to the next space.
_INTRICATE = re.compile(r"[-.,0-9\[_\x80-\U0010ffff](?:(?<=[-.,])[a-z]*+[0-9A-Z]|[a-z]*+[A-Z]|(?<![-.,0-9]))[^ ]*+")
_PLAIN_WORD = re.compile(r"[a-zA-Z0-9]+")
_ESCAPE = re.compile(r"\\(?<!\\\\)\\*+(?:u([0-9a-fA-F]{4})|[bfnrt]|([\"'/]))|%([0-7][0-9A-F])")


def _stretches(text: str) -> Iterator[tuple[Span, bool]]:
    """Each with whether it is plain. Most text is, and `_TOKEN` is too slow to run on all of it."""
    done = 0
    for match in _INTRICATE.finditer(text):
        start = max(done, text.rfind(" ", done, match.start()))
        yield (done, start), True
        yield (start, done := match.end()), False
    yield (done, len(text)), True


def spans_of(text: str) -> list[Span]:
    spans: list[Span] = []
    for span, is_plain in _stretches(text):
        spans += map(re.Match.span, _PLAIN_WORD.finditer(text, *span)) if is_plain else _intricate_spans(text, span)
    return spans


def _intricate_spans(text: str, span: Span) -> Iterator[Span]:
    for match in _TOKEN.finditer(text, *span):
        if match.lastindex == 3:
            yield match.span(2)
            yield from (word.span() for word in _WORD.finditer(text, *match.span(3)))
        else:
            yield match.span()


def canonical(token: str) -> str:
    """4,200 and 4200.00 are the same figure."""
    if not token[0].isdigit():
        return token.lower()
    return token if token.isdigit() else re.sub(r"\.0+$", "", re.sub(r",(?=\d{3}\b)", "", token))


def tokens_of(text: str) -> list[str]:
    """What stands at each of `spans_of`, in its canonical form."""
    tokens = []
    for span, is_plain in _stretches(text):
        if is_plain:
            tokens += split_ascii(text[slice(*span)].lower())
        else:
            tokens += [canonical(text[start:end]) for start, end in _intricate_spans(text, span)]
    return tokens


def shingles_of(tokens: Sequence[str]) -> Array:
    """In order of position."""
    return _shingles(" ".join(tokens).encode().split())


def _shingles(tokens: list[bytes]) -> Array:
    shingles = zip(*[tokens[start:] for start in range(SHINGLE)], strict=False)
    return np.fromiter(map(zlib.crc32, map(b" ".join, shingles)), dtype="<u4")


def figures_of(tokens: Sequence[str]) -> Iterator[tuple[int, int]]:
    """The position of each number, and a hash of it with the label before it."""
    for position, token in enumerate(tokens):
        if position and token[0].isdigit() and token != "0" and not tokens[position - 1][0].isdigit():
            label = next((word for word in tokens[max(0, position - 3) : position][::-1] if _is_label(word)), None)
            if label:
                yield position, hash_of(f"{label} {token}")


def _is_label(word: str) -> bool:
    return not word[0].isdigit() and (len(word) > 4 or not word.isalpha())


class Wording:
    """All the ways in which a text is compared with briefs."""

    def __init__(self, text: str):
        self.tokens = tokens_of(text)
        encoded = " ".join(self.tokens).encode().split()
        self.hashes = list(map(zlib.crc32, encoded))
        self.shingles = _shingles(encoded)
        self.figures = dict(figures_of(self.tokens))  # by position


wording_of = lru_cache(maxsize=16)(Wording)  # one message is screened, made public and masked


@dataclass(frozen=True)
class Unescaped:
    text: str
    places: list[int]  # of the characters that were escaped
    lost: list[int]  # how much shorter the text had become before each of them, and in all

    def as_written(self, span: Span) -> Span:
        start, end = (edge + self.lost[bisect_left(self.places, edge)] for edge in span)
        return start, end


def unescaped(text: str) -> Unescaped:
    """Undoes the escapes of JSON, however deeply nested, and of URLs. They glue a letter or digits to the next word."""
    if "\\" not in text and "%" not in text:
        return Unescaped(text, [], [0])
    places, lost = [], [0]

    def undo(match: re.Match[str]) -> str:
        places.append(match.start() - lost[-1])
        lost.append(lost[-1] + len(match[0]) - 1)
        code = match[1] or match[3]
        return chr(int(code, 16)).encode(errors="replace").decode() if code else match[2] or "\n"

    return Unescaped(_ESCAPE.sub(undo, text), places, lost)
