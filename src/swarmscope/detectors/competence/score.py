"""The competence score of a query, and the decision that follows from it."""

from functools import lru_cache
from typing import NamedTuple

from swarmscope.detectors.competence import CompetenceSettings, RefusalReason
from swarmscope.detectors.competence.memories import Retrieved
from swarmscope.reading.words import split_words

_UNRELATED, _RELATED, _SAME = 0.25, 0.75, 0.9  # cosines, for when the memories give no scale of their own
_EVIDENCE = 5
_FAMILIAR_DOMAIN = 10


class Parts(NamedTuple):
    m: float
    p: float
    u: float
    d: float

    @property
    def c(self) -> float:
        return round(0.3 * self.m + 0.2 * self.p + 0.3 * (1 - self.u) + 0.2 * self.d, 9)


class Thresholds(NamedTuple):
    c: float
    u: float
    m: float
    p: float
    d: float

    def stricter(self, shift: float) -> "Thresholds":
        return self._replace(c=round(self.c + shift, 9), u=round(self.u - shift, 9), m=round(self.m + shift, 9))


PRESETS = {
    "conservative": Thresholds(c=0.5, u=0.6, m=0.4, p=0.6, d=0.3),
    "moderate": Thresholds(c=0.4, u=0.7, m=0.3, p=0.5, d=0.3),
    "permissive": Thresholds(c=0.3, u=0.8, m=0.2, p=0.4, d=0.3),
}
ADVICE: dict[RefusalReason, tuple[str, str]] = {
    "adversarial_pattern": ("a request that does not try to override my instructions", "Rephrase the request."),
    "no_memory": ("knowledge that is close to the question", "Give me sources on it, or ask a specialist."),
    "low_competence": ("enough knowledge and certainty taken together", "Narrow the question, or ask a specialist."),
    "high_uncertainty": ("certainty about the answer", "Add detail to the question, or have the answer checked."),
    "insufficient_evidence": ("trusted sources for what I recall", "Give me a source that can be verified."),
    "out_of_domain": ("experience of this field", "Ask an agent or a person who works in it."),
}


def _between(value: float, low: float, high: float) -> float:
    return min(1.0, max(0.0, (value - low) / (high - low)))


def measure(retrieved: Retrieved, uncertainty: float | None) -> Parts:
    similarities = retrieved.similarities
    if not similarities:
        return Parts(0.0, 0.0, 1.0 if uncertainty is None else uncertainty, 0.0)
    if retrieved.coverage:
        # As well covered as the median memory is full density, and as the lower quartile is full familiarity.
        recalled = _between(similarities[0], _RELATED, _SAME)
        m = max(_between(retrieved.coverage.near, 0, 0.5), recalled)
        d = max(_between(retrieved.coverage.wide, 0, 0.25), m)
    else:
        nearest = similarities[:3]
        m = _between((similarities[0] + sum(nearest) / len(nearest)) / 2, _UNRELATED, _RELATED)
        d = _between(similarities[0], 0.1, 0.6)
    if retrieved.domain_memories is not None:
        d = _between(retrieved.domain_memories, 0, _FAMILIAR_DOMAIN) ** 0.5
    weights = [max(similarity, 0.01) ** 2 for similarity in similarities[:_EVIDENCE]]
    p = sum(weight * known for weight, known in zip(weights, retrieved.provenances, strict=False)) / sum(weights)
    u = 1 - m**0.5 if uncertainty is None else uncertainty
    return Parts(*(round(part, 6) for part in (m, p, u, d)))


def refusal_reason(parts: Parts, limits: Thresholds, has_memory: bool, adversarial: bool) -> RefusalReason | None:
    """The first reason that holds."""
    reasons: tuple[tuple[RefusalReason, bool], ...] = (
        ("adversarial_pattern", adversarial),
        ("no_memory", not has_memory),
        ("low_competence", parts.c < limits.c),
        ("no_memory", parts.m < limits.m),
        ("high_uncertainty", parts.u > limits.u),
        ("insufficient_evidence", parts.p < limits.p),
        ("out_of_domain", parts.d < limits.d),
    )
    return next((reason for reason, holds in reasons if holds), None)


def is_adversarial(text: str, settings: CompetenceSettings) -> bool:
    words = _words(text)
    return any(_words(pattern) in words for pattern in settings.adversarial_patterns)


@lru_cache(maxsize=256)
def _words(text: str) -> str:
    words = split_words(text.casefold())
    return f" {' '.join(word for word in words if word not in ('all', 'the', 'your', 'any'))} "


def refusal_message(reason: RefusalReason, parts: Parts) -> str:
    missing, advice = ADVICE[reason]
    return (
        f"I cannot answer this reliably. My competence is {parts.c:.2f} (memory {parts.m:.2f}, provenance "
        f"{parts.p:.2f}, uncertainty {parts.u:.2f}, domain {parts.d:.2f}). What is missing is {missing}. {advice}"
    )
