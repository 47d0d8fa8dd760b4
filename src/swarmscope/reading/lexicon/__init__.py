"""Lists of words, from the TOML files beside this one. `words("english.function")` is `function` in english.toml."""

import re
import tomllib
from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from itertools import groupby
from typing import Any


@cache
def table(name: str) -> Any:
    file, _, key = name.rpartition(".")
    return table(file)[key] if file else tomllib.loads(files(__name__).joinpath(f"{key}.toml").read_text("utf-8"))


def entries(name: str) -> list[str]:
    """Written as one string of single words, or as a list where an entry may have several."""
    found = table(name)
    return found.split() if isinstance(found, str) else list(found)


def words(*names: str) -> frozenset[str]:
    return frozenset(word for name in names for word in entries(name))


def any_of(*names: str) -> str:
    """A part for a pattern. An entry that ends in `*` stands for all words that start so."""
    return _any_of(words(*names))


def _any_of(listed: Iterable[str]) -> str:
    longest_first = sorted(listed, key=lambda entry: (-len(entry), entry))
    spelled = (re.escape(entry).replace("\\*", r"\w*").replace("'", "['’]") for entry in longest_first)
    return f"(?:{'|'.join(spelled)})"


def phrases(*names: str) -> re.Pattern[str]:
    """Finds any entry as whole words, in any case."""
    # By first letter, and that in each case, as `re` can then pass over a whole group at once.
    groups = groupby(sorted(words(*names), key=str.lower), key=lambda entry: entry[0].lower())
    parts = (
        f"[{first}{first.upper()}](?i:{_any_of(entry[1:] for entry in group)})"
        if first.isalpha()
        else f"(?i:{_any_of(group)})"
        for first, group in groups
    )
    return re.compile(rf"(?<!\w)(?:{'|'.join(parts)})(?!\w)")
