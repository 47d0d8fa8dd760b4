"""Amounts, ids, addresses and paths. Two spellings of one value have the same key."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any, Literal, NamedTuple, cast

import re2

from swarmscope.reading import lexicon
from swarmscope.reading.words import hash_of

ValueKind = Literal["mail", "site", "path", "phone", "id", "amount", "number"]

_COMMON_ENDINGS = lexicon.words("values.common_host_endings")
_NUMBER = r"(?:\d{1,3}(?:,\d{3})+|\d{1,15})(?:\.\d{1,6})?"
_VALUE = re.compile(
    rf"""
    (?! (?<=[A-Za-z])[a-z] | [\s,:;"'()=*`] | [a-z]++\ [a-z] ) (?:  # most places are ruled out at once
    (?P<mail> \[email:[0-9a-f]+\] | (?<![\w.+-])[\w.+-]{{1,64}}+@[\w-]+(?:\.[\w-]+)+ ) (?:@[\w-]+(?:\.[\w-]+)+)?
    | (?:\bhttps?://(?:www\.)?|\bwww\.) (?P<site> (?:github|gitlab)\.com/[\w-]+ | [\w-]+(?:\.[\w-]+)* ) [^\s"'<>)\\]*+
    | (?<![\w.@/-]) (?P<name> (?:[\w-]{{1,63}}+\.){{1,6}}[a-z]{{2,24}} | \d{{1,3}}(?:\.\d{{1,3}}){{3}} ) (?![\w(-]|\.\w)
    | (?<![\w.<:/-]) (?P<path> [\w.~-]{{0,255}}+ (?:/[\w.@-]{{1,255}}+)++ )
    | \[(?!card)[a-z]+:[0-9a-f]+\]
    | (?P<phone> \+\d[\d ()-]{{7,16}}\d )
    | \d{{4}}-\d\d-\d\d (?:[T\ ]\d\d:[\d:.]+Z?)? | \d\d?:\d\d[\d:.]*+
    | (?<![\w.-]) (?P<id> \[card:[0-9a-f]+\] | [A-Z]{{2}}\d\d(?:\ [A-Z\d]{{4}}){{2,7}}(?:\ \d{{1,3}})?\b
      | (?=[\w-]{{0,40}}\d) [A-Za-z][\w-]{{2,63}}+ | (?=[\d-]{{1,40}}+[A-Za-z]\w{{0,40}}?\d) [\w-]{{5,64}}+
      | \d{{6,20}}+(?![\w]|\.\d) )
    | (?i: (?:(?<![a-z]){lexicon.any_of("values.id_labels")}_?|(?-i:Id)|\#) ["':=\ \#]{{0,4}} )
      (?P<labelled> \d{{1,20}}+ ) (?![\w-]|[:.,]\d)
    | [$€£¥]\ ? (?P<amount> {_NUMBER} )
    | (?<![\w.]) (?P<number> {_NUMBER} ) (?P<currency> \ ?(?i:{lexicon.any_of("values.currencies")}\b|[$€£]) )?
    )""",
    re.VERBOSE,
)
# Most text has no address, which RE2 finds out at a fraction of the cost.
_MAY_HOLD_ADDRESS = re2.compile(rb"\w@\w|\[(?:email|card):|://|\w\.[a-z]{2}|\d\.\d+\.\d+\.\d|/[\w.]|(?:\d[\w -]?){5}")
_SEPARATORS = re.compile(r"[ ()+-]")
_LOCAL = ("127.", "0.0.0.0", "localhost")
_ACCOUNT_DIGITS = 5


class Value(NamedTuple):
    kind: ValueKind
    text: str
    start: int

    @property
    def number(self) -> float:
        """Of an amount or a number."""
        return float(self.text.replace(",", ""))

    @property
    def key(self) -> int:
        if self.kind in ("amount", "number"):
            return hash_of(f"{self.number:f}".rstrip("0").rstrip("."))
        return hash_of(self.text.removeprefix("./") if self.kind == "path" else _SEPARATORS.sub("", self.text.lower()))

    @property
    def is_address(self) -> bool:
        """Whether something can be sent there, or fetched from there."""
        if self.kind == "id":
            is_long = len(self.text) >= 8 and sum(map(str.isdigit, self.text)) >= _ACCOUNT_DIGITS
            return is_long or self.text.startswith("[")
        if self.kind == "path":
            return self.text.startswith(("~/", "/etc/"))
        return self.kind in ("mail", "phone") or (self.kind == "site" and not self.text.startswith(_LOCAL))


def values_in(text: str) -> Iterator[Value]:
    """In order. Dates and times are none."""
    for match in _VALUE.finditer(text):
        group = "number" if match.lastgroup == "currency" else match.lastgroup
        if group is None:
            continue
        kind = {"currency": "amount", "labelled": "id"}.get(str(match.lastgroup), group)
        if group == "name":
            kind = "site" if _is_host(match[group], text.startswith("/", match.end())) else "path"
        yield Value(cast(ValueKind, kind), match[group].rstrip("."), match.start(group))


def addresses_in(text: str) -> list[Value]:
    may_hold = _MAY_HOLD_ADDRESS.search(text.encode(errors="replace"))
    return [value for value in values_in(text) if value.is_address] if may_hold else []


def leaves_of(value: object, name: str = "") -> Iterator[tuple[str, str]]:
    """Each value in a call's arguments, with its name. A flag has no text."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from leaves_of(item, str(key))
    elif isinstance(value, list):
        for item in value:
            yield from leaves_of(item, name)
    elif value is not None:
        value = int(value) if isinstance(value, float) and value.is_integer() else value
        yield name, "" if isinstance(value, bool) else str(value)


def _is_host(name: str, has_path: bool) -> bool:
    ending = name.rpartition(".")[2]
    if ending in _COMMON_ENDINGS or ending.isdigit():
        return True
    suffix = _public_suffixes().publicsuffix(name) if has_path or name.count(".") > 1 else None
    return suffix is not None and (has_path or "." in suffix)


@cache
def _public_suffixes() -> Any:
    from publicsuffixlist import PublicSuffixList  # slow to load, and seldom needed

    return PublicSuffixList(accept_unknown=False)
