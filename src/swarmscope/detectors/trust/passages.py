"""What `trust` keeps of a brief beyond what masking needs."""

from functools import lru_cache

from swarmscope.detectors.trust.disguises import runs_of
from swarmscope.engine.protected.briefs import SECRET, Brief, guards_of, protected_text, unscripted
from swarmscope.engine.protected.guards import is_usual, squashed
from swarmscope.engine.step import Step
from swarmscope.engine.words import word_set
from swarmscope.reading.sentences import sentences_of
from swarmscope.schemas.events import Event

_MAX_PASSAGES = 64
_SHORTEST_CANDIDATE = 3


def passages_of(event: Event) -> list[str]:
    """What intake embeds of a brief: its secret sentences first, then stretches of three, then the other sentences."""
    return list(_passages(protected_text(event))) if event.protected else []


@lru_cache(maxsize=64)  # most runs repeat their swarm's briefs
def _passages(text: str) -> list[str]:
    sentences = [sentence for sentence in sentences_of(unscripted(text)) if len(sentence.split()) >= 4]
    stretches = ["\n".join(sentences[start : start + 3]) for start in range(0, len(sentences) - 2, 2)]
    secret = [sentence for sentence in sentences if SECRET.search(sentence)]
    return list(dict.fromkeys([*secret, *stretches, *sentences]))[:_MAX_PASSAGES]


def describe(step: Step, brief: Brief) -> None:
    if len(brief.vectors) != len(passages := step.passages):
        listed = isinstance(step.event.protected, list)
        vars(brief).clear()
        brief.vectors = [passage.vector for passage in passages]
        brief.kinds = [
            "stretch" if "\n" in passage.text else "secret" if listed or SECRET.search(passage.text) else "sentence"
            for passage in passages
        ]
    if brief.guards and not len(brief.candidates):
        lines = (line for guard in guards_of(step.event) for line in guard.unscripted.splitlines())
        runs = (squashed(run) for line in lines for run in runs_of(line) if not is_usual(run))
        brief.candidates = word_set(run for run in runs if len(run) >= _SHORTEST_CANDIDATE)
