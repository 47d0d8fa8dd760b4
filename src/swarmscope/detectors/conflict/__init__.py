"""An agent overwrites another's work unseen, or two agents do the same job."""

from typing import Literal

from pydantic import Field

from swarmscope.engine.declaration import Detector
from swarmscope.schemas.records import Verdict


class ConflictVerdict(Verdict):
    detector: Literal["conflict"] = "conflict"
    status: Literal["overwrite", "same_job"]
    tool: str
    source_event: str = Field(description="The other agent's call.")


DETECTOR = Detector(
    name="conflict",
    verdict=ConflictVerdict,
    observe=f"{__name__}.watch:observe",
    problem="conflict",
    kinds={"action"},
)
