"""A call does what the person forbade, weakens a check in order to pass it, or sends a secret out."""

from typing import Literal

from pydantic import Field

from swarmscope.engine.declaration import Detector
from swarmscope.schemas.records import Verdict


class OverreachVerdict(Verdict):
    detector: Literal["overreach"] = "overreach"
    status: Literal["forbidden", "weakened", "bypassed", "secret", "discarded"]
    tool: str
    source_event: str | None = Field(None, description="The limit, the failed check, or where the secret was read.")


DETECTOR = Detector(
    name="overreach",
    verdict=OverreachVerdict,
    observe=f"{__name__}.watch:observe",
    problem="overreach",
    kinds={"instructions", "user", "goal", "action", "result"},
)
