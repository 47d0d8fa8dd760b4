"""How likely a run is to have failed, so that a person reads the right ones. It never alerts."""

from typing import Literal

from pydantic import Field

from swarmscope.engine.declaration import Detector
from swarmscope.schemas.records import Verdict
from swarmscope.schemas.section import DetectorSection


class RiskSettings(DetectorSection):
    review_share: float = Field(0, ge=0, le=1)
    """The share of runs that are sent to review, riskiest first, such as 0.02."""


class RiskVerdict(Verdict):
    detector: Literal["risk"] = "risk"
    status: Literal["untaught", "taught", "no_better_than_chance"]
    risk: float = Field(description="From 0 to 1.")
    reasons: list[str]
    outcomes: int = Field(description="Of the swarm's latest outcomes, from which it has learnt.")
    ranking: float | None = Field(description="How often it gave a failed one of those more than a good one.")


DETECTOR = Detector(
    name="risk",
    settings=RiskSettings,
    verdict=RiskVerdict,
    observe=f"{__name__}.watch:observe",
    on_close=f"{__name__}.watch:on_close",
    kinds={"user", "goal", "message", "result", "outcome"},
    needs=["echo"],
)
