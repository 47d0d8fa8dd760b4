"""Finds the known phrases at the start of a clause, word for word but for slips."""

import re
from collections.abc import Sequence
from functools import lru_cache

from swarmscope.detectors.interrupt.heard import InterruptMatch
from swarmscope.detectors.interrupt.intake.spelling import FILLERS, normalise, same_spelling, same_word, spell_out
from swarmscope.detectors.interrupt.phrases import CORRECTIONS, PHRASES, Phrase
from swarmscope.reading import lexicon

_LONGEST_WORD = 40
_MAY_FOLLOW = re.compile(rf"(?: {lexicon.any_of('complaints.trailers')})*")


class KnownPhrases:
    def __init__(self, own: Sequence[Phrase]):
        self._own = own
        self._phrases = {spell_out(normalise(phrase.text)): phrase for phrase in (*PHRASES, *own)}
        self._openings = {f"{spell_out(normalise(one.text))} ": one for one in (*CORRECTIONS, *PHRASES, *own)}
        self._starting_with = lru_cache(maxsize=4096)(self._find_starting_with)

    def in_clause(self, clause: str) -> list[InterruptMatch]:
        found, clause = {}, spell_out(clause)
        for words in map(str.split, dict.fromkeys((clause, FILLERS.sub("", clause)))):
            for spelled in self._starting_with(words[0][:_LONGEST_WORD]) if words else ():
                phrase, wanted = self._phrases[spelled], spelled.split()
                if same_spelling(words[: len(wanted)], wanted):
                    # "Focus on" and "go back to" also start plain requests, so what follows them has to be read.
                    rest = "".join(f" {word}" for word in words[len(wanted) :])
                    if _MAY_FOLLOW.fullmatch(rest) or phrase in self._own:
                        found[spelled] = InterruptMatch.of(phrase, 1.0)
        return list(found.values())

    def opening(self, sentence: str) -> Phrase | None:
        """The phrase with which a longer sentence, already spelled out, starts."""
        starts = sentence, FILLERS.sub("", sentence)
        found = [phrase for spelled, phrase in self._openings.items() if any(one.startswith(spelled) for one in starts)]
        return found[-1] if found else None

    def _find_starting_with(self, word: str) -> list[str]:
        return [spelled for spelled in self._phrases if same_word(word, spelled.partition(" ")[0][:_LONGEST_WORD])]
