"""A user doubts what the agent is doing."""

from typing import Literal, Self

from pydantic import Field, model_validator

from swarmscope.detectors.interrupt.phrases import InterruptType, Phrase, Urgency
from swarmscope.engine.declaration import Detector
from swarmscope.schemas.records import Part, Verdict
from swarmscope.schemas.section import DetectorSection

InterruptStatus = Literal["validate", "checkpoint", "interrupt", "realign", "halt"]


class InterruptSettings(DetectorSection):
    phrases: list[Phrase] = Field(default_factory=list)
    """Your own phrases: each a string, or a table of `text`, `type`, `confidence` and `urgency`."""
    threshold: float = Field(0.5, gt=0, le=1)
    """Score at which a paraphrase counts. Lower is more sensitive."""
    on_goal_cosine: float = Field(0.4, gt=0, le=1)
    """Work at least this like the goal has a drift of 0."""
    unrelated_cosine: float = Field(0.12, ge=-1)
    """Work at most this like the goal has a drift of 1."""
    history: int = Field(100, ge=1)
    """Checkpoints, and diagnostics, kept per swarm."""

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if self.unrelated_cosine >= self.on_goal_cosine:
            raise ValueError("unrelated_cosine must be below on_goal_cosine")
        return self


class RecoveryOption(Part):
    action: str
    description: str
    impact: str


class InterruptVerdict(Verdict):
    detector: Literal["interrupt"] = "interrupt"
    status: InterruptStatus
    phrase: str = Field(description="The known phrase that the turn is, or is most like.")
    interrupt_type: InterruptType
    confidence: float = Field(description="The phrase's own.")
    urgency: Urgency
    match: float = Field(description="1 for the phrase itself, less for a paraphrase.")
    drift: float | None = Field(description="From 0, on the goal, to 1, unrelated.")
    checkpoint: str | None = Field(description="The id of the goal, or else of the person's latest request.")
    original_objective: str | None
    current_objective: str | None = Field(description="The agent's latest work.")
    prompt: str
    recommendations: list[str]
    next_actions: list[str]
    recovery_options: list[RecoveryOption]


DETECTOR = Detector(
    name="interrupt",
    settings=InterruptSettings,
    verdict=InterruptVerdict,
    observe=f"{__name__}.diagnosis:observe",
    intake=f"{__name__}.intake:start",
    history=f"{__name__}.diagnosis:history",
    problem="lost_faith",
    kinds={"goal", "message", "action", "user"},
)
