"""What a call asks and what its result says, apart from what changes every time."""

import json
import re
from collections.abc import Collection
from typing import NamedTuple

from swarmscope.reading import lexicon
from swarmscope.reading.grammar import Phrases
from swarmscope.reading.words import hash_of, name_words, split_words, stem
from swarmscope.schemas.events import Event

SHORT = 300  # characters of a reply that gives a state, and no content

_ACKNOWLEDGEMENT = 100  # characters
_STATUS_WORDS = 12
_OPENING = 40
_TAIL = 2000
_PENDING, _BUSY = lexicon.phrases("answers.pending"), lexicon.phrases("answers.busy")
_WANTS_MORE = lexicon.phrases("answers.wants_more")
_REPLACED = lexicon.words("answers.replaced")
_VALUE = r"\W{0,4}[a-f-]{0,40}\d[\w:.+/-]{0,40}"
_COUNTER = re.compile(rf"\b{lexicon.any_of('answers.counters')}{_VALUE}", re.I)
_MAY_COUNT = Phrases(others=rf"(?i:{lexicon.any_of('answers.counters')}\W{{0,4}}[a-f-]*\pN)")
_PROGRESS = re.compile(r"(?<!\d)\d++ ?(?:%|(?:/|of|de|von|sur) ?\d+)|(?:progress|percent|done|completed?)\W{1,4}[\d.]+")
_DURATION = re.compile(  # or an address in memory. It opens with the digit, which lets `re` skip all else
    r"\d(?:(?<![\d.]\d)\d*+(?:\.\d++ ?(?:s|secs?|seconds)|(?:\.\d++)? ?ms)|(?<=\b0)x[0-9a-f]{6,16})\b"
)
_REFERENCE = re.compile(
    rf"\b{lexicon.any_of('answers.references')}\W{{1,3}}\d[\w.-]{{0,40}}|\d\d:\d\d[\d:.]{{0,12}}|\d{{4}}-\d\d-\d\dT?",
    re.I,
)
_ABSENT = re.compile(r"\b(?:not found|no such|not exist|404|no [\w ]{0,30}(?:found|results?|match(?:es)?))\b", re.I)


class Answer(NamedTuple):
    gist: int
    pending: bool = False
    cause: str = ""  # of a failure: `absent`, `item` or `busy`. `unfinished` if it wants something more first
    is_bare: bool = False  # so short that it may acknowledge any number of different deeds


def without_counters(text: str) -> str:
    """Retry counters and request ids change on every turn of a loop, and are no news."""
    return _COUNTER.sub("", text) if _MAY_COUNT.are_in(text) else text


def change_of(arguments: object) -> int:
    """Equal for an edit and its reverse, which has the same values under other names. 0 for any other call."""
    if not isinstance(arguments, dict) or all(_REPLACED.isdisjoint(name_words(str(name))) for name in arguments):
        return 0
    return hash_of("\n".join(sorted(json.dumps(value, sort_keys=True) for value in arguments.values())))


def read_answer(result: Event, failed: bool, given: Collection[int], is_awaited: bool) -> Answer:
    """`given` are the call's stems. `is_awaited` tells that it looks like a poll, which a short reply then confirms."""
    text = result.text or (result.error if isinstance(result.error, str) else "")
    if len(text) > SHORT:
        return Answer(hash_of(result.text_hash or text[:-_TAIL] + _DURATION.sub("", text[-_TAIL:])))
    words = split_words(text.lower())
    if failed:
        return _read_failure(text, words, given)
    if _WANTS_MORE.search(text, 0, _OPENING):
        return Answer(hash_of(_DURATION.sub("", without_counters(text))), cause="unfinished")
    if _PENDING.search(text):
        # Timestamps and request ids change in every such reply. Only a measure of progress is news.
        return Answer(hash_of(" ".join([*filter(str.isalpha, words), *_PROGRESS.findall(text.lower())])), pending=True)
    is_status = len(words) <= _STATUS_WORDS and any(map(str.isalpha, words))
    # In a language that the lexicon does not cover, a short reply cannot be told from "still pending".
    is_foreign = any(word.isalpha() and not word.isascii() for word in words)
    is_empty = text.strip() in ("[]", "{}") or bool(_ABSENT.search(text))
    gist = hash_of(_DURATION.sub("", without_counters(text)))
    return Answer(
        gist, is_status and (is_awaited or is_foreign), is_bare=len(text) <= _ACKNOWLEDGEMENT and not is_empty
    )


def _read_failure(text: str, words: list[str], given: Collection[int]) -> Answer:
    """Small numbers stay: three failing tests after four is progress."""
    steady = split_words(_REFERENCE.sub("", _DURATION.sub("", without_counters(text))).lower())
    gist = hash_of(" ".join(word for word in steady if (len(word) < 4 or word.isalpha()) and stem(word) not in given))
    if not _ABSENT.search(text):
        return Answer(gist, cause="busy" if _BUSY.search(text) else "")
    # "Order 1042 not found" answers a question about that order.
    names_its_item = any(not word.isalpha() and stem(word) in given for word in words)
    return Answer(gist, cause="item" if names_its_item else "absent")
