"""A run's open incidents, as they are stored."""

from msgspec import Struct

from swarmscope.engine.outputs import Line
from swarmscope.engine.state import State
from swarmscope.schemas.records import Severity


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


class Incidents(State, tag="incidents"):
    events: int = 0
    open: list[Incident] = []
    resolved: dict[str, int] = {}  # how often each problem has resolved in this run
