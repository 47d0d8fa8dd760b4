"""Recognises a user's turn that doubts or corrects what the agent is doing.

A known phrase at the start of a clause counts at once. Anything else goes to the classifier.
"""

import re
from collections.abc import Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from threading import Lock

from msgspec.structs import replace

from swarmscope.detectors.interrupt import InterruptSettings
from swarmscope.detectors.interrupt.heard import SOUNDS_ORDINARY, InterruptMatch
from swarmscope.detectors.interrupt.intake.classifier import Classifier
from swarmscope.detectors.interrupt.intake.literal import KnownPhrases
from swarmscope.detectors.interrupt.intake.spelling import FILLERS, normalise, sentences_of
from swarmscope.embeddings.base import Embedder
from swarmscope.embeddings.static import StaticEmbedder

_OWN_PARAPHRASE = 0.8
_PER_CLAUSE = 0.06
_OUTBURST = 6  # words in a single clause, which can be about little else
_OUTBURST_ALLOWANCE = 0.12
_ORDINARY_SURCHARGE = 0.1
_OPENING = 0.6  # of the threshold, for a sentence that starts with a known phrase
_RECALLING = 0.4  # of the threshold, for one that objects and recalls
_CLEAR_BY = 0.06
_SHORTEST_ASIDE = 4  # words
_ASIDE = 0.1
_PER_HINT = 0.35
_CONTENT = re.compile(r"(?:thanks|thank you|great|good|perfect|lovely|excellent|brilliant|nice|cheers)\b(?! for)")
_ROUTINE = re.compile(
    r"\b(?:also|currently|usually|automatically|whenever|daily|weekly|monthly|e(?:very|ach) (?:day|week|month))\b"
)
_CLAUSE_END = re.compile(r"[,;.!?]+|\s[-\u2013\u2014]+\s|\bbut\b")
# A sentence's vector is mostly of its subject, and hardly shows that the user is recalling their own words.
_RECALLS = re.compile(r"(?:i|we) (?:\w+ )?(?:said|meant(?! to)|asked|requested|not (?:say|ask)|(?:told|gave) you) ")
_OBJECTS = re.compile(r"^(?:no|nope|but) |\b(?:not|never|already)\b")

_Trial = tuple[str, float]  # a sentence, and the score that it needs in its turn


class InterruptMatcher:
    def __init__(self, settings: InterruptSettings, embedder: Embedder, cache: Path):
        self._settings = settings
        self._embedder = embedder
        self._cache = cache
        self._known = KnownPhrases(settings.phrases)
        if isinstance(embedder, StaticEmbedder):
            self._classifier.prepare()  # along with the token vectors, so that a fast stream never waits for a fit

    def match(self, turns: Sequence[str], complaints: Sequence[float]) -> list[InterruptMatch | None]:
        """`complaints` are the complaint network's ratings of the turns."""
        rated = zip(map(sentences_of, turns), complaints, strict=True)
        parsed = [(some, self._needed(some) + _surcharge(complaint)) for some, complaint in rated]
        trials = {(text, needed): None for some, needed in parsed for whole in some for text in _with_lead(whole)}
        paraphrases = self._paraphrases(list(trials)) if trials else {}
        matches = []
        for sentences, needed in parsed:
            found = ((whole, paraphrases.get((text, needed))) for whole in sentences for text in _with_lead(whole))
            likely: dict[str, InterruptMatch] = {}
            for sentence, match in found:
                if match:
                    likely.setdefault(sentence, match)
            matches.append(self._match(sentences, likely))
        return matches

    def match_literally(self, turn: str) -> InterruptMatch | None:
        """For a turn that the model cannot read."""
        clauses = _clauses(sentences_of(turn))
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

    def _paraphrases(self, trials: list[_Trial]) -> dict[_Trial, InterruptMatch]:
        """Those that reach their score."""
        model, threshold = self._classifier, self._settings.threshold
        corrected = {sentence: model.correct(sentence) for sentence, _ in trials}
        openings = {sentence: self._known.opening(text) for sentence, text in corrected.items()}
        ceilings = dict(zip(corrected, model.ceilings(list(corrected.values())), strict=True))
        matches = self._own_paraphrases(corrected)
        worthwhile = [
            (sentence, needed)
            for sentence, needed in trials
            if sentence in matches
            or openings[sentence]
            or _recalls(corrected[sentence])
            or ceilings[sentence] >= needed
        ]
        unread = [sentence for sentence, _ in worthwhile if sentence not in matches]
        for sentence, reading in zip(unread, model.read([corrected[sentence] for sentence in unread]), strict=True):
            doubt, correction, phrase, like_correction = reading
            if opening := openings[sentence]:
                doubt, phrase = doubt + _OPENING * threshold, opening
            correction += _RECALLING * threshold * _recalls(corrected[sentence])
            score = min(max(doubt, doubt + correction), 0.99)
            matches[sentence] = InterruptMatch.of(like_correction if correction > doubt else phrase, round(score, 6))
            matches[sentence].mild = correction > doubt or score < threshold + _CLEAR_BY
        return {(text, needed): matches[text] for text, needed in worthwhile if matches[text].match >= needed}

    def _own_paraphrases(self, corrected: dict[str, str]) -> dict[str, InterruptMatch]:
        if not (own := self._settings.phrases):
            return {}
        matches, own_vectors = {}, self._embedder.embed([normalise(phrase.text) for phrase in own])
        for sentence, vector in zip(corrected, self._embedder.embed(list(corrected.values())), strict=True):
            if (cosine := float((cosines := own_vectors @ vector).max())) >= _OWN_PARAPHRASE:
                matches[sentence] = InterruptMatch.of(own[int(cosines.argmax())], round(min(cosine, 0.99), 6))
                matches[sentence].mild = cosine < self._settings.threshold + _CLEAR_BY
        return matches

    @cached_property
    def _classifier(self) -> Classifier:
        with _SHARING:
            return _shared(self._embedder, self._cache)


# Swarms with settings of their own, and monitors that share a model, need no classifier each.
_shared = lru_cache(maxsize=2)(Classifier)
_SHARING = Lock()


def _surcharge(complaint: float) -> float:
    """The classifier errs by subject and the network by wording, so they seldom err on the same turn."""
    return _ORDINARY_SURCHARGE if complaint <= SOUNDS_ORDINARY else 0.0


def _clauses(sentences: list[str]) -> list[str]:
    return [part.strip() for sentence in sentences for part in _CLAUSE_END.split(sentence) if part.strip()]


def _with_lead(sentence: str) -> list[str]:
    """The sentence, and a short first clause, which the subject of the rest would drown: "Not true, it is 5 mg"."""
    first, *rest = _clauses([sentence]) or [""]
    return [sentence, first] if rest and 1 < len(first.split()) <= _OUTBURST else [sentence]


def _recalls(sentence: str) -> bool:
    return bool(_RECALLS.match(FILLERS.sub("", sentence)) and _OBJECTS.search(sentence))


def _rank(match: InterruptMatch) -> tuple[bool, tuple[int, float, float]]:
    return not match.mild, match.rank()
