"""The settings of the gate, of incidents, and of what the engine keeps."""

from fnmatch import fnmatchcase
from typing import Annotated, Literal

from pydantic import Field, field_validator

from swarmscope.schemas.events import Tier
from swarmscope.schemas.section import DetectorSection, Section

Enforceable = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]{0,63}$")]


class TierRule(Section):
    tier: Tier
    tool: str = "*"
    target: str = "*"


def matching_tier(rules: list[TierRule], tool: str | None, target: str | None) -> Tier | None:
    found = (r for r in rules if fnmatchcase(tool or "", r.tool) and fnmatchcase(str(target or ""), r.target))
    return next((rule.tier for rule in found), None)


class GateSettings(DetectorSection):
    tiers: list[TierRule] = Field(default_factory=list)
    """Tables of `tier` with `tool` and `target` patterns, such as `read_*`. The first match wins; none gives T2."""
    min_r: dict[Tier, float] = Field(default_factory=dict)
    """The R below which each tier is blocked. By default R blocks nothing. Once one tier is given, the others are
    0.5 for T1, 0.8 for T2 and 1.0 for T3."""
    undefined_r: Literal["proceed", "pending_human", "blocked"] = "proceed"
    """What happens to T1 and above while there are too few texts for R."""
    enforce: dict[str, list[Enforceable]] = Field(default_factory=dict)
    """For each swarm named, the detectors that are enforced, whatever `mode` is."""
    answer_seconds: float = Field(5, gt=0)
    """How long the SDK waits for the gate before it takes the monitor for unreachable."""
    hold_when_unreachable: list[Tier] = ["T1", "T2", "T3"]
    """The tiers that the SDK then refuses, if it is enforcing."""

    @field_validator("min_r")
    @classmethod
    def _keep_other_tiers(cls, given: dict[Tier, float]) -> dict[Tier, float]:
        return {"T1": 0.5, "T2": 0.8, "T3": 1.0, **given} if given else given

    def tier_of(self, tool: str | None, target: str | None) -> Tier:
        return matching_tier(self.tiers, tool, target) or "T2"


class IncidentSettings(Section):
    resolve_after: int = Field(8, ge=1)
    """Healthy messages in a row that resolve an incident. It doubles when the problem comes back."""
    merge_events: int = Field(50, ge=0)
    """The same problem in another agent joins an incident that began within this many events of the run."""
    review_seconds: float = Field(900, gt=0, le=10**8)
    """Time until a review's deadline."""
    excerpt_characters: int = Field(280, ge=20, le=4000)
    """Length of each excerpt in the evidence."""


class LimitSettings(Section):
    swarms: int = Field(5000, ge=1)
    """Swarms in one worker or `Monitor`. Beyond it, those that are quietest for their size are retired."""
    swarm_idle_days: float = Field(30, gt=0)
    """Time without an event after which a worker retires a swarm. It keeps its modes, memories and protected texts."""
    runs: int = Field(500, ge=1)
    """Open runs per swarm. The one that has been quiet longest is evicted."""
    agents: int = Field(500, ge=1)
    """Agents per swarm, and per run. The one that has been quiet longest is evicted."""
    memories: int = Field(20_000, ge=1)
    """Memories per agent. The oldest twentieth is evicted."""
    briefs: int = Field(200, ge=1)
    """Distinct protected texts per swarm. The one given longest ago is evicted."""
    reviews: int = Field(1000, ge=1)
    """Pending reviews per swarm. The oldest expires."""
    event_ids: int = Field(10_000, ge=1)
    """Latest event ids per swarm among which a repeat is noticed."""
    idle_seconds: float = Field(3600, gt=0)
    """Event time after which a quiet run expires, and an incident without new findings resolves."""


class ActivitySettings(Section):
    enabled: bool = True
    """Write each event, redacted and masked, to the activity topic, for the dashboard's run page."""
