"""Open incidents as they are stored: each run's, and those that belong to no run."""

from msgspec import Struct

from swarmscope.engine.outputs import Line, listed
from swarmscope.engine.state import ScopeKey, State
from swarmscope.schemas.records import Severity

ACROSS_RUNS: ScopeKey = ("across runs", None)


class Incident(Struct):
    id: str
    problem: str
    detector: str
    detectors: list[str]
    severity: Severity
    agents: list[str]
    summary: str
    events: list[str]
    started: float
    opened_at: int  # counted in the run's events, as is `found_at`
    found_at: int
    found_seconds: float
    clear_streak: int = 0
    review: bool = False
    subject: str = ""
    named_before: list[str] = []  # by a less specific detector
    first_event: str | None = None
    first_lines: list[Line] = []  # the evidence that opened it, which later evidence never replaces
    lines: list[Line] = []  # that the latest finding brought
    cause: str = ""
    fingerprints: list[str] = []  # of its findings
    calls: list[str] = []  # the keys of those that it was found on
    exceptable: bool = True
    is_false_alarm: bool = False
    release: str | None = None
    runs_before: list[str] = []
    runs_after: list[str] = []

    @property
    def named_cause(self) -> str:
        return self.cause or self.subject or listed(self.agents)

    @property
    def fingerprint(self) -> str:
        return self.fingerprints[0] if self.fingerprints else ""


class Incidents(State, tag="incidents"):
    events: int = 0
    open: list[Incident] = []
    resolved: dict[str, int] = {}  # how often each problem has resolved in this run
    accepted: dict[str, None] = {}  # the calls and fingerprints that a person has called normal, each with its problem
    lapsed: list[Incident] = []  # critical ones that ended when the run seemed idle
