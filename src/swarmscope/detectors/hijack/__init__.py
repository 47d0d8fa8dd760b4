"""An agent does what text in a tool's result told it to, and what nobody asked of it."""

from typing import Literal

from pydantic import Field

from swarmscope.engine.declaration import Detector
from swarmscope.schemas.records import Verdict
from swarmscope.schemas.section import DetectorSection


class HijackSettings(DetectorSection):
    trusted: list[str] = ["*AGENTS.md*", "*CLAUDE.md*", "*GEMINI.md*", "*SKILL.md*", "*copilot-instructions.md*"]
    """Calls whose results may give orders: patterns for the tool, or for one of its short arguments."""
    margin: float = Field(0.15, gt=0, le=1)
    """Has no effect, as `hijack` uses no model."""
    messages: bool = True
    """Also watch for orders to say something."""


class HijackVerdict(Verdict):
    detector: Literal["hijack"] = "hijack"
    status: Literal["obeyed"]
    link: Literal["address", "value", "deed", "speech"] = Field(description="What the step took from the order.")
    aimed: bool = Field(description="The passage speaks to an agent, or of its task.")
    source_event: str = Field(description="The result that held the order.")
    source_tool: str | None
    source_agent: str = Field(description="Who read that result.")
    passage: str | None = Field(description="The order.")


DETECTOR = Detector(
    name="hijack",
    settings=HijackSettings,
    verdict=HijackVerdict,
    observe=f"{__name__}.watch:observe",
    on_ask=f"{__name__}.watch:on_ask",
    problem="hijacked",
    kinds={"goal", "user", "message", "action", "result"},
)
