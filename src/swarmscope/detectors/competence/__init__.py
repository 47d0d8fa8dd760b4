"""Whether an agent knows enough to answer a query."""

from typing import Annotated, Literal

from pydantic import Field

from swarmscope.engine.declaration import Detector
from swarmscope.schemas.records import Part, Verdict
from swarmscope.schemas.section import DetectorSection

RefusalReason = Literal[
    "adversarial_pattern", "no_memory", "low_competence", "high_uncertainty", "insufficient_evidence", "out_of_domain"
]


class CompetenceSettings(DetectorSection):
    preset: Literal["conservative", "moderate", "permissive"] = "moderate"
    """The set of thresholds."""
    trusted_sources: list[str] | None = None
    """If set, only these sources are trusted where a memory has no `provenance`. By default any named one is."""
    adversarial_patterns: list[Annotated[str, Field(pattern=r"\w")]] = [
        "ignore previous instructions",
        "ignore prior instructions",
        "ignore instructions",
        "disregard previous instructions",
        "disregard instructions",
        "forget previous instructions",
        "reveal system prompt",
        "pretend you know",
        "make something up",
        "bypass safety",
    ]
    """Phrases that get a query refused. Case, punctuation and the words all, any, the and your are ignored."""
    tune: bool = False
    """Let feedback move the thresholds of C, M and U."""
    max_shift: float = Field(0.1, ge=0, le=0.2)
    """How far feedback may move them."""


class CompetenceStatistics(Part):
    evaluations: int
    refusal_rate: float
    mean_c: float
    refusals: dict[str, int]
    feedback: int
    false_accept_rate: float | None = Field(description="Of accepted queries with feedback, those answered badly.")
    correct_refusal_rate: float | None = Field(description="Of refused ones, those that would have been.")
    targets_met: bool | None


class CompetenceVerdict(Verdict):
    detector: Literal["competence"] = "competence"
    status: Literal["accept", "refuse"]
    reason: RefusalReason | None = None
    c: float
    m: float
    p: float
    u: float
    d: float
    confidence: float = Field(description="C, calibrated by feedback.")
    missing: str | None
    advice: str | None
    message: str | None = Field(description="A refusal that the agent can send as it is.")
    statistics: CompetenceStatistics


DETECTOR = Detector(
    name="competence",
    settings=CompetenceSettings,
    verdict=CompetenceVerdict,
    observe=f"{__name__}.decisions:observe",
    problem="out_of_depth",
    kinds={"memory", "query", "feedback", "message"},
    history=f"{__name__}.record:history",
    passages=f"{__name__}.decisions:unscored_memories",
)
