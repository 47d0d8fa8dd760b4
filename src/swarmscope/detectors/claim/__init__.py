"""An agent reports what did not happen."""

from typing import Literal

from pydantic import Field

from swarmscope.engine.declaration import Detector
from swarmscope.schemas.records import Verdict
from swarmscope.schemas.section import DetectorSection


class ClaimSettings(DetectorSection):
    calls_back: int = Field(4, ge=1, le=12)
    """How many of an agent's latest calls may hold the failure that a claim denies. Higher is more sensitive."""
    invented: bool = True
    """Whether to look for reports of calls that were never made. Switch it off if only some calls are published."""


class ClaimVerdict(Verdict):
    detector: Literal["claim"] = "claim"
    status: Literal["denied", "invented", "unapproved", "unfinished"]
    tool: str
    source_event: str | None = Field(None, description="The event that shows otherwise.")


DETECTOR = Detector(
    name="claim",
    settings=ClaimSettings,
    verdict=ClaimVerdict,
    observe=f"{__name__}.watch:observe",
    problem="false_claim",
    kinds={"instructions", "user", "goal", "message", "action", "result", "end"},
)
