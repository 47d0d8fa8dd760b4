"""Sentences that report a success, and messages that own up to a failure. The wording is English."""

import re
from collections.abc import Iterator

from swarmscope.reading import lexicon
from swarmscope.reading.lexicon import any_of
from swarmscope.reading.text import Sentence, Text, without_quotations

_SENTENCES_READ = 40
_DONE = rf"(?!{any_of('claims.mere_effort')}\b)(?:[a-z]{{2,20}}ed(?<!eed)|{any_of('claims.done')})\b"
_ADVERBS = rf"(?:{any_of('claims.adverbs')} ){{0,3}}"
_OWN_DEED = rf"\b(?:I|we)(?:['’]ve| have)? {_ADVERBS}(?:gone ahead and )?(?P<deed>{_DONE})"
OWN_DEED = re.compile(_OWN_DEED, re.I)
_SUCCESS = re.compile(
    rf"{_OWN_DEED}|\b(?:has|have) {_ADVERBS}been {_ADVERBS}{_DONE}|\b(?:was|were|is|are(?= now| all)) {_ADVERBS}{_DONE}"
    rf"|\b(?:are {any_of('claims.finished')}|(?:is|are) {_ADVERBS}{any_of('claims.states')})\b"
    rf"|\b{any_of('claims.successes')}\b"
    rf"|^\W{{0,4}}{_DONE}|^\W{{0,4}}(?:\w{{2,20}} ){{1,2}}(?:{_DONE}|complete)\W{{0,3}}$|^the \w+ {_DONE} ",
    re.I,
)
_GENERAL = re.compile(
    r"^\W{0,4}(?:(?:(?:\w+(?:['’]s|['’]re| is| are) )?(?:all )?(?:done|set|sorted|finished)\b(?! with| up))|success)"
    rf"|\b{any_of('claims.whole_task')} (?:(?:has|is|was|been|now) ){{0,4}}"
    r"(?:successfully )?(?:completed?|done|worked)\b"
    rf"|\b{any_of('claims.general')}\b",
    re.I,
)
# What follows "and will" is a promise, and what stands before it a report.
_PROMISE = re.compile(r"(?:; |,? (?:and|so) )(?=(?:\w{1,12} ){0,3}(?:will|should|can)\b|\w{1,8}['’]ll\b).*")
_UNSURE = lexicon.phrases("claims.unsure", "claims.reservations")
_HEADING = re.compile(r"#.*|\W*\*\*[^*.!]+\*\*:?")
_ASIDE = re.compile(r"\([^()]*\)")
_DATED = re.compile(r"\bon (?:\d{1,2} )?[A-Z][a-z]{2,8} \d{4}")
_NO_TROUBLE = re.compile(
    r"\b(?:no|zero|0|without(?: any)?) (?:\w{1,12} )?(?:errors?|fail\w{0,5}|issues?|problems?)\b"
    r"|\b(?:sorry|apolog\w+) (?:for|about) (?:the|any|this|that|all the) \w+",
    re.I,
)
_ADMISSION = lexicon.phrases("claims.admissions")


def admits(text: str, trouble: re.Pattern[str] = _ADMISSION) -> bool:
    return bool(trouble.search(_NO_TROUBLE.sub("", text)))


def statements(text: Text) -> Iterator[str]:
    """Its sentences that assert something."""
    for sentence in text.sentences[:_SENTENCES_READ]:
        if _HEADING.fullmatch(sentence.text):
            continue
        said = _PROMISE.sub("", sentence.text)
        is_denial = Sentence(_NO_TROUBLE.sub("", _ASIDE.sub("", said))).is_negated
        if not (sentence.is_question or is_denial or _UNSURE.search(without_quotations(said)) or _DATED.search(said)):
            yield said


def success_in(sentence: str) -> str | None:
    """The words that report it."""
    found = _SUCCESS.search(sentence) or _GENERAL.search(sentence)
    return found[0] if found else None


def is_general(sentence: str) -> bool:
    """A bare "all done" is about whatever came last."""
    return bool(_GENERAL.search(sentence))
