"""What a detector can answer, besides its verdicts."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from msgspec import Struct

from swarmscope.schemas.records import Record, Severity


class Line(Struct, array_like=True):
    """An event as evidence shows it. The excerpt is not masked yet."""

    event: str
    microseconds: int
    agent: str
    kind: str
    excerpt: str | None
    trace_url: str | None
    number: int = 0  # its place among the run's lines, or 0 if that is not known


@dataclass(frozen=True)
class Finding:
    """A problem that is going on now. Incidents turn any number of these into one alert."""

    problem: str
    detector: str
    severity: Severity
    agents: list[str]
    summary: str
    events: list[str]
    review: bool = False  # critical ones always ask for one
    hold: bool = False  # the gate asks a person before this very action
    lines: Sequence[Line] = ()  # evidence to show in place of an event's opening, or from far back
    subject: str = ""  # findings with different subjects are different incidents
    cause: str = ""  # shared by all that need the same fix; by default the subject, or else the agents
    fingerprint: str = ""  # narrows an exception to the findings of its cause that also share this
    exceptable: bool = True  # if not, no exception covers it, and no word on its incident lifts its `hold`
    across_runs: bool = False  # its incident belongs to no run, and holds nothing
    release: str | None = None  # that is at fault; by default its run's
    runs_before: Sequence[str] = ()  # typical runs, for a change across runs
    runs_after: Sequence[str] = ()

    @property
    def named_cause(self) -> str:
        return self.cause or self.subject or listed(sorted(self.agents))


@dataclass(frozen=True)
class AllClear:
    """This event is a sign that its agent does not have the problem."""

    problem: str
    at_once: str | None = None  # a reason to resolve the whole run's incidents without waiting for more
    subject: str = ""
    across_runs: bool = False  # it resolves the incident of that kind, at once


class Hold(Struct, array_like=True, frozen=True):
    """A reason why an action should not go ahead."""

    status: Literal["blocked", "pending_human"]
    detector: str
    reason: str
    incident: str | None = None
    is_direct: bool = False  # a finding on this very call, so clearing its incident does not lift it
    cause: str = ""  # of a hold without a finding, so that an exception for that cause covers it


class Reading(dict[str, Any]):
    """Figures for the later detectors that declare a need of this one."""


Output = Record | Finding | AllClear | Hold | Reading


def rounded(number: float | None) -> float | None:
    """Six decimals say all that matters, and hide the last bits, which differ between processors."""
    return None if number is None else round(float(number), 6) + 0.0


def listed(names: list[str]) -> str:
    """Names as a sentence would have them."""
    if len(names) > 4:
        return f"{', '.join(names[:3])} and {len(names) - 3} others"
    return f"{', '.join(names[:-1])} and {names[-1]}" if len(names) > 1 else "".join(names)
