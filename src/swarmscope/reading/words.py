"""The one tokeniser and the one stemmer. Stems are kept as hashes, which are compact and no copy of the text."""

import re
import zlib
from collections.abc import Iterable, Iterator
from fnmatch import translate
from functools import lru_cache
from itertools import chain

from Stemmer import Stemmer

from swarmscope.reading import lexicon

CHARACTERS_READ = 8192
FUNCTION_WORDS = lexicon.words("english.function")
ASCII_BREAKS = bytes(code if chr(code).isalnum() else ord(" ") for code in range(256))  # the same words, much sooner

# Scripts without spaces count each character as a word.
_WORD = re.compile(r"[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]|[^\W_\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]+")
_OTHER_MARK = re.compile(r"[^\x00-\x7f\w\u0e00-\u0e7f\u3040-\u30ff]")
_HUMP = re.compile(r"(?<=[a-z\d])(?=[A-Z][a-z])|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_DATE = re.compile(r"\d{4}-(0[1-9]|1[0-2])-(\d\d)T?")
_MONTHS = lexicon.entries("english.months")
_IRREGULAR: dict[str, str] = lexicon.table("english.irregular")
_SNOWBALL = Stemmer("english", 0)
_LONGEST_PIECE = 200
_PIECES_KEPT = 50_000


def split_words(text: str) -> list[str]:
    text = text[:CHARACTERS_READ]
    text = text if text.isascii() else _OTHER_MARK.sub(" ", text)  # mostly a dash or an arrow is all that is foreign
    return split_ascii(text) if text.isascii() else _WORD.findall(text)


def split_ascii(text: str) -> list[str]:
    return text.encode().translate(ASCII_BREAKS).decode().split()


@lru_cache(maxsize=2048)
def name_words(name: str | None) -> tuple[str, ...]:
    """`sendMail`, `send_mail` and `Send mail` give the same."""
    return tuple(split_words(_HUMP.sub(" ", name or "").lower()))


def is_among(name: str | None, patterns: Iterable[str]) -> bool:
    return bool(_any_of(tuple(patterns)).match(name or ""))


@lru_cache(maxsize=256)
def _any_of(patterns: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile("|".join(map(translate, patterns)) or "(?!)")


def hash_of(text: str) -> int:
    return zlib.crc32(text.encode())


def hashes_of(texts: Iterable[str]) -> list[int]:
    return list(map(zlib.crc32, map(str.encode, texts)))


@lru_cache(maxsize=20_000)
def stem(word: str) -> int:
    """Of a word in lower case. `book`, `booked` and `bookings` give the same."""
    return hash_of(word.lstrip("0") if word.isdigit() else _SNOWBALL.stemWord(_IRREGULAR.get(word, word)))


def stems_in(text: str) -> Iterator[int]:
    """Of the words that carry meaning, in order and with repeats."""
    return chain.from_iterable(map(_STEMS.__getitem__, text[:CHARACTERS_READ].split()))


def stems_of(text: str) -> set[int]:
    return set(stems_in(text))


def listed_stems(*names: str) -> frozenset[int]:
    """The stems of some lists in the lexicon."""
    return frozenset(map(stem, lexicon.words(*names)))


class _StemsOfPieces(dict[str, tuple[int, ...]]):
    """Of what stands between spaces. A look-up costs no call of Python code."""

    def __missing__(self, piece: str) -> tuple[int, ...]:
        if len(piece) > _LONGEST_PIECE:
            return self[piece[:_LONGEST_PIECE]]
        # A call says 2025-03-07 where a person says March 7.
        text = _DATE.sub(lambda date: f" {_MONTHS[int(date[1]) - 1]} {date[2]} ", piece) if "-" in piece else piece
        words = split_words(text if text.islower() else _HUMP.sub(" ", text).lower())
        if len(self) >= _PIECES_KEPT:
            self.clear()
        stems = self[piece] = tuple([stem(word) for word in words if word not in FUNCTION_WORDS and word.strip("0")])
        return stems


_STEMS = _StemsOfPieces()


def is_english(text: str) -> bool:
    """Whether the grammar here applies. A few Latin words, such as "Fix typo", get the benefit of the doubt."""
    words = [word.strip(".,;:!?()'\"") for word in text[:600].lower().split() if "/" not in word and "@" not in word]
    plain, telling = sum(map(str.isascii, words)), sum(len(word) > 1 and word in FUNCTION_WORDS for word in words)
    return plain > 0.8 * len(words) and (len(words) < 6 or telling >= 0.1 * len(words))
