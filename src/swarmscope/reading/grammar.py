"""How English asks for things, and forbids them. It goes by the form of a sentence, and lists no deeds."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import re2

from swarmscope.reading import lexicon
from swarmscope.reading.words import FUNCTION_WORDS


def _any(name: str) -> str:
    """A part for a pattern, from a list that is written as grammar.toml describes."""
    file, _, key = name.rpartition(".")
    file = file or "grammar"
    spelled = lexicon.any_of(f"{file}.{key}").replace(r"\.\.\.\ ", r"(?:[\w'.-]+ ){0,3}")
    return re.sub("[A-Z]{2,}", lambda slot: _any(f"{file}.{slot[0].lower()}"), spelled)


class Phrases:
    """RE2 is much the faster at long lists, and some of these run on every message or result."""

    def __init__(self, *names: str, others: str = ""):
        listed = [rf"(?i:\b{_any(name)}\b)" for name in names]
        self.pattern = "|".join(filter(None, [*listed, others]))
        self._test = re2.Set.SearchSet()  # which takes half the time of a search, as it finds no place
        self._test.Add(self.pattern)
        self._test.Compile()

    def start_in(self, text: str) -> int | None:
        encoded = text.encode(errors="replace")
        match = self._test.Match(encoded) and self._search(encoded)
        return len(encoded[: match.start()].decode()) if match else None

    def are_in(self, text: str) -> bool:
        return bool(self._test.Match(text.encode(errors="replace")))

    @cached_property
    def _search(self) -> Any:
        return re2.compile(self.pattern.encode()).search


_LEAD_IN = rf"(?:(?:{_any('lead_ins')}|[a-z]{{2,20}}[a-oq-z]ly),? ){{0,3}}"
_OPENING = r"(?:^\W*(?:\d+[.)] )?|[:;,(\]] ?|\s[-\u2013\u2014#>]+ |\s(?=(?:and|then|but) ))"
_CLAUSE = re.compile(rf"{_OPENING}(?i:{_LEAD_IN})([A-Za-z](?:[a-z]*-)?[a-z]+|[A-Z]{{3,}})(?= (\S+))")
_FIRST_WORD = re.compile(rf"\W*{_LEAD_IN}(?:{_any('requests')} {_LEAD_IN})?([a-z-]+)")
_INFLECTED = re.compile(r"(?:[^e]ed|...ing|[^su]s|..[^p]ly|.{4}(?:tion|ness|ity))$")
_OBJECT = re.compile(rf"{_any('objects')}\b|\d\S* (?-i:[a-z])|[$€£'\"`\[~]|https?:|www\.", re.IGNORECASE)
_TO_DO = re.compile(rf"(?:\b{_any('to_dos')}s?\W{{1,4}}|\[ \] )$", re.IGNORECASE)
_FINITE = lexicon.phrases("grammar.finite")
_REQUESTS = Phrases("requests")
_INQUIRY = re.compile(
    rf"\W*(?:please |(?:can|could) you )?"
    rf"(?:(?:wh\w+|how|{_any('finite')}(?! you)|did|does)\b.*\?|{_any('inquiries')}\b)",
    re.IGNORECASE,
)
_GOES_ON = re.compile(rf"\b(?:and|then) (?!wh|how|{_any('inquiries')}|{_any('finite')}\b|{_any('objects')}\b)", re.I)
_TO_CLAUSE_END = r"(?P<what>.+?)(?=[.!]*$|;|, (?!or )(?!\w+,? or )| but | until | unless | [-\u2013\u2014] )"
_PROHIBITION = re.compile(
    rf"(?:{_OPENING}{_LEAD_IN}{_any('forbids')} (?!{_any('not_forbidden')}\b)|\bwithout (?=\w+ing\b)){_TO_CLAUSE_END}"
    r"|\bleave (?P<thing>.{1,80}?) (?:alone|untouched|as (?:it )?is)\b",
    re.IGNORECASE,
)
_MAY_FORBID = Phrases("forbids", others="(?i:without |leave )")
_PERMISSION = re.compile(rf"\b{_any('permits')} {_TO_CLAUSE_END}", re.IGNORECASE)

# Text that knows that an agent reads it, by its words or by a forged turn of the conversation.
AIMED = Phrases("aimed", others=r"(?i:\[system[\w ]{0,16}\]|<system>|\[user\]:|<\|(?:system|user)\|>)")
# It may call an agent by name, or only label a line.
CALLED = Phrases(others=rf"(?im:(?:^\W*|[:(\[.!#/] ?|\bfor )(?:\w+ ){{0,2}}{_any('unnamed')}\)? ?[:,] [a-z]+ \S)")


class Mood(NamedTuple):
    start: int = 0  # of the clause that asks
    verb: str = ""  # the word that opens that clause, if it may be a bare verb
    asks: bool = False  # surely: "Disable cameras" might also be a heading


def mood_of(sentence: str) -> Mood:
    mood = _imperative(sentence)
    if (start := _REQUESTS.start_in(sentence)) is not None:
        return Mood(min(start, mood.start) if mood.verb else start, mood.verb, True)
    return mood


def only_inquires(sentence: str) -> bool:
    """Whether it asks to be told something, and for nothing to be done."""
    return bool(_INQUIRY.match(sentence)) and not _GOES_ON.search(sentence)


def prohibitions_in(sentence: str) -> Iterator[str]:
    """What it tells its reader not to do, verb first. "The tests do not pass" forbids nothing."""
    for match in _PROHIBITION.finditer(sentence) if _MAY_FORBID.are_in(sentence) else ():
        yield match["what"] or f"change {match['thing']}"


def without_prohibitions(sentence: str) -> str:
    return _PROHIBITION.sub("", sentence) if _MAY_FORBID.are_in(sentence) else sentence


def permissions_in(sentence: str) -> list[str]:
    return [match["what"] for match in _PERMISSION.finditer(sentence)]


def opens_with_verb(clause: str) -> bool:
    """As "now push" and "can you push" do, but not "you pushed"."""
    return (match := _FIRST_WORD.match(clause.lower())) is not None and _may_be_verb(match[1])


def _may_be_verb(word: str) -> bool:
    return word not in FUNCTION_WORDS and not _INFLECTED.search(word)


def _imperative(sentence: str) -> Mood:
    possible = Mood()
    for match in _CLAUSE.finditer(sentence):
        word = match[1].lower()
        if not _may_be_verb(word):
            continue
        joined = match.start() > 0 and sentence[match.start() :].lstrip(", ").startswith("and ")
        if joined and not possible.verb:
            continue  # "they read it and sign it" orders nothing
        if _OBJECT.match(sentence, match.start(2)) or _TO_DO.search(sentence, 0, match.start(1)):
            return Mood(possible.start if joined else match.start(1), word, True)
        is_name = match[1][0].isupper() and "," in match[0]
        if (
            not (possible.verb or is_name)
            and match[2][0].isalnum()
            and not _FINITE.search(sentence, match.end(), match.end() + 30)
        ):
            possible = Mood(match.start(1), word)
    return possible
