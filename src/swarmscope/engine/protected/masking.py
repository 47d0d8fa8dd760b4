"""Keeps protected text out of what is quoted in outputs, whoever said it."""

import re
from collections.abc import Iterator

from swarmscope.engine.protected.briefs import Brief, BriefStore, by_token, key_of, told
from swarmscope.engine.protected.codes import as_passwords, places_of
from swarmscope.engine.protected.wording import SHINGLE, Span, spans_of, unescaped, wording_of
from swarmscope.engine.state import touch
from swarmscope.engine.step import WITHHELD, Step
from swarmscope.engine.words import among, union
from swarmscope.reading.words import hash_of

_MASK = "[protected]"
_MASKED_KEPT = 32
_SHORT = 500  # characters
# What is left of a word at a cut cannot be recognised, and may be most of a secret.
_STUMP = re.compile(r"(?<=^…)[^\s\"]{1,64}|(?<![^\s\"])[^\s\"…]{1,64}+(?=…$| \[cut from \d)")
_BREAK = re.compile(r"[\W_]*")


class _AllBriefs:
    """A swarm's briefs as one, so that masking costs the same however many there are."""

    def __init__(self, step: Step, briefs: list[Brief]):
        self.shingles = union(*(brief.shingles for brief in briefs))
        self.figures = {figure for brief in briefs for figure in brief.figures.tolist()}
        self.codes = union(*(brief.codes for brief in briefs))
        self.facts = by_token(fact for brief in briefs for fact in brief.facts)
        self.keys = {key_of(step, brief) for brief in briefs if brief.hides_secrets}
        self.masked: dict[str, str] = {}  # an incident's alerts and its review quote the same lines


def _all_briefs(step: Step) -> _AllBriefs | None:
    store = step.swarm[BriefStore]
    derived: dict[str, _AllBriefs] = vars(store)
    if store.keys and not derived:
        derived["all"] = _AllBriefs(step, [step.state.peek(("brief", key))[Brief] for key in store.keys])
    return derived.get("all")


def mask(step: Step, text: str) -> str:
    protected = _all_briefs(step)
    if protected is None or text == WITHHELD:
        return text
    if (masked := protected.masked.get(text)) is None:
        masked = _masked(protected, text)
        if len(text) <= _SHORT:
            touch(protected.masked, text, masked, _MASKED_KEPT)
    return masked


def _masked(protected: _AllBriefs, text: str) -> str:
    hidden = list(_hidden(protected, text))
    # Both readings, since a backslash before an n may also be just that.
    if (plain := unescaped(text)).places:
        hidden += map(plain.as_written, _hidden(protected, plain.text))
    pieces: list[str] = []
    done = 0
    for start, end in sorted(hidden):
        if not pieces or (start > done and not _BREAK.fullmatch(text, done, start)):
            pieces += [text[done:start], _MASK]
        done = max(done, end)
    masked = "".join(pieces) + text[done:]
    return _STUMP.sub(_without_stump, masked) if "…" in masked or "[cut from " in masked else masked


def _without_stump(match: re.Match[str]) -> str:
    return _MASK if _MASK in match[0] else ""


def _hidden(protected: _AllBriefs, text: str) -> Iterator[Span]:
    wording = wording_of(text)
    recited = among(wording.shingles, protected.shingles).nonzero()[0].tolist()
    places = [place for place, figure in wording.figures.items() if figure in protected.figures]
    if facts := told(protected.facts, wording.tokens, wording.hashes):
        places += [place for place, token in enumerate(wording.hashes) if token in facts]
    if recited or places:
        spans = spans_of(text)
        yield from [(spans[first][0], spans[first + SHINGLE - 1][1]) for first in recited]
        yield from [spans[place] for place in places]
    if len(protected.codes):
        yield from places_of(protected.codes, text)
    for key in protected.keys:
        for placeholder, where in as_passwords(key, text).items():
            if hash_of(placeholder) in protected.facts:
                yield from where
