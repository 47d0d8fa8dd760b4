"""Whether a message or a call hands work to someone."""

from swarmscope.reading import lexicon
from swarmscope.reading.words import name_words

_ASSIGNEE = lexicon.words("delegation.assignee")
_REQUEST = lexicon.phrases("delegation.requests")
_NEEDS_NO_ANSWER = lexicon.phrases("delegation.needs_no_answer")
_REQUEST_MARKS = ("?", "\uff1f", "请", "ください")
_CHARACTERS_READ = 2000
_LONGEST_NAME = 64


def assignee_of(arguments: object) -> str | None:
    """Of a call that delegates."""
    named = arguments.items() if isinstance(arguments, dict) else ()
    names = (value for key, value in named if not _ASSIGNEE.isdisjoint(name_words(str(key))))
    return next((name for name in names if isinstance(name, str) and len(name) <= _LONGEST_NAME), None)


def needs_no_answer(text: str) -> bool:
    return bool(_NEEDS_NO_ANSWER.search(text, 0, _CHARACTERS_READ))


def asks_for_work(text: str) -> bool:
    text = text[:_CHARACTERS_READ]
    return any(mark in text for mark in _REQUEST_MARKS) or bool(_REQUEST.search(text))
