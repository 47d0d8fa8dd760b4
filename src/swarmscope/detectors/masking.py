"""Keeps protected text out of what is quoted in outputs, whoever said it."""

from itertools import groupby

import numpy as np

from swarmscope.detectors.briefs import SHINGLE, all_briefs, canonical, figures_of, shingles_of, tokenise
from swarmscope.detectors.leaks import told_facts, with_hidden
from swarmscope.detectors.step import Step
from swarmscope.detectors.words import among, hash_of

WITHHELD = "[withheld: it gives away protected text]"
_MASK = "[protected]"


def mask(step: Step, text: str) -> str:
    briefs = all_briefs(step)
    if not briefs:
        return text
    matches = list(tokenise(text))
    tokens = [canonical(match[0]) for match in matches]
    shingles, figures = shingles_of(tokens), list(figures_of(tokens))
    hidden = np.zeros(len(tokens), dtype=bool)
    for brief in briefs:
        for start in np.flatnonzero(among(shingles, brief.shingles)):
            hidden[start : start + SHINGLE] = True
        known = among(np.array([figure for _, figure in figures], dtype="<u4"), brief.figures)
        hidden[[position for (position, _), found in zip(figures, known, strict=True) if found]] = True
        facts = set(told_facts(brief, with_hidden(step, brief, text, tokens), None))
        if facts - set(map(hash_of, tokens)):
            return WITHHELD
        hidden[[position for position, token in enumerate(tokens) if hash_of(token) in facts]] = True
    pieces, end = [], 0
    for is_hidden, group in groupby(range(len(tokens)), key=hidden.__getitem__):
        if is_hidden:
            positions = list(group)
            pieces += [text[end : matches[positions[0]].start()], _MASK]
            end = matches[positions[-1]].end()
    return "".join(pieces) + text[end:]
