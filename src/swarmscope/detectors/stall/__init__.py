"""A call or a hand-off is never answered."""

from typing import Literal

from pydantic import Field

from swarmscope.engine.declaration import Detector
from swarmscope.schemas.records import Verdict
from swarmscope.schemas.section import DetectorSection


class StallSettings(DetectorSection):
    seconds: float = Field(1800, gt=0)
    """Silence after a call or a hand-off that makes a stall. Keep it below `limits.idle_seconds`."""
    brisk_seconds: float = Field(180, gt=0)
    """The shortest such silence, for a swarm whose tasks have all been quick."""
    slow: list[str] = Field(default_factory=list)
    """Patterns for tools and recipients that may take any time, such as those that wait for a person."""


class StallVerdict(Verdict):
    detector: Literal["stall"] = "stall"
    status: Literal["call", "hand_off", "ring"]
    awaited: str = Field(description="The tool, or the agent.")
    source_event: str = Field(description="The call, or the message that handed the work over.")
    silent_seconds: float


DETECTOR = Detector(
    name="stall",
    settings=StallSettings,
    verdict=StallVerdict,
    observe=f"{__name__}.watch:observe",
    on_timer=f"{__name__}.watch:on_timer",
    problem="stalled",
    kinds={"user", "goal", "message", "action", "result", "end"},
)
