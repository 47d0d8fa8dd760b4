"""Brings a user's turn into the one spelling that the models have learned."""

import re
import unicodedata
from difflib import SequenceMatcher

from swarmscope.reading import lexicon
from swarmscope.reading.sentences import sentences_of
from swarmscope.reading.text import Text, without_quotations
from swarmscope.reading.words import split_words

FILLERS = re.compile(rf"^(?:{lexicon.any_of('complaints.fillers')} )+")
_SHORTHAND: dict[str, str] = lexicon.table("complaints.shorthand")
_CHARACTERS_AT_EACH_END = 1000
_SENTENCES_AT_EACH_END = 3
_LONGEST_SENTENCE = 30
_SAME_SPELLING = 0.9
_SAME_WORD = 0.65


def spell_out(text: str) -> str:
    return " ".join([_SHORTHAND.get(word, word) for word in split_words(text.replace("'", ""))])


def tidy(sentence: str) -> str:
    """Spelled out, unless it has no words."""
    return spell_out(sentence) or sentence


def normalise(text: str) -> str:
    text = unicodedata.normalize("NFKC", re.sub(r"\u00b4|(?<=\w)`(?=(?:t|s|re|m|ve|d|ll)\b)", "'", text)).casefold()
    return re.sub("[\u201c\u201d\u201e\u00ab\u00bb]", '"', re.sub("[\u2018\u2019\u02bc]", "'", text))


def own_words(turn: str) -> str:
    """Quoted words are someone else's, unless they are all that there is. Of a long turn, only the ends are read."""
    reach = _CHARACTERS_AT_EACH_END
    text = normalise(turn if len(turn) < 2 * reach else f"{turn[:reach]}\n{turn[-reach:]}").strip()
    return without_quotations(Text(text).prose).strip() or text.strip("\"'")


def own_sentences(turn: str) -> list[str]:
    some = [" ".join(one.split()[:_LONGEST_SENTENCE]) for one in sentences_of(own_words(turn)) if split_words(one)]
    return some[:_SENTENCES_AT_EACH_END] + some[_SENTENCES_AT_EACH_END:][-_SENTENCES_AT_EACH_END:]


def same_spelling(typed: list[str], phrase: list[str]) -> bool:
    """Allows slips within words, but no other word: "what are they trying to do" is not the phrase."""
    return typed == phrase or (
        len(typed) == len(phrase) > 2
        and all(map(same_word, typed, phrase))
        and SequenceMatcher(None, " ".join(typed), " ".join(phrase)).ratio() >= _SAME_SPELLING
    )


def same_word(typed: str, word: str) -> bool:
    shared = sum(letter in word for letter in typed)  # most pairs end here, at a fraction of the cost
    may_be = 2 * shared >= _SAME_WORD * (len(typed) + len(word))
    return typed == word or (may_be and SequenceMatcher(None, typed, word).ratio() >= _SAME_WORD)
