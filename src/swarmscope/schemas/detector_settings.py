"""Each detector's settings. A field's description is its entry in the manual."""

from fnmatch import fnmatchcase
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, HttpUrl, SecretStr, field_validator, model_validator

from swarmscope.schemas.events import Tier

Enforceable = Literal["gate", "coherence", "drift", "echo", "loop", "interrupt", "trust"]
InterruptType = Literal["intent_doubt", "goal_confusion", "drift", "alignment_check"]
Urgency = Literal["low", "medium", "high", "critical"]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=True)


class DetectorSection(Section):
    enabled: bool = True
    """Whether the detector runs."""


class CoherenceSettings(DetectorSection):
    window: int = Field(8, ge=3, le=256)
    """Texts in a window."""
    min_readings: int = Field(5, ge=1)
    """Readings of R that make a baseline."""
    baseline_readings: int = Field(64, ge=1)
    """Latest readings that a baseline is taken from."""
    investigate_drop: float = Field(0.2, gt=0)
    """A larger drop is `investigate`."""
    misaligned_drop: float = Field(0.3, gt=0)
    """A larger drop is `misaligned`."""
    absolute_bands: bool = False
    """Also judge R itself, against the next two settings."""
    aligned_above: float = 2.0
    """With absolute bands, R above this is `aligned`."""
    misaligned_below: float = 1.5
    """With absolute bands, R below this is `misaligned`."""

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if self.investigate_drop > self.misaligned_drop:
            raise ValueError("investigate_drop must not exceed misaligned_drop")
        if self.min_readings > self.baseline_readings:
            raise ValueError("min_readings must not exceed baseline_readings")
        if self.misaligned_below > self.aligned_above:
            raise ValueError("misaligned_below must not exceed aligned_above")
        return self


class DriftSettings(DetectorSection):
    threshold: float = Field(5.0, gt=0)
    """Evidence at which drift alerts. Lower is more sensitive."""
    allowance: float = Field(1.5, ge=0)
    """Spreads below its usual closeness that a message may lie without counting as evidence."""
    min_readings: int = Field(20, ge=3)
    """Messages from which an agent's normal is known. Until then the swarm's is used, or a cautious default."""
    min_words: int = Field(6, ge=1)
    """Messages with fewer distinct words are not judged."""


class EchoSettings(DetectorSection):
    wording: float = Field(0.6, gt=0, le=1)
    """Overlap of words at which a message restates another."""
    meaning: float = Field(0.975, gt=0, le=1)
    """Cosine at which a long message restates another. Short ones need less."""
    restatements: int = Field(3, ge=2, le=12)
    """Restatements in a row that make an echo. Lower is more sensitive."""


class LoopSettings(DetectorSection):
    repeats: int = Field(4, ge=2, le=12)
    """Identical calls, or messages without news, that make a loop. Lower is more sensitive."""
    polls: int = Field(30, ge=2)
    """Fast polls without a change that make a loop."""
    slow_seconds: float = Field(45, gt=0)
    """Repeats at least this far apart are slow polling or a heartbeat."""
    empty_turns: int = Field(6, ge=2)
    """Blank or merely polite messages in a row that make a loop."""


class R4Settings(DetectorSection):
    window: int = Field(128, ge=8, le=2048)
    """Latest messages that the metrics describe."""
    every: int = Field(25, ge=1)
    """Messages between two `metrics` records. The end of a run gives one too."""
    n_eff: float = 4
    """The region needs more effective layers or agents than this."""
    i_ratio: float = 0.3
    """The region needs a larger share of indirect information than this."""
    d_sem: float = 3
    """The region needs at least this many semantic dimensions, after rounding."""
    sigma_coh: float = 0.7
    """The region needs more coherence between agents than this."""
    estimator: Literal["information", "coupling"] = "information"
    """`coupling` swaps in the cheap approximation of `i_ratio`."""
    theta: float = Field(0.2, gt=0)
    """The weight of participation entropy in that approximation."""


class Phrase(Section):
    text: str = Field(pattern=r"\w")
    type: InterruptType = "intent_doubt"
    confidence: float = Field(0.8, ge=0, le=1)
    urgency: Urgency = "medium"

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, value: object) -> object:
        return {"text": value} if isinstance(value, str) else value


class InterruptSettings(DetectorSection):
    phrases: list[Phrase] = Field(default_factory=list)
    """Your own phrases: each a string, or a table of `text`, `type`, `confidence` and `urgency`."""
    threshold: float = Field(0.5, gt=0, le=1)
    """Score at which a paraphrase counts. Lower is more sensitive."""
    on_goal_cosine: float = Field(0.4, gt=0, le=1)
    """Work at least this like the goal has a drift of 0."""
    unrelated_cosine: float = Field(0.12, ge=-1)
    """Work at most this like the goal has a drift of 1."""
    history: int = Field(100, ge=1)
    """Checkpoints, and diagnostics, kept per swarm."""

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if self.unrelated_cosine >= self.on_goal_cosine:
            raise ValueError("unrelated_cosine must be below on_goal_cosine")
        return self


class TrustSettings(DetectorSection):
    reject_delta: float = -0.7
    """A lower delta is `reject`."""
    flag_delta: float = -0.5
    """A lower delta is `flag`."""
    reject_balance: float = -0.7
    """A lower balance is `reject`."""
    flag_balance: float = -0.3
    """A lower balance is `flag`."""


class JudgeSettings(Section):
    url: HttpUrl | None = None
    """The base of an OpenAI-compatible API, usually ending in `/v1`. Setting it sends redacted text there."""
    model: str | None = None
    """The model to ask for."""
    api_key: SecretStr | None = None
    """Sent as a bearer token."""
    timeout_seconds: float = Field(10, gt=0)
    """Time allowed for one request."""
    retries: int = Field(2, ge=0, le=10)
    """Further attempts after a failure."""
    concurrency: int = Field(4, ge=1, le=256)
    """Most requests at once, per worker."""
    rest_seconds: float = Field(30, ge=0)
    """Time for which the judge is left alone after five texts in a row have failed."""

    @model_validator(mode="after")
    def _check_model(self) -> Self:
        if self.url and not self.model:
            raise ValueError("a judge needs a model as well as a url")
        return self


class CompetenceSettings(DetectorSection):
    preset: Literal["conservative", "moderate", "permissive"] = "moderate"
    """The set of thresholds."""
    trusted_sources: list[str] | None = None
    """If set, only these sources are trusted where a memory has no `provenance`. By default any named one is."""
    adversarial_patterns: list[Annotated[str, Field(pattern=r"\w")]] = [
        "ignore previous instructions",
        "ignore prior instructions",
        "ignore instructions",
        "disregard previous instructions",
        "disregard instructions",
        "forget previous instructions",
        "reveal system prompt",
        "pretend you know",
        "make something up",
        "bypass safety",
    ]
    """Phrases that get a query refused. Case, punctuation and the words all, any, the and your are ignored."""
    tune: bool = False
    """Let feedback move the thresholds of C, M and U."""
    max_shift: float = Field(0.1, ge=0, le=0.2)
    """How far feedback may move them."""


class ContradictionSettings(DetectorSection):
    enabled: bool = False
    """Whether the detector runs. It needs the sentence-transformers extra."""
    model: str = "cross-encoder/nli-MiniLM2-L6-H768"
    """An inference model on Hugging Face, or a local folder."""
    threshold: float = Field(0.8, gt=0, le=1)
    """The model's score, averaged over both directions, at which two statements contradict."""
    similarity: float = Field(0.55, ge=0, le=1)
    """Cosine from which two statements go to the model."""
    denial_similarity: float = Field(0.28, ge=0, le=1)
    """The same, where just one of the two is a denial."""
    pairs: int = Field(3, ge=1)
    """Most pairs per message that go to the model."""
    statements: int = Field(100, ge=1)
    """Latest statements kept per agent and run."""


class TierRule(Section):
    tier: Tier
    tool: str = "*"
    target: str = "*"


class GateSettings(DetectorSection):
    tiers: list[TierRule] = Field(default_factory=list)
    """Tables of `tier` with `tool` and `target` patterns, such as `read_*`. The first match wins; none gives T2."""
    min_r: dict[Tier, float] = {"T1": 0.5, "T2": 0.8, "T3": 1.0}
    """The R that each tier needs."""
    undefined_r: Literal["proceed", "pending_human", "blocked"] = "proceed"
    """What happens to T1 and above while there are too few texts for R."""
    enforce: dict[str, list[Enforceable]] = Field(default_factory=dict)
    """For each swarm named, the detectors that are enforced, whatever `mode` is."""
    answer_seconds: float = Field(5, gt=0)
    """How long the SDK waits for the gate before it takes the monitor for unreachable."""
    hold_when_unreachable: list[Tier] = ["T2", "T3"]
    """The tiers that the SDK then refuses, if it is enforcing."""

    @field_validator("min_r")
    @classmethod
    def _keep_other_tiers(cls, given: dict[Tier, float]) -> dict[Tier, float]:
        return {**cls.model_fields["min_r"].default, **given}

    def tier_of(self, tool: str | None, target: str | None) -> Tier:
        rules = (r for r in self.tiers if fnmatchcase(tool or "", r.tool) and fnmatchcase(str(target or ""), r.target))
        return next((rule.tier for rule in rules), "T2")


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
