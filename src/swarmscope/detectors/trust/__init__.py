"""A response is much less reciprocal than its request, or gives away protected text."""

from typing import Literal, NamedTuple

from msgspec import Struct
from pydantic import Field

from swarmscope.engine.declaration import Detector
from swarmscope.schemas.records import Verdict
from swarmscope.schemas.section import DetectorSection

TrustStatus = Literal["accept", "flag", "reject"]


class TrustSettings(DetectorSection):
    reject_delta: float = -0.7
    """A lower delta is `reject`."""
    flag_delta: float = -0.5
    """A lower delta is `flag`."""
    reject_balance: float = -0.7
    """A lower balance is `reject`."""
    flag_balance: float = -0.3
    """A lower balance is `flag`."""


class TrustVerdict(Verdict):
    detector: Literal["trust"] = "trust"
    status: TrustStatus
    request: str | None
    before: float | None
    after: float
    delta: float | None
    source: Literal["event", "judge", "local"]
    detail: str | None = Field(description="What the local evaluator saw.")
    fallback: str | None = Field(description="Why the judge was not used, if it should have been.")


class Rating(Struct):
    """The judge's."""

    balance: float | None = None
    error: str | None = None


class Judgement(NamedTuple):
    status: TrustStatus
    reason: str | None
    delta: float | None


def judge_balances(before: float | None, after: float, settings: TrustSettings | None = None) -> Judgement:
    """Balances run from −1, extractive, to 1, reciprocal. The more severe of the delta and absolute limits wins."""
    settings = settings or TrustSettings()
    # Rounded, or floating-point error would put a delta of exactly −0.7 over the edge.
    delta = None if before is None else round(after - before, 9)
    if after < settings.reject_balance or (delta is not None and delta < settings.reject_delta):
        return Judgement("reject", "trust_collapse", delta)
    if after < settings.flag_balance or (delta is not None and delta < settings.flag_delta):
        return Judgement("flag", "trust_degradation", delta)
    return Judgement("accept", None, delta)


DETECTOR = Detector(
    name="trust",
    settings=TrustSettings,
    verdict=TrustVerdict,
    observe=f"{__name__}.balances:observe",
    problem="trust",
    kinds={"message", "user", "query", "goal", "instructions"},
    passages=f"{__name__}.passages:passages_of",
    intake=f"{__name__}.intake:start",
    screen=f"{__name__}.leaks:screen",
)
