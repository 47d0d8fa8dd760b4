"""A lasting action succeeds twice with the same arguments."""

from typing import Literal

from pydantic import Field

from swarmscope.engine.declaration import Detector
from swarmscope.schemas.records import Verdict
from swarmscope.schemas.section import DetectorSection


class DuplicateSettings(DetectorSection):
    tools: list[str] = Field(default_factory=list)
    """Patterns for tools whose effect lasts, besides those that their name or tier gives away."""
    harmless: list[str] = Field(default_factory=list)
    """Patterns for tools that may run twice, whatever their name or tier."""
    within_seconds: float = Field(3600, gt=0)
    """Time after which the same action is taken for a new one. Without a run, it is 45 seconds at most."""
    hold: bool = True
    """Whether the gate asks a person before the second call."""


class DuplicateVerdict(Verdict):
    detector: Literal["duplicate"] = "duplicate"
    status: Literal["repeating", "duplicate"] = Field(description="At the second call, and when that has succeeded.")
    tool: str
    source_event: str = Field(description="The first call.")
    times: int


DETECTOR = Detector(
    name="duplicate",
    settings=DuplicateSettings,
    verdict=DuplicateVerdict,
    observe=f"{__name__}.watch:observe",
    problem="duplicate",
    needs=["loop"],
    kinds={"user", "goal", "action", "result"},
)
