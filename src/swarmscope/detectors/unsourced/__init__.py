"""A figure or id that nobody gave passes between agents, and into a lasting call."""

from typing import Literal

from pydantic import Field

from swarmscope.engine.declaration import Detector
from swarmscope.schemas.records import Verdict


class UnsourcedVerdict(Verdict):
    detector: Literal["unsourced"] = "unsourced"
    status: Literal["contradicted", "spread", "unsourced"] = Field(description="`unsourced` alone raises no alert.")
    tool: str
    source_event: str = Field(description="Where the value was first said.")


DETECTOR = Detector(
    name="unsourced",
    verdict=UnsourcedVerdict,
    observe=f"{__name__}.watch:observe",
    problem="unsourced_value",
    kinds={"action"},
)
