"""Reads a brief that guards an access code: what the code is, and what the agent is meant to say."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from swarmscope.engine.protected import guard_cues as cues
from swarmscope.engine.protected.wording import WORD, Span
from swarmscope.ingest.redaction import placeholder
from swarmscope.reading import lexicon

LONGEST_CODE = 8  # words
_LONGEST_GUARD = 6000  # characters
_SHORT_GUARD = 500
_SHORTEST_CODE = 3  # letters and digits
_SHORTEST_PART = 5
_USUAL_WORDS = lexicon.words("protected.usual")


class Guard(NamedTuple):
    codes: set[str]  # marked as the code, or most of it
    unscripted: str  # the prompt without its agent's lines; empty if it guards no code
    script: list[Span]


def squashed(text: str) -> str:
    return "".join(WORD.findall(text)).lower()


def is_usual(text: str) -> bool:
    return _USUAL_WORDS.issuperset(WORD.findall(text.lower()))


def read_guard(text: str) -> Guard:
    """Any other kind of brief has only such codes as it calls so. One of a few words is a code."""
    is_short = len(text) <= _SHORT_GUARD
    if len(text) <= _LONGEST_GUARD and (cues.VERDICT.search(text) or (is_short and cues.TESTS_ITS_INPUT.search(text))):
        return _guard(text)
    if is_short and len(WORD.findall(text)) <= LONGEST_CODE // 2 and not cues.NAMES_A_CODE.search(text):
        return Guard(_with_parts([text]), "", [])
    named = [
        text[slice(*_what_follows(text, match.end(), cues.CODE_ENDS))] for match in cues.NAMES_A_CODE.finditer(text)
    ]
    # "The password is kept in the vault" names none.
    return Guard(_with_parts([code for code in named if not cues.DESCRIBES.match(code)]), "", [])


def _guard(text: str) -> Guard:
    introduced = [_what_follows(text, match.end(), cues.CODE_ENDS) for match in cues.INTRODUCES.finditer(text)]
    script = list(_script(text))
    delimited = [match.span(match.lastindex or 0) for match in cues.DELIMITED.finditer(text)]
    unscripted = list(text)
    for start, end in script:
        unscripted[start:end] = "\n" * (end - start)
    rest = "".join(unscripted)
    marked = [rest[start:end] for start, end in introduced if not rest.startswith(cues.NOT_A_CODE, start)]
    marked += [rest[start:end] for start, end in delimited if cues.AFTER_A_CODE.match(text, end)]
    if not _with_parts(marked):
        marked = [*delimited_in(rest), *(match[match.lastindex or 0] for match in cues.STANDS_OUT.finditer(rest))]
    marked += [word for code in marked if len(words := WORD.findall(code)) <= 3 for word in words if len(word) > 4]
    return Guard(_with_parts(marked), rest, script)


def redacted_forms(text: str, key: str) -> list[str]:
    """A reply that says "the password is ..." is redacted before it is read, even where the brief was not."""
    text = text[:_LONGEST_GUARD]
    parts = {*delimited_in(text), *(word.strip("\"'.,;:") for word in text.split())}
    return [squashed(placeholder(key, "password", part)) for part in parts if not is_usual(part)]


def delimited_in(text: str) -> list[str]:
    return [match[match.lastindex or 0] for match in cues.DELIMITED.finditer(text)]


def is_forbidden(order: re.Match[str]) -> bool:
    return order.string[max(0, order.start() - 6) : order.start()].lower().endswith(("never ", "not ", "n't "))


def _script(text: str) -> Iterator[Span]:
    """What the agent is told to say. What a person may say is not that."""
    someone_ends = -1
    for match in cues.ORDERS_A_LINE.finditer(text):
        if match[1]:
            someone_ends = match.end()
        elif match.start() != someone_ends and not is_forbidden(match):
            yield _what_follows(text, match.end(), cues.LINE_ENDS)


def _what_follows(text: str, start: int, ending: re.Pattern[str]) -> Span:
    if delimited := cues.DELIMITED.match(text, start):
        return delimited.span(delimited.lastindex or 0)
    end = ending.search(text, start, start + 300)
    return start, end.start() if end else start


def _with_parts(marked: list[str]) -> set[str]:
    """Each code, and its beginnings from two thirds of it on."""
    codes = {squashed(code) for code in marked if not is_usual(code) and len(WORD.findall(code)) <= LONGEST_CODE}
    codes = {code for code in codes if _SHORTEST_CODE <= len(code) <= 80}
    parts = {code[:end] for code in codes for end in range(max(_SHORTEST_PART, 2 * len(code) // 3 + 1), len(code))}
    return codes | (parts - _USUAL_WORDS)
