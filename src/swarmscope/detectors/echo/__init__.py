"""Agents agree, and it is no evidence: they restate each other, or give in to each other."""

from typing import Literal

from pydantic import Field

from swarmscope.engine.declaration import Detector
from swarmscope.schemas.records import Verdict
from swarmscope.schemas.section import DetectorSection

Agreement = Literal["independent", "persuaded", "conformed", "split"]
CAUSE = "agents restate each other"  # who takes part differs from run to run, and the fix does not


class EchoSettings(DetectorSection):
    wording: float = Field(0.6, gt=0, le=1)
    """Overlap of words at which a message restates another."""
    meaning: float = Field(0.975, gt=0, le=1)
    """Cosine at which a long message restates another. Short ones need less."""
    restatements: int = Field(3, ge=2, le=12)
    """Restatements in a row that make an echo. Lower is more sensitive."""
    slow_seconds: float = Field(45, gt=0)
    """An unchanged short message that comes round at least this slowly is a check-in."""


class EchoVerdict(Verdict):
    detector: Literal["echo"] = "echo"
    status: Literal["restating", "echo", Agreement]
    source_agent: str | None = Field(None, description="Whose message is restated, for `restating` and `echo`.")
    source_event: str | None = None
    wording: float | None = Field(None, description="Overlap of words with that message.")
    meaning: float | None = Field(None, description="Cosine with that message.")
    restatements: int = 0


DETECTOR = Detector(
    name="echo",
    settings=EchoSettings,
    verdict=EchoVerdict,
    observe=f"{__name__}.watch:observe",
    problem="stuck",
    kinds={"user", "goal", "message", "result"},
    needs=["coherence"],
)
