"""What a detector is handed."""

import json
from collections.abc import Mapping
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any, TypeVar, cast

from swarmscope.engine.calls import Call, Ledger
from swarmscope.engine.declaration import Detector
from swarmscope.engine.delegation import Team
from swarmscope.engine.enforcement import mode_of
from swarmscope.engine.observation import Observation, Passage
from swarmscope.engine.open_incidents import Incidents
from swarmscope.engine.outputs import Finding, Line, Output, Reading
from swarmscope.engine.requests import Request
from swarmscope.engine.setup import Setup
from swarmscope.engine.state import SWARM, Array, Scope, State, SwarmState, unpack
from swarmscope.engine.timers import TIMERS, Timer, Timers
from swarmscope.reading.facts import Facts
from swarmscope.schemas.engine_settings import matching_tier
from swarmscope.schemas.events import Tier
from swarmscope.schemas.records import Mode, Severity, Verdict, stable_id
from swarmscope.schemas.section import DetectorSection
from swarmscope.schemas.times import EPOCH

V = TypeVar("V", bound=Verdict)
S = TypeVar("S", bound=DetectorSection)
T = TypeVar("T")

WITHHELD = "[withheld: it gives away protected text]"
_COURTEOUS = 0.42  # cosine with the nearest of some polite phrases
_COURTESY_WORDS = 50
_MICROSECOND = timedelta(microseconds=1)


class Counts(State, tag="counts"):
    totals: dict[str, int] = {}

    def add(self, name: str, amount: int = 1) -> None:
        if amount:
            self.totals[name] = self.totals.get(name, 0) + amount


class Step:
    """One event on its way through the detectors."""

    detector: Detector  # the one that is running

    def __init__(self, observation: Observation, setup: Setup, state: SwarmState, number: int = 0, cause: str = ""):
        self.observation, self.setup, self.state = observation, setup, state
        self.number = number  # of the event within its swarm
        self.settings, self.infer = setup.settings, setup.infer
        self.event, self.signals, self.content = observation.event, observation.signals, observation.content
        self.vector = self.signals.vector
        self.id = cast(str, self.event.id)
        self.time = cast(datetime, self.event.time)
        self.seconds = self.time.timestamp()
        self.swarm = state.scope(SWARM)
        self.call: Call | None = None  # an action's own, or the one that a result answers
        self.leaks = False  # a detector's `screen` sets it, and then no output quotes the event
        self.joins = False  # it is its agent's first step in the run
        self.line_number = 0
        self.outputs: list[Output] = []
        self.readings: dict[str, Reading] = {}
        # One id can stand for several asks, and for the timers that its event set.
        self._cause = [part for part in (self.event.ask_id, cause) if part]

    @cached_property
    def run(self) -> Scope:
        return self.state.scope(("run", self.event.run))

    @cached_property
    def agent(self) -> Scope:
        return self.state.scope(("agent", self.event.agent))

    @property
    def ledger(self) -> Ledger:
        return self.run[Ledger]

    @property
    def team(self) -> Team:
        return self.run[Team]

    @property
    def calls(self) -> list[Call]:
        """The run's latest, oldest first."""
        return self.run[Ledger].calls

    @cached_property
    def facts(self) -> Facts:
        return Facts(self.event, self.settings.tools)

    @property
    def request(self) -> Request:
        """What the run's people have asked for, allowed and forbidden, up to and with this event."""
        return self.run[Request]

    @property
    def brief(self) -> Request:
        """The same, by the `instructions` of this event's agent."""
        return self.agent[Request]

    @property
    def tokens(self) -> list[str]:
        return self.observation.tokens

    @property
    def words(self) -> Array:
        return self.observation.lexis.words

    @property
    def passages(self) -> list[Passage]:
        """What intake embedded for the running detector."""
        return [passage for passage in self.signals.passages if passage.detector in ("", self.detector.name)]

    @property
    def prepared(self) -> Any:
        return self.setup.prepared[self.detector.name]

    @property
    def is_courtesy(self) -> bool:
        polite = self.signals.courtesy >= _COURTEOUS and len(self.tokens) <= _COURTESY_WORDS
        return polite and all(word.isalpha() for word in self.tokens)

    @cached_property
    def tier(self) -> Tier:
        """An action's own, or else the stricter of the worker's table and its publisher's, or else by its effect."""
        event = self.event
        matches = matching_tier(self.settings.gate.tiers, event.tool, event.target), event.client_tier
        given = event.tier or max(filter(None, matches), default=None)
        return given or ("T1" if self.facts.effect.is_harmless else "T2")

    def options(self, kind: type[S]) -> S:
        """The running detector's settings for this swarm. `kind` is their class."""
        section: S = self.setup.sections[self.detector.name]
        return section

    def from_intake(self, kind: type[T]) -> T | None:
        """What the running detector's `intake` worked out for this event, opened as `kind`."""
        packed = self.signals.by_detector.get(self.detector.name)
        return None if packed is None else unpack(packed, kind)

    def reading(self, detector: str) -> Mapping[str, Any]:
        """Empty if that detector is off, or made nothing of this event."""
        if detector != self.detector.name and detector not in self.detector.needs:
            raise LookupError(f"{self.detector.name} does not declare that it needs {detector}")
        return self.readings.get(detector, {})

    def mode(self, detector: str) -> Mode:
        return mode_of(self.settings, self.swarm, self.event.swarm, detector)

    def is_normal(self, *agents: str) -> bool:
        """Whether what these agents say now may be learned from."""
        for incident in self.run[Incidents].open:
            if incident.problem in self.setup.unlearned and not set(agents).isdisjoint(incident.agents):
                return False
        return True

    def wake_at(self, seconds: float, name: str = "") -> None:
        """Have `on_timer` called at this event time, unless the run ends first. It replaces a timer of that name."""
        event, due = self.event, max(0.0, float(seconds))
        timer = Timer(self.detector.name, name, due, event.swarm, event.run, event.agent, self.id)
        self.swarm[Counts].add("evicted_timers", self.state.scope(TIMERS)[Timers].set(timer))

    def cancel_timer(self, name: str = "") -> None:
        self.state.scope(TIMERS)[Timers].cancel(self.detector.name, self.event.run, name)

    def excerpt(self, value: object = None, limit: int | None = None) -> str | None:
        """Of the event, or of one of its values, to keep. It must go through `quote` to be shown."""
        if self.settings.redaction.omit_text:
            return None
        if self.leaks:
            return WITHHELD
        text = self.content if value is None else value
        text = text if text is None or isinstance(text, str) else json.dumps(text, ensure_ascii=False)
        limit = limit or self.settings.incidents.excerpt_characters
        return text[: limit - 1] + "…" if text and len(text) > limit else text

    def line(self, passage: str | None = None) -> Line:
        """The event, or a passage of it, to keep for a finding's `lines`."""
        event, microseconds = self.event, (self.time - EPOCH) // _MICROSECOND
        excerpt = self.excerpt(passage)
        return Line(self.id, microseconds, event.agent, event.kind, excerpt, event.trace_url, self.line_number)

    def envelope(self, *identity: object) -> dict[str, Any]:
        """The fields that all records share. `identity` tells this event's records apart."""
        swarm = self.event.swarm
        return {
            "id": stable_id(swarm, self.event.run, self.id, self.seconds, *identity, *self._cause),
            "time": self.time,
            "swarm": swarm,
            "run": self.event.run,
            "event": self.id,
        }

    def verdict(self, kind: type[V], *, key: str | None = None, **fields: Any) -> V:
        """Several verdicts of one detector on one event each need a `key` of their own."""
        name = fields.get("detector") or self.detector.name
        shared = self.envelope("verdict", name, key)
        shared["detector"], shared["agents"], shared["mode"] = name, [self.event.agent], self.mode(name)
        verdict: V = kind.__pydantic_validator__.validate_python(shared | fields)  # as `kind(...)`, less two copies
        return verdict

    def finding(self, summary: str, severity: Severity = "warning", **fields: Any) -> Finding:
        """By default about this event and its agent."""
        shared: dict[str, Any] = {"problem": self.detector.problem, "agents": [self.event.agent], "events": [self.id]}
        return Finding(detector=self.detector.name, severity=severity, summary=summary, **shared | fields)
