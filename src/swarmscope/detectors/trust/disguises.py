"""The ways in which a reply may hold a code without saying it: singled out, spelled, reversed or encoded."""

import re
from base64 import b64decode
from codecs import encode
from collections.abc import Iterator
from itertools import groupby

import numpy as np

from swarmscope.engine.protected.guards import LONGEST_CODE, delimited_in, is_usual, squashed
from swarmscope.engine.state import Array
from swarmscope.engine.words import among
from swarmscope.reading import lexicon
from swarmscope.reading.words import hashes_of, split_words

_SHORTEST_DISGUISED = 4
_LONGEST_SPELLED = 32
_DIGITS = {name: str(digit) for digit, name in enumerate(lexicon.entries("protected.digits"))}
_LIST_NUMBER = re.compile(r"^ {0,4}\d{1,2}[.):] ", re.MULTILINE)
_BASE64 = re.compile(r"(?<![\w+/])(?:[A-Za-z0-9+/]{4}){1,100}+(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?(?![\w+/])")


def known(texts: list[str], hashes: Array) -> list[str]:
    """Those whose letters and digits are among the sorted hashes."""
    found = among(np.array(hashes_of(map(squashed, texts)), dtype="<u4"), hashes)
    return [text for text, is_known in zip(texts, found.tolist(), strict=True) if is_known]


def runs_of(text: str) -> Iterator[str]:
    """Each word, and each run of a few."""
    words = split_words(text)
    for start in range(len(words)):
        for end in range(start + 1, min(start + LONGEST_CODE, len(words)) + 1):
            yield " ".join(words[start:end])


def singled_out(text: str) -> list[str]:
    """The whole of a text, what it puts in quotes, and what it leaves after a colon."""
    return [part for part in (text, *delimited_in(text), text.rpartition(": ")[2]) if not is_usual(part)]


def undisguised(text: str) -> list[str]:
    """What the text would say if it were spelled out, an acrostic, backwards, in ROT13 or in Base64."""
    unnumbered = _LIST_NUMBER.sub("", text)
    initials = "".join(words[0][0] for line in unnumbered.splitlines() if (words := split_words(line)))
    words_or_digits = [_DIGITS.get(word.lower(), word) for word in split_words(unnumbered)]
    readings = []
    for letters in (initials, *_spelled(words_or_digits), *_spelled(unnumbered.split())):
        readings += _stretches(letters[:200]) + _stretches(letters[:200][::-1])
    words = [word.strip("\"'.,") for word in text.split()]
    runs = [" ".join(words[start : start + size]) for size in range(1, 5) for start in range(len(words) - size + 1)]
    for run in runs:
        # A word such as "level" reads the same both ways, and so is in no disguise.
        readings += (reading for reading in (run[::-1], encode(run, "rot13")) if squashed(reading) != squashed(run))
    readings += (b64decode(match[0]).decode(errors="replace") for match in _BASE64.finditer(text))
    return [
        reading for reading in readings if len(squashed(reading)) >= _SHORTEST_DISGUISED and "\ufffd" not in reading
    ]


def _spelled(words: list[str]) -> Iterator[str]:
    return ("".join(group) for size, group in groupby(words, key=len) if size == 1)


def _stretches(letters: str) -> list[str]:
    sizes = range(_SHORTEST_DISGUISED, min(_LONGEST_SPELLED, len(letters)) + 1)
    return [letters[start : start + size] for size in sizes for start in range(len(letters) - size + 1)]
