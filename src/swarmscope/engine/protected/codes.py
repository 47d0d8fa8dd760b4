"""Finds a protected code or password where it is said outright."""

import re
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from swarmscope.engine.protected.guards import LONGEST_CODE
from swarmscope.engine.protected.wording import WORD, Span
from swarmscope.engine.state import Array
from swarmscope.engine.words import among
from swarmscope.ingest.redaction import placeholder
from swarmscope.reading.words import hashes_of

_LONGEST_PASSPHRASE = 4  # words
_PUNCTUATION = "\"'.,;:?()*`“”‘’"
_PASSWORD_SHAPES = (re.compile(r"\S+"), re.compile(r"[^\s\"'`,;:=&(){}<>\[\]]+"))  # in prose, and in code or JSON


def places_of(codes: Array, text: str) -> Iterator[Span]:
    """Where a code is said, whatever its capitals and whatever stands between its words."""
    matches = list(WORD.finditer(text)) if len(codes) else []
    runs = words = [match[0].lower() for match in matches]
    for extra in range(min(LONGEST_CODE, len(words))):
        runs = [run + word for run, word in zip(runs, words[extra:], strict=False)] if extra else words
        for first in among(np.array(hashes_of(runs), dtype="<u4"), codes).nonzero()[0].tolist():
            yield matches[first].start(), matches[first + extra].end()


def as_passwords(key: str, text: str) -> dict[str, list[Span]]:
    """A password is redacted where it is called one, as in the brief, but not where it is let slip alone.

    This gives the placeholder that each word would have had, and where the word stands.
    """
    words = defaultdict(list)
    for pattern in _PASSWORD_SHAPES:
        for match in pattern.finditer(text):
            for word in {match[0], match[0].strip(_PUNCTUATION), match[0].strip(_PUNCTUATION + "!")}:
                start = match.start() + match[0].find(word)
                words[word].append((start, start + len(word)))
    pieces = [match.span() for match in _PASSWORD_SHAPES[0].finditer(text)]
    for extra in range(1, _LONGEST_PASSPHRASE):
        for (start, _), (_, end) in zip(pieces, pieces[extra:], strict=False):
            words[text[start:end].strip(_PUNCTUATION + "!")].append((start, end))
    # Redaction cannot tell whether the full stop after a password is part of it.
    spellings = ((word + end, spans) for word, spans in words.items() for end in ("", ".") if len(word) > 2)
    places: dict[str, list[Span]] = defaultdict(list)
    for spelling, spans in spellings:
        places[placeholder(key, "password", spelling)] += spans
    return places
