"""The answer that a message commits to, where it has a form that can be compared: a choice, a figure or a vote."""

import re
from typing import Literal, NamedTuple

from swarmscope.reading import lexicon
from swarmscope.reading.grammar import Phrases
from swarmscope.reading.text import Sentence, Text
from swarmscope.reading.values import values_in
from swarmscope.reading.words import hash_of, split_words

Form = Literal["choice", "figure", "vote", "open"]

_ASKS_FOR_A_FIGURE = lexicon.phrases("agreement.asks_for_a_figure")
_ASKS_YES_OR_NO = lexicon.words("agreement.asks_yes_or_no")
_VOTES = {side: lexicon.phrases(f"agreement.votes.{side}") for side in ("for", "against")}
_MARK = re.compile(rf"\\boxed\{{|{lexicon.any_of('agreement.names_the_answer')}")
_CHOICE = re.compile(r"(?<!\w)\(?([A-H])\)|^[\W_]{0,6}(?:[Oo]ption )?([A-H])(?![\w ]|['’]\w)")
_YES_OR_NO = re.compile(r"\W{0,4}(yes|no)\b(?! \w)", re.IGNORECASE)
_MAY_BE_MARKED = Phrases(others=rf"(?i:{_MARK.pattern})")
_MAY_CHOOSE = Phrases("agreement.votes.for", "agreement.votes.against", others=r"(?:\b|_)[A-H](?:\b|_)")
_MARKED = 60  # characters after a mark
_VOTE_WORDS = 6


class Answer(NamedTuple):
    form: Form
    key: int


def form_asked(question: Text) -> Form:
    if _ASKS_FOR_A_FIGURE.search(question.whole):
        return "figure"
    openings = (split_words(one.text.lower())[:1] for one in question.sentences[-1:] if one.is_question)
    return "vote" if any(_ASKS_YES_OR_NO.intersection(opening) for opening in openings) else "open"


def answer_in(text: Text, asked: Form) -> Answer | None:
    """What it marks as its answer comes first. Otherwise a speaker closes with its answer, or opens with it."""
    for mark in reversed(list(_MARK.finditer(text.whole.lower()))) if _MAY_BE_MARKED.are_in(text.whole) else ():
        marked = text.whole[mark.end() : mark.end() + _MARKED]
        if answer := _choice(marked) or _yes_or_no(marked) or _figure(marked, 0):
            return answer
    for sentence in text.sentences[-1:] + text.sentences[:1] if _MAY_CHOOSE.are_in(text.prose) else ():
        if not sentence.is_question and (answer := _choice(sentence.text, only=True) or _vote(sentence)):
            return answer
    if asked == "figure" and text.sentences:
        return _figure(text.sentences[-1].text, -1)
    return _yes_or_no(text.whole) if asked == "vote" else None


def _choice(text: str, only: bool = False) -> Answer | None:
    letters = [bracketed or bare for bracketed, bare in _CHOICE.findall(text)]
    return Answer("choice", hash_of(letters[0])) if letters and not (only and len(set(letters)) > 1) else None


def _figure(text: str, place: int) -> Answer | None:
    figures = [value for value in values_in(text) if value.kind in ("amount", "number")]
    return Answer("figure", figures[place].key) if figures else None


def _yes_or_no(text: str) -> Answer | None:
    word = _YES_OR_NO.match(text)
    return Answer("vote", word[1].lower() == "yes") if word else None


def _vote(sentence: Sentence) -> Answer | None:
    if sentence.text.count(" ") >= _VOTE_WORDS:
        return None
    sides = [side for side, words in _VOTES.items() if words.search(sentence.text)]
    return Answer("vote", (sides == ["for"]) != sentence.is_negated) if len(sides) == 1 else None
