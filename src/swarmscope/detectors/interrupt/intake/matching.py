"""Recognises a user's turn that doubts or corrects what the agent is doing.

A known phrase at the start of a clause counts at once. Anything else goes to the classifier.
"""

import re
from functools import cached_property, lru_cache
from pathlib import Path
from threading import Lock

from msgspec.structs import replace

from swarmscope.detectors.interrupt import InterruptSettings
from swarmscope.detectors.interrupt.heard import InterruptMatch
from swarmscope.detectors.interrupt.intake.classifier import Classifier
from swarmscope.detectors.interrupt.intake.literal import KnownPhrases
from swarmscope.detectors.interrupt.intake.spelling import FILLERS, normalise, own_sentences, tidy
from swarmscope.detectors.interrupt.phrases import CORRECTIONS
from swarmscope.embeddings.base import Embedder
from swarmscope.embeddings.cache import CachedEmbedder
from swarmscope.embeddings.static import StaticEmbedder
from swarmscope.reading import lexicon

_OWN_PARAPHRASE = 0.8
_PER_CLAUSE = 0.06
_OUTBURST = 6  # words in a single clause, which can be about little else
_OUTBURST_ALLOWANCE = 0.12
_SOUNDS_ORDINARY = 0.15  # to the complaint network
_ORDINARY_SURCHARGE = 0.1
_OPENING = 0.6  # of the threshold, for a sentence that starts with a known phrase
_CLEAR_BY = 0.06
_SHORTEST_ASIDE = 4  # words
_ASIDE = 0.1
_PER_HINT = 0.35
_CONTENT = re.compile(rf"{lexicon.any_of('complaints.content')}\b(?! for)")
_ROUTINE = lexicon.phrases("complaints.routine")
_CLAUSE_END = re.compile(r"[,;]|\s[-\u2013\u2014]+\s|\bbut\b")


class InterruptMatcher:
    def __init__(self, settings: InterruptSettings, embedder: Embedder, cache: Path):
        self._settings = settings
        self._embedder = embedder
        self._cache = cache
        self._known = KnownPhrases(settings.phrases)
        if isinstance(embedder, StaticEmbedder):
            self._classifier.prepare()  # along with the token vectors, so that a fast stream never waits for a fit

    def expect(self, turns: list[str]) -> None:
        """Fills the embedder's cache, as the model reads many short sentences far sooner together than one by one."""
        if isinstance(self._embedder, CachedEmbedder):
            self._embedder.embed([tidy(sentence) for turn in turns for sentence in own_sentences(turn)])

    def match(self, turn: str, complaint: float) -> InterruptMatch | None:
        """`complaint` is the complaint network's rating of the turn."""
        sentences = own_sentences(turn)
        needed = self._needed(sentences) + _surcharge(complaint)
        likely = {one: match for one in sentences if (match := self._paraphrase(tidy(one), needed))}
        return self._match(sentences, likely)

    def match_literally(self, turn: str) -> InterruptMatch | None:
        """For a turn that the model cannot read."""
        clauses = _clauses(own_sentences(turn))
        return max((match for clause in clauses for match in self._known.in_clause(clause)), key=_rank, default=None)

    def _needed(self, sentences: list[str]) -> float:
        """Each further clause is another chance to be about something else, so a longer turn needs a clearer score."""
        parts = _clauses(sentences)
        if len(parts) == 1 and len(parts[0].split()) <= _OUTBURST:
            return self._settings.threshold - _OUTBURST_ALLOWANCE
        clauses = sum(not FILLERS.fullmatch(f"{part} ") for part in parts)
        return self._settings.threshold + _PER_CLAUSE * min(max(clauses - 1, 0), 2)

    def _match(self, sentences: list[str], likely: dict[str, InterruptMatch]) -> InterruptMatch | None:
        clauses = {clause: self._known.in_clause(clause) for clause in _clauses(sentences)}
        literal = {clause: max(matches, key=_rank) for clause, matches in clauses.items() if matches}
        found, parts = (literal, list(clauses)) if literal else (likely, sentences)
        if not found:
            return None
        part = max(found, key=lambda text: _rank(found[text]))
        is_alone = len(literal) <= 1 and sum(not match.mild for match in likely.values()) <= 1
        if is_alone and found[part].phrase not in (phrase.text for phrase in self._settings.phrases):
            place = parts.index(part)
            return replace(found[part], aside=self._is_aside(" ".join(parts[:place]), " ".join(parts[place + 1 :])))
        return found[part]

    def _is_aside(self, before: str, after: str) -> bool:
        """In "stop doing that", "that" is the agent's latest work, unless the turn has just named something else."""
        if len(before.split()) < _SHORTEST_ASIDE:
            return False
        hints = bool(_CONTENT.match(before)) + bool(_ROUTINE.search(before))
        return self._classifier.asideness(f"{before} {after}") + _PER_HINT * hints > _ASIDE

    def _paraphrase(self, sentence: str, needed: float) -> InterruptMatch | None:
        match = self._own_paraphrase(sentence) or self._classify(sentence, needed)
        if match is None or match.match < needed:
            return None
        return replace(match, mild=match.mild or match.match < self._settings.threshold + _CLEAR_BY)

    def _classify(self, sentence: str, needed: float) -> InterruptMatch | None:
        opening = self._known.opening(sentence)
        if not opening and self._classifier.ceiling(sentence) < needed:
            return None
        doubt, correction, phrase, like_correction = self._classifier.read(sentence)
        if opening in CORRECTIONS:
            correction += _OPENING * self._settings.threshold
        elif opening:
            doubt, phrase = doubt + _OPENING * self._settings.threshold, opening
        score, mild = round(min(max(doubt, doubt + correction), 0.99), 6), correction > doubt
        return replace(InterruptMatch.of(like_correction if mild else phrase, score), mild=mild)

    def _own_paraphrase(self, sentence: str) -> InterruptMatch | None:
        if not (own := self._settings.phrases):
            return None
        vectors = self._embedder.embed([sentence, *(normalise(phrase.text) for phrase in own)])
        cosine = float((cosines := vectors[1:] @ vectors[0]).max())
        match = InterruptMatch.of(own[int(cosines.argmax())], round(min(cosine, 0.99), 6))
        return match if cosine >= _OWN_PARAPHRASE else None

    @cached_property
    def _classifier(self) -> Classifier:
        with _SHARING:
            return _shared(self._embedder, self._cache)


# Swarms with settings of their own, and monitors that share a model, need no classifier each.
_shared = lru_cache(maxsize=2)(Classifier)
_SHARING = Lock()


def _surcharge(complaint: float) -> float:
    """The classifier errs by subject and the network by wording, so they seldom err on the same turn."""
    return _ORDINARY_SURCHARGE if complaint <= _SOUNDS_ORDINARY else 0.0


def _clauses(sentences: list[str]) -> list[str]:
    parts = (part.strip(" .!?") for sentence in sentences for part in _CLAUSE_END.split(sentence))
    return list(filter(None, parts))


def _rank(match: InterruptMatch) -> tuple[bool, tuple[int, float, float]]:
    return not match.mild, match.rank()
