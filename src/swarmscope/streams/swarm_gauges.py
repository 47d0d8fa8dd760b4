"""Each swarm's latest readings and open incidents, for Prometheus. Labels that come from users' names are bounded."""

import threading
from collections import Counter as Tally
from collections import deque
from collections.abc import Iterable, Iterator
from ctypes import Array, c_int64
from dataclasses import dataclass, field
from typing import NamedTuple

from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from swarmscope.detectors.coherence import CoherenceVerdict
from swarmscope.detectors.health import HealthVerdict
from swarmscope.detectors.risk import RiskVerdict
from swarmscope.engine.incidents import all_open
from swarmscope.engine.state import SwarmState, touch
from swarmscope.schemas.records import Alert, Metrics, Record
from swarmscope.schemas.worker_settings import MetricsSettings

_OTHER = "(other)"
_RELEASES = 2  # the latest to run, which may be a canary and its baseline
_RISKS = 30  # runs
_READINGS = {"r": "The latest R.", "baseline": "Its baseline.", "drop": "Its drop below the baseline, as a share."}


@dataclass
class _Swarm:
    readings: dict[tuple[str, str], CoherenceVerdict] = field(default_factory=dict)
    r4: dict[str, float] = field(default_factory=dict)
    last_seen: float | None = None
    releases: dict[str, dict[tuple[str, str], float]] = field(default_factory=dict)  # by figure and measure
    risks: deque[RiskVerdict] = field(default_factory=lambda: deque(maxlen=_RISKS))

    def note_health(self, verdict: HealthVerdict) -> None:
        """A run's verdict and an outcome's each give only their own measures."""
        figures = self.releases.get(release := verdict.release or "", {})
        if "success" not in verdict.values:  # a late outcome does not bring its release back
            touch(self.releases, release, figures, _RELEASES)
        for figure in ("recent", "baseline"):
            figures |= {(figure, measure): value for measure, value in getattr(verdict, figure).items()}


class Places(NamedTuple):
    """How many swarms have labels in each of a worker's engines, which share the limit."""

    taken: "list[int] | Array[c_int64]"
    own: int = 0


class SwarmGauges(Collector):
    """Only for the swarms that this worker owns, so that two workers never report the same one."""

    def __init__(self, settings: MetricsSettings, places: Places | None = None):
        self._places = places or Places([0])
        self._settings = settings
        self._lock = threading.Lock()
        self._swarms: dict[str, _Swarm] = {}
        self._incidents: dict[str, dict[str, tuple[str, str]]] = {}

    def adopt(self, name: str, state: SwarmState) -> None:
        with self._lock:
            self._incidents[name] = {one.id: (one.detector, one.severity) for _, one in all_open(state)}
            if self._incidents[name]:
                self._label(name)

    def forget(self, names: Iterable[str]) -> None:
        with self._lock:
            for name in names:
                self._swarms.pop(name, None)
                self._incidents.pop(name, None)
            self._places.taken[self._places.own] = len(self._swarms)

    def follow_incidents(self, name: str, records: list[Record]) -> None:
        for alert in (record for record in records if isinstance(record, Alert)):
            with self._lock:
                self._label(name)
                self._incidents.setdefault(name, {})[alert.incident] = alert.detector, alert.severity
                if alert.state == "resolved":
                    del self._incidents[name][alert.incident]

    def observe(self, name: str, records: list[Record], seconds: float) -> bool:
        """False if the swarm is beyond the limit."""
        self.follow_incidents(name, records)
        with self._lock:
            self._label(name)
            swarm = self._swarms.get(name) or _Swarm()
            swarm.last_seen = seconds
            for record in records:
                if isinstance(record, Metrics):
                    figures = record.r4.model_dump(include={"n_eff", "i_ratio", "d_sem", "sigma_coh", "in_region"})
                    swarm.r4 = {metric: float(value) for metric, value in figures.items() if value is not None}
                elif isinstance(record, HealthVerdict):
                    swarm.note_health(record)
                elif isinstance(record, RiskVerdict):
                    swarm.risks.append(record)
                elif isinstance(record, CoherenceVerdict):
                    key = record.scope, record.agents[0] if record.scope == "agent" else ""
                    # Each new run starts without a baseline, which would leave gaps in the series.
                    earlier = swarm.readings.pop(key, record)
                    swarm.readings[key] = earlier if record.baseline is None and earlier.baseline else record
                    if len(swarm.readings) > self._settings.agents + 1:
                        del swarm.readings[next(iter(swarm.readings))]
            return name in self._swarms

    def collect(self) -> Iterator[GaugeMetricFamily]:
        def family(name: str, meaning: str, *labels: str) -> GaugeMetricFamily:
            return GaugeMetricFamily(f"swarmscope_{name}", meaning, labels=["swarm", *labels])

        readings = {name: family(name, meaning, "scope", "agent") for name, meaning in _READINGS.items()}
        r4 = family("r4", "The R4 metrics. in_region is 1 or 0.", "metric")
        seen = family("last_event_timestamp_seconds", "When the swarm's latest event was published.")
        incidents = family("open_incidents", "Incidents that are firing.", "detector", "severity")
        health = {
            "recent": family("health_recent", "A measure's mean over a release's latest runs.", "release", "measure"),
            "baseline": family(
                "health_baseline", "And over the runs that they are compared with.", "release", "measure"
            ),
        }
        risk = family("risk", "The mean risk of the latest runs.")
        ranking = family("risk_ranking", "How often a failed run had more risk than a good one. 0.5 is chance.")
        outcomes = family("risk_outcomes", "The outcomes that risk has learnt from.")
        with self._lock:
            for name, swarm in self._swarms.items():
                for release, figures in swarm.releases.items():
                    for (figure, measure), value in figures.items():
                        health[figure].add_metric([name, release, measure], value)
                if swarm.risks:
                    risk.add_metric([name], sum(one.risk for one in swarm.risks) / len(swarm.risks))
                    outcomes.add_metric([name], swarm.risks[-1].outcomes)
                    if swarm.risks[-1].ranking is not None:
                        ranking.add_metric([name], swarm.risks[-1].ranking)
                if swarm.last_seen is not None:
                    seen.add_metric([name], swarm.last_seen)
                for metric, value in swarm.r4.items():
                    r4.add_metric([name, metric], value)
                for key, verdict in swarm.readings.items():
                    for figure, gauge in readings.items():
                        if getattr(verdict, figure) is not None:
                            gauge.add_metric([name, *key], getattr(verdict, figure))
            tally = Tally(
                (name if name in self._swarms else _OTHER, *kind)
                for name, some in self._incidents.items()
                for kind in some.values()
            )
        for labels, count in tally.items():
            incidents.add_metric(labels, count)
        yield from (*readings.values(), r4, seen, incidents, *health.values(), risk, ranking, outcomes)

    def _label(self, name: str) -> None:
        if name not in self._swarms and sum(self._places.taken) < self._settings.swarms:
            self._places.taken[self._places.own] += 1
            self._swarms[name] = _Swarm()
