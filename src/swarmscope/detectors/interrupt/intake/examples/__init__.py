"""The sentences from which the interrupt classifier learns, each in the spelling that it will meet."""

import re
import tomllib
from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

from swarmscope.detectors.interrupt.intake.spelling import normalise, tidy
from swarmscope.detectors.interrupt.phrases import CORRECTIONS, PHRASES, Phrase


class Examples(NamedTuple):
    doubts: dict[str, Phrase]
    corrections: dict[str, Phrase]
    ordinary: list[str]
    asides: list[str]
    reproaches: list[str]


@cache
def examples() -> Examples:
    doubts, corrections, ordinary, rests = map(_read, ("doubts", "corrections", "ordinary", "rests"))
    return Examples(
        {text: phrase for phrase in PHRASES for text in _split([phrase.text, doubts[phrase.text]])},
        {text: phrase for phrase in CORRECTIONS for text in _split([phrase.text, *corrections[phrase.text].values()])},
        _split(ordinary.values()),
        _split([rests["asides"]]),
        _split([rests["reproaches"]]),
    )


def _read(name: str) -> dict[str, Any]:
    return tomllib.loads(files(__name__).joinpath(f"{name}.toml").read_text("utf-8"))


def _split(blocks: Iterable[str]) -> list[str]:
    return [tidy(text) for text in re.split(r"[|\n]", normalise("\n".join(blocks))) if text.strip()]
