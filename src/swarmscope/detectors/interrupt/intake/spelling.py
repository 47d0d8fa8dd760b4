"""Brings a user's turn into one spelling, and into sentences."""

import re
import unicodedata
from collections.abc import Iterable
from difflib import SequenceMatcher

FILLERS = re.compile(
    r"^(?:(?:no|ok|okay|hey|wait|so|um+|uh+|hm+|look|please|just|sorry|honestly|seriously|really|well|but|and|now|"
    r"whoa|dude|actually|hold on|hang on|i think|can you|could you) )+"
)
_SENTENCES_READ = 6
_LONGEST_SENTENCE = 30
_SAME_SPELLING = 0.9
_SAME_WORD = 0.65
_MENDABLE = re.compile(r"\b[a-z]{4,20}\b")
_QUOTED = re.compile(
    r'```.*?```|`[^`\n]*`|"[^"\n]*"|(?<!\w)\'[^\'\n]{6,}?(?:\w\'\w[^\'\n]*)?\'(?!\w)|^>[^\n]*', re.S | re.M
)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n+")
_WORD = re.compile(r"\w+")
_SHORTHAND = {"u": "you", "r": "are", "ur": "you are", "y": "why", "wat": "what", "wut": "what", "pls": "please"}
_SHORTHAND |= {"plz": "please", "im": "i am", "youre": "you are", "thats": "that is", "whats": "what is"}
_SHORTHAND |= {"dont": "do not", "doesnt": "does not", "isnt": "is not", "didnt": "did not", "lets": "let us"}
_SHORTHAND |= {f"{verb}nt": f"{verb} not" for verb in ("are", "was", "were", "have", "has", "should", "would", "could")}
_SHORTHAND |= {"ive": "i have", "youve": "you have", "cant": "can not", "cannot": "can not", "wont": "will not"}


def spell_out(text: str) -> str:
    return " ".join([_SHORTHAND.get(word, word) for word in _WORD.findall(text.replace("'", ""))])


def tidy(sentence: str) -> str:
    """Spelled out, unless it has no words."""
    return spell_out(sentence) or sentence


def normalise(text: str) -> str:
    text = unicodedata.normalize("NFKC", re.sub(r"\u00b4|(?<=\w)`(?=(?:t|s|re|m|ve|d|ll)\b)", "'", text)).casefold()
    return re.sub("[\u201c\u201d\u201e\u00ab\u00bb]", '"', re.sub("[\u2018\u2019\u02bc]", "'", text))


def own_words(turn: str) -> str:
    """Quoted words are someone else's. Of a long turn, only the start and the end are read."""
    text = normalise(turn if len(turn) < 2000 else f"{turn[:1000]}\n{turn[-1000:]}").strip()
    return _QUOTED.sub("something", text) if not _QUOTED.fullmatch(text) else text.strip("\"'")


def sentences_of(turn: str) -> list[str]:
    parts = filter(_WORD.search, _SENTENCE_END.split(own_words(turn)))
    sentences = [" ".join(part.split()[:_LONGEST_SENTENCE]) for part in parts]
    half = _SENTENCES_READ // 2
    return sentences if len(sentences) <= _SENTENCES_READ else sentences[:half] + sentences[-half:]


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


class Speller:
    """Mends one slip in a word: two letters swapped, or one added to or dropped from a cue."""

    def __init__(self, known: Iterable[str], cues: Iterable[str]):
        self._known = set(known)
        self._cues = set(cues)
        self._by_dropping = {short: cue for cue in sorted(self._cues) for short in _dropped(cue)}

    def correct(self, sentence: str) -> str:
        return _MENDABLE.sub(lambda word: self._mend(word[0]), sentence)

    def _mend(self, word: str) -> str:
        if word in self._known:
            return word
        swapped = (word[:i] + word[i + 1] + word[i] + word[i + 2 :] for i in range(len(word) - 1))
        nearby = [other for other in swapped if other in self._known]
        nearby += [other for other in _dropped(word) if other in self._cues]
        return nearby[0] if nearby else self._by_dropping.get(word, word)


def _dropped(word: str) -> list[str]:
    return [word[:i] + word[i + 1 :] for i in range(len(word))]
