"""What a secret looks like, and one quick search that tells which of the slower ones a text needs."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import re2

from swarmscope.ingest.secret_assignments import CUE
from swarmscope.ingest.secret_values import (
    ANY_NAME,
    SURE_NAME,
    VOCABULARY,
    is_not_a_word,
    is_not_just_words,
    is_reference,
)

Hints = tuple[int, ...]  # the numbers of those that are found, in order

SECRET_NAME = rf"(?:{SURE_NAME}|authorization|cookie|credential)"


def _is_card(text: str) -> bool:
    digits = [int(digit) for digit in reversed(text) if digit.isdigit()]
    return (sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])) % 10 == 0


def _has_a_digit(text: str) -> bool:
    return any(map(str.isdigit, text))


def _is_given(text: str) -> bool:
    return not is_reference(text)


@dataclass(frozen=True)
class Shape:
    label: str
    pattern: re.Pattern[str]  # its last matched group is the secret
    hint: str = ""  # in RE2: the far slower pattern runs only on text in which this is found
    confirm: Callable[[str], bool] = bool
    starts_a_word: bool = False  # so it is also sought after a spelled-out line break, which ends in a letter
    ends: Literal["as matched", "before a command"] = "as matched"


_STATES_BYTES = 32 << 20  # at most. With too little, RE2 keeps forgetting its states, and takes ten times as long.
_VENDORS = VOCABULARY["vendors"]
_PREFIXES = "|".join(map(re.escape, _VENDORS["prefixes"]))
_PARTS_OF_KEYS, _WHOLE_KEYS = map("|".join, zip(*_VENDORS["shapes"], strict=True))
_WEBHOOKS = "|".join(_VENDORS["webhooks"])
_WORD_START = r"(?:^|\W|\\[a-z]|\\[ux][0-9a-fA-F]+|%[0-9A-F]{2}|[0-9]m)"
_ARGUMENT = r"""(?:'([^'\n]{1,256}+)'|"([^"\n]{1,256}+)"|(?!-)([^\s"'\\]{1,256}+))"""
_COOKIE = r"""[^\s=;"'\\]{1,128}+=(?:"[^"\s\\]{0,4096}+"|[^\s;"'\\]*+)"""
# Only Base64 and what a listing puts between its lines, as the last line may be missing and a command may follow.
_KEY_GAP = r"(?:\\{1,8}+[nrt]|[^A-Za-z-]|-(?!----)){0,64}+"
_KEY_LINE = (
    r"(?:Proc-Type|DEK-Info|Version|Comment): [\w,.:/ ()-]{1,80}+|"
    r"(?=[A-Za-z][a-z0-9+/]{0,80}+[A-Z]|[a-z0-9]{20}|[A-Za-z0-9+/]{1,80}+=)[A-Za-z0-9+/]++=*+"
)

# Every repeat is bounded or possessive and starts at a boundary, which keeps matching linear.
JWT = Shape("token", re.compile(r"(?<![\w-])(eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*+)"), r"eyJ[\w-]+\.", starts_a_word=True)
BEARER = Shape(
    "token",
    re.compile(r"(?i:\bbearer|authorization\W{1,4}basic) ([\w.~+/=-]{12,}+)"),
    r"(?i:bearer|authorization\W+basic) [\w.~+/=-]",
    is_not_a_word,
    starts_a_word=True,
)
EMAIL = Shape(
    "email",
    re.compile(r"(?<![\w.+%-])([\w.+%-]{1,64}+@(?:[\w-]{1,63}+\.){1,8}[^\W\d_]{2,24})"),
    r"[^\s\"'`(/]@(?:[^\s./@]+\.)+[^\x00-@\[-`]{2}",
    starts_a_word=True,
)
CARD = Shape(
    "card",
    re.compile(r"(?<![\w.-])([2-6][0-9]{3}(?:[0-9]{10,15}|(?:[ -][0-9]{4}){3}|[ -][0-9]{6}[ -][0-9]{4,5}))(?![\w-])"),
    r"[0-9]{14}|[0-9]{4}[ -][0-9]{4}(?:[0-9][0-9])?[ -][0-9]{4}",
    _is_card,
    starts_a_word=True,
)
PRIVATE_KEY = Shape(
    "key",
    re.compile(
        rf"(-----BEGIN [A-Z ]{{0,30}}PRIVATE KEY[A-Z ]{{0,10}}-----(?:{_KEY_GAP}(?:{_KEY_LINE}))*+"
        rf"(?:{_KEY_GAP}(?:[a-z0-9+/]{{1,80}}+{_KEY_GAP})?-----END [A-Z ]{{0,50}}-----)?)"
    ),
    "PRIVATE KEY",
)
SHAPES = (
    Shape(
        "token",
        re.compile(rf"""(?:(?i:cookie): ?|(?:--cookie|curl -b) ["']?)({_COOKIE}(?:; ?{_COOKIE})*+)"""),
        r"(?:(?i:cookie): ?|--cookie |curl -b )[^\s=]+=",
        ends="before a command",
    ),
    PRIVATE_KEY,
    Shape(
        "key",
        re.compile(rf"(?<![\w-])((?:{_PREFIXES})[\w-]{{16,}}+)"),
        rf"{_WORD_START}(?:{_PREFIXES})",
        is_not_just_words,
        starts_a_word=True,
    ),
    Shape("key", re.compile(rf"(?<![\w-])({_WHOLE_KEYS})"), _PARTS_OF_KEYS, starts_a_word=True),
    Shape("token", re.compile(rf"(?:{_WEBHOOKS})([\w/@-]{{12,}}+)"), _WEBHOOKS),
    JWT,
    BEARER,
    Shape(
        "token",
        re.compile(r"(?i:authorization[:=][ \t]{0,40}+(?:[a-z-]{1,12}+ )?)([\w.~+/=:-]{8,}+)"),
        r"(?i:authorization)[:=]",
        _has_a_digit,
    ),
    # The host follows the first `@` after which one can stand, so that a later `@` cannot hide it.
    Shape(
        "password",
        re.compile(
            r"""://[^\s/:"']{0,128}+:(?![0-9]{1,5}+[/?#,)\]])([^\s"']{1,128}?)@"""
            r"""(?=[\w-]{1,63}+[.:][\w.:-]{1,200}+(?!@)|[^\s@"']{0,200}+(?!@))"""
        ),
        r"""://[^\s/:"']*:[^\s"']+@""",
        _is_given,
        ends="before a command",
    ),
    Shape("token", re.compile(r"://([A-Za-z0-9]{20,128}+)@"), "://[A-Za-z0-9]+@", _has_a_digit),
    *(
        Shape(
            "password",
            re.compile(rf"\b(?:{programs})(?: (?:\\\n|[^\n;&|]){{0,400}}?)? {option}{_ARGUMENT}"),
            f"(?:{programs}) ",
            _is_given,
            ends="before a command",
        )
        for programs, option in VOCABULARY["options"].items()
    ),
    Shape(
        "password",
        re.compile(r"""(?i:identified (?:with \w{1,40} )?by|password ?\() ?\\?["']([^"'\\\n]{1,256}+)"""),
        r"""(?i:identified (?:with \w+ )?by|\bpassword ?\() ?\\?["']""",
        _is_given,
        ends="before a command",
    ),
    Shape(
        "password",
        re.compile(
            r"""\b(?:login|machine)\s{1,40}+\S{1,128}+\s{1,40}+password[ \t]{1,40}+([^\s"'\\]{1,256}+)"""
        ),  # .netrc
        r"(?:machine\s+\S+|default)\s+login\s+\S+\s+password[ \t]|machine\s+\S+\s+password\s+\S+\s+login",
        _is_given,
        ends="before a command",
    ),
    Shape(
        "password",
        re.compile(r"""(?:\bauth ?= ?|BasicAuth|\.login)\( ?["'][^"'\n]{0,128}+["'], ?["']([^"'\n]{1,256}+)["']"""),
        r"""(?:auth ?= ?|BasicAuth|\.login)\( ?["']""",
        _is_given,
        ends="before a command",
    ),
    Shape(
        "password",
        re.compile(
            r"""\becho (?:-n )?["']?(?:\w{1,64}+:)?([^\s"';&|]{1,256}+)["']? ?\| ?"""
            r"(?:sudo -S|(?:sudo )?chpasswd|[^\n|;&]{1,200}--password-stdin)"
        ),
        "sudo -S|chpasswd|--password-stdin",
        _is_given,
        ends="before a command",
    ),
    EMAIL,
    CARD,
)
# The numbers of further hints, after those of the shapes. The last only calls for a look at JSON's structure.
HAS_ASSIGNMENT, HAS_QUOTED_NAME, MAY_HAVE_FIELDS = range(len(SHAPES), len(SHAPES) + 3)
_FURTHER_HINTS = (
    CUE,
    rf"""(?i){SECRET_NAME}s?\\*["'][ \t]*:""",
    rf"""(?i){SECRET_NAME}|(?:{ANY_NAME})\\*"|\\u00|\\/""",
)


def _all_hints() -> Any:
    options = re2.Options()
    options.max_mem = _STATES_BYTES
    hints = re2.Set.SearchSet(options)
    for hint in (*(shape.hint for shape in SHAPES), *_FURTHER_HINTS):
        hints.Add(hint)
    hints.Compile()
    return hints


_HINTS = _all_hints()


def hints_in(text: str) -> Hints:
    found = _HINTS.Match(text.encode(errors="replace"))
    return tuple(sorted(found)) if found else ()
