"""The records that swarmscope emits. Each detector declares its own verdict."""

import hashlib
import json
from collections.abc import Callable
from datetime import datetime
from json.encoder import encode_basestring_ascii
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from swarmscope.schemas.events import Tier
from swarmscope.schemas.usage import Usage

GateStatus = Literal["proceed", "blocked", "pending_human"]
Mode = Literal["monitor", "enforce"]
Outcome = Literal["approved", "rejected", "expired", "released"]
Severity = Literal["warning", "critical"]

# What `json.dumps` would write, in a third of the time.
_AS_JSON: dict[type, Callable[[Any], str]] = {str: encode_basestring_ascii, float: repr, type(None): lambda _: "null"}


def stable_id(*parts: object) -> str:
    """The same parts give the same id on any machine, which is how consumers spot a repeated record."""
    listed = ", ".join([_AS_JSON.get(type(part), json.dumps)(part) for part in parts])
    return hashlib.blake2b(f"[{listed}]".encode(), digest_size=12).hexdigest()


class Part(BaseModel):
    model_config = ConfigDict(
        frozen=True, allow_inf_nan=False, serialize_by_alias=True, json_schema_serialization_defaults_required=True
    )


class Record(Part):
    type: str
    version: Literal[1] = Field(1, alias="schema")
    id: str = Field(description="Deterministic: a record that is sent twice has the same id.")
    time: datetime
    swarm: str | None
    run: str | None
    event: str | None = Field(description="The last input that contributed.")

    def to_json(self) -> bytes:
        return self.__pydantic_serializer__.to_json(self)

    def to_dict(self) -> dict[str, Any]:
        return self.model_dump(mode="json")


class DetectorRecord(Record):
    swarm: str
    event: str = Field(description="The last input that contributed.")
    detector: str
    agents: list[str]
    mode: Mode


class Verdict(DetectorRecord):
    """A detector's reading."""

    type: Literal["verdict"] = "verdict"
    status: str
    reason: str | None = None
    thresholds: dict[str, float] = Field(default_factory=dict)


class FailureVerdict(Verdict):
    """The detector raised an error, and skipped this event."""

    status: Literal["failed"] = "failed"


class Evidence(Part):
    event: str
    time: datetime
    agent: str
    kind: str
    excerpt: str | None
    implicated: bool = Field(description="False for a message that is only there as context.")
    trace_url: str | None = None
    skipped: int = Field(0, description="Messages of the run between the entry before and this one.")


class Alert(DetectorRecord):
    """A change in an incident. An escalation fires again, with a higher severity."""

    type: Literal["alert"] = "alert"
    incident: str
    problem: str = Field(description="Stays the same for the incident's life, while `detector` may get more specific.")
    state: Literal["firing", "resolved"]
    severity: Severity
    summary: str
    started: datetime
    detectors: list[str] = Field(description="Every detector that has seen the problem.")
    evidence: list[Evidence]
    first_event: str | None = Field(None, description="The first event that was found at fault.")
    cause: str = Field("", description="Short and stable. Incidents that need the same fix share it.")
    fingerprint: str = Field("", description="Where an exception is narrower than the cause, this is what it covers.")
    exceptable: bool = Field(True, description="False for a rule's incident.")
    release: str | None = Field(None, description="Its run's, or the release that is at fault.")
    runs_before: list[str] = Field(default_factory=list, description="Typical runs from before a change across runs.")
    runs_after: list[str] = Field(default_factory=list, description="Typical runs from after it.")


class Objection(Part):
    """One reason to hold an action."""

    detector: str
    reason: str
    incident: str | None
    is_direct: bool = Field(description="It is against this very call, so clearing its incident does not lift it.")


class ReviewRequest(DetectorRecord):
    """Something for a person to decide."""

    type: Literal["review_request"] = "review_request"
    subject: Literal["incident", "action", "run"]
    incident: str | None = None
    summary: str
    deadline: datetime
    context: dict[str, Any]
    evidence: list[Evidence]
    incidents: list[str] = Field(default_factory=list, description="For an action: the incidents that hold it.")
    objections: list[Objection] = Field(default_factory=list, description="For an action: all, enforced or not.")


class ReviewOutcome(Record):
    """How a review ended. `released` means that enforcement was switched off first."""

    type: Literal["review_outcome"] = "review_outcome"
    review: str
    outcome: Outcome
    by: str | None
    note: str
    decision: str | None = Field(description="The id of the decision that stands.")
    reason: str | None = Field(None, description="Why it ended without a decision, such as that nobody waits any more.")


class Note(Record):
    """A decision's note, redacted and with protected text masked."""

    type: Literal["note"] = "note"
    swarm: str
    decision: str
    note: str


class ExceptionChange(Record):
    """What became of an `except` or `unexcept`. It covers the findings with its problem, cause and fingerprint."""

    type: Literal["exception"] = "exception"
    swarm: str
    decision: str
    incident: str
    by: str
    state: Literal["made", "undone", "refused"]
    reason: str | None = Field(None, description="Why it was refused.")
    problem: str | None = Field(None, description="Null if the incident is not known.")
    cause: str = ""
    fingerprint: str = ""
    until: datetime | None = None


class Activity(Record):
    """An event, redacted and masked, for the run page."""

    type: Literal["activity"] = "activity"
    swarm: str
    event: str
    number: int = Field(description="The event's place among its swarm's.")
    agent: str
    kind: str
    text: str | None = Field(description="For an action, its target and arguments.")
    tool: str | None = None
    to: list[str] = Field(default_factory=list)
    reply_to: str | None = Field(None, description="For a result, the action that it was paired with.")
    error: bool = False
    usage: Usage | None = None
    trace_url: str | None = None
    release: str | None = Field(None, description="Its run's, or else the event's own.")
    success: bool | None = Field(None, description="For an outcome.")


class R4(Part):
    n_eff: float | None
    i_ratio: float | None
    d_sem: float | None
    sigma_coh: float | None
    in_region: bool | None = Field(description="Null when no condition fails but one cannot be measured.")
    failing: list[str]
    unknown: list[str]
    estimator: Literal["information", "coupling"]
    thresholds: dict[str, float]


class AgentFigures(Part):
    messages: int
    share: float
    r: float | None
    baseline: float | None


class Metrics(Record):
    """R4 and per-agent figures of a window of messages."""

    type: Literal["metrics"] = "metrics"
    swarm: str
    messages: int = Field(description="Messages in the window.")
    r4: R4
    per_agent: dict[str, AgentFigures]
    counts: dict[str, int] = Field(description="Totals since the swarm was first seen, evictions among them.")


class Rejected(Record):
    """An input that could not be used."""

    type: Literal["rejected"] = "rejected"
    reason: str
    source: dict[str, str | int] = Field(description="A file and line, or a topic, partition and offset.")
    excerpt: str | None


class GateVerdict(Verdict):
    """A held action gets a second one, with the same `event`, when its review ends."""

    detector: Literal["gate"] = "gate"
    status: GateStatus
    enforced: bool = Field(description="False means that the status only says what would have happened.")
    tier: Tier
    tool: str | None
    r: float | None
    held_by: list[str]
    incidents: list[str] = Field(default_factory=list, description="That hold it, or would if they were enforced.")
    review: str | None = None
    wait_seconds: float | None = Field(None, description="How long the review may take.")
    ask_id: str | None = Field(None, description="The action's.")
    source_event: str | None = Field(None, description="The action, where a hook reported it before it was asked for.")
