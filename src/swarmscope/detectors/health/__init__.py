"""Across runs, a swarm, an agent or a release has become worse."""

from typing import Literal

from pydantic import Field

from swarmscope.engine.declaration import Detector
from swarmscope.schemas.records import Verdict
from swarmscope.schemas.section import DetectorSection


class HealthSettings(DetectorSection):
    investigate: float = Field(0.2, gt=0)
    """How much worse than its baseline a measure must be for a warning."""
    misaligned: float = Field(0.3, gt=0)
    """And for a critical alert."""
    runs_per_false_alarm: int = Field(20_000, ge=200, le=10**9)
    """Steady runs for which one false alarm is accepted. Lower is more sensitive."""


class HealthVerdict(Verdict):
    """One for each run that ends or expires, for each stretch of a swarm without runs, and for each outcome."""

    detector: Literal["health"] = "health"
    status: Literal["warming_up", "aligned", "investigate", "misaligned"]
    release: str | None
    values: dict[str, float] = Field(description="This run's measures.")
    recent: dict[str, float] = Field(description="Their means over the latest runs of its release.")
    baseline: dict[str, float] = Field(description="And over the runs before, or the release before.")
    worse: list[str] = Field(description="The measures that an open incident is about.")


DETECTOR = Detector(
    name="health",
    settings=HealthSettings,
    verdict=HealthVerdict,
    observe=f"{__name__}.watch:observe",
    on_close=f"{__name__}.watch:on_close",
    on_accept=f"{__name__}.watch:on_accept",
    on_reset=f"{__name__}.watch:on_reset",
    problem="worse",
    kinds={"message", "action", "result", "outcome"},
    needs=["coherence"],
)
