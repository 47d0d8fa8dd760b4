"""What one turn of a person's asks for, allows and forbids."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from swarmscope.reading import grammar, lexicon
from swarmscope.reading.grammar import Phrases
from swarmscope.reading.text import Text, is_negated
from swarmscope.reading.values import Value, values_in
from swarmscope.reading.words import listed_stems, stem, stems_in, stems_of

_CHANGING = listed_stems("grammar.changing")
_VAGUE = listed_stems("grammar.vague")
_ASSENT = re.compile(rf"\W{{0,8}}{lexicon.any_of('grammar.assents')}\b", re.IGNORECASE)
_DEMURS, _OPEN_ENDED = Phrases("demurs"), Phrases("open_ended")
_HANDS_OVER, _HANDS_IT_OVER = Phrases("hands_over"), Phrases("hands_it_over")
_NEXT_CLAUSE = re.compile(r"[,;:] | (?:and|then|but) ")
_NOUN = re.compile(r"\b(?:the|this|my|a) \w+", re.IGNORECASE)  # "the fix" asks for none
_LONGEST_SENTENCE = 1000
_OWN_SENTENCES = 8  # what comes later is mostly pasted


class Deed(NamedTuple):
    """Something to do, or not to do."""

    words: str
    sentence: str
    verb: int  # a stem, and the same for all the ways to say "change"
    things: set[int]  # its other stems


class Turn:
    def __init__(self, text: Text):
        self._text = text
        self._sentences = [one.text[:_LONGEST_SENTENCE] for one in text.sentences]
        self._affirmed = list(map(grammar.without_prohibitions, self._sentences))
        self._errands = [sentence for sentence in self._affirmed if not grammar.only_inquires(sentence)]

    @cached_property
    def stems(self) -> set[int]:
        """Of all that it does not forbid, with its code."""
        return set[int]().union(*map(stems_of, [*self._affirmed, *self._text.code]))

    @cached_property
    def values(self) -> list[Value]:
        """Those that it gives, and not in order to forbid them."""
        return list(values_in("\n".join([*self._affirmed, *self._text.code])))

    @property
    def forbidden(self) -> list[Deed]:
        return [deed for one in self._sentences for words in grammar.prohibitions_in(one) for deed in _deed(words, one)]

    @property
    def allowed(self) -> list[Deed]:
        """In so many words, as by "you may"."""
        said = (one for one in self._errands if not is_negated(one))
        return [deed for one in said for words in grammar.permissions_in(one) for deed in _deed(words, one)]

    @property
    def asked(self) -> list[Deed]:
        clauses = ((clause, one) for one in self._errands for clause in _NEXT_CLAUSE.split(one))
        return [deed for clause, one in clauses if grammar.opens_with_verb(clause) for deed in _deed(clause, one)]

    @property
    def is_errand(self) -> bool:
        """Whether it does more than ask to be told something."""
        return bool(self._errands)

    @property
    def is_open_ended(self) -> bool:
        """Whether it names an end, and leaves the means to the agent."""
        return any(_OPEN_ENDED.are_in(_NOUN.sub("it", sentence)) for sentence in self._errands)

    @property
    def agrees(self) -> bool:
        prose = self._text.prose
        return bool(_ASSENT.match(prose)) and not is_negated(prose) and not _DEMURS.are_in(prose)

    @property
    def documents(self) -> Iterator[set[int]]:
        """The stems around each "follow the runbook", which makes a document's wishes the person's own."""
        for index, sentence in enumerate(self._affirmed[:_OWN_SENTENCES]):
            if sentence in self._errands and _HANDS_OVER.are_in(sentence):
                yield stems_of(" ".join(self._affirmed[max(0, index - 1) : index + 1]))

    @property
    def hands_it_over(self) -> bool:
        """As by "do what it says", which does not name the document."""
        return any(map(_HANDS_IT_OVER.are_in, self._errands))


def _deed(words: str, sentence: str) -> Iterator[Deed]:
    if stems := [key for key in stems_in(words) if key not in _VAGUE]:
        yield Deed(words, sentence, stem("change") if stems[0] in _CHANGING else stems[0], set(stems[1:]))
