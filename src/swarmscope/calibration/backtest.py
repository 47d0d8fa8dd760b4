"""Replays a recording, as it is and with faults spliced in, under given settings."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median
from typing import Literal

from pydantic import BaseModel, Field

from swarmscope.calibration.episodes import split_episodes
from swarmscope.calibration.labels import Label, place_labels
from swarmscope.calibration.rates import Rate
from swarmscope.calibration.splicing import SHARE, Fault, Splicer
from swarmscope.engine.engine import Engine
from swarmscope.engine.observation import Observation
from swarmscope.engine.state import SwarmState
from swarmscope.pipeline.engines import load_engine
from swarmscope.schemas.records import Alert
from swarmscope.settings import Settings
from swarmscope.signals.preparation import Preparer

_SMALL_RECORDING = 5000  # events; below this, every run gets a fault in one of three copies
_SAME_PROBLEM = ({"drift", "coherence"}, {"echo", "loop"})

Judgement = Literal["real", "false_alarm", "unread"]
Firings = dict[int, list[tuple[int, Alert]]]  # by episode, each with its place in the recording


class Figures(BaseModel):
    incidents: int
    alerted: Rate
    false_alarms: Rate  # runs with an incident that is labelled false
    unread: Rate  # other runs, with an incident that has no label
    confirmed_false: int
    recall: Rate
    recall_by_fault: dict[str, Rate]
    culprit_named: Rate
    labelled_recall: Rate
    median_delay: float | None


class Found(BaseModel):
    """An incident of the recording as it is."""

    alert: Alert
    label: Judgement
    episode: int = Field(exclude=True)


@dataclass
class _Copy:
    observations: list[Observation]
    episodes: list[int | None]
    faults: list[Fault]


@dataclass
class Trial:
    untouched: Firings
    spliced: list[Firings]


def family(detector: str | None) -> set[str]:
    return next((names for names in _SAME_PROBLEM if detector in names), {detector or ""})


class Backtest:
    def __init__(self, observations: list[Observation], labels: Sequence[Label], preparer: Preparer, seed: int):
        events = [observation.event for observation in observations]
        self.episodes = split_episodes(events)
        self.labels = place_labels(labels, events, self.episodes)
        episode_at = {position: number for number, episode in enumerate(self.episodes) for position in episode}
        self._original = _Copy(observations, [episode_at.get(position) for position in range(len(events))], [])
        self._copies = []
        splicer = Splicer(observations, self.episodes, seed)
        spared = {number for number, label in self.labels if label.label == "real"}
        for share in range(SHARE if len(events) < _SMALL_RECORDING else 1):
            edits, faults = splicer.splice(share, spared)
            copy = _Copy([], [], faults)
            for position, observation in enumerate(observations):
                replacements = preparer.prepare(edits[position]) if position in edits else [observation]
                copy.observations += replacements
                copy.episodes += [episode_at.get(position)] * len(replacements)
            self._copies.append(copy)

    def run(self, settings: Settings) -> Trial:
        engine = load_engine(settings)
        return Trial(_firings(self._original, engine), [_firings(copy, engine) for copy in self._copies])

    def figures(self, trial: Trial, detector: str | None) -> Figures:
        """For one detector, or with None for all together."""
        own = {
            number: [alert for _, alert in firings if detector in (None, alert.detector)]
            for number, firings in trial.untouched.items()
        }
        alerted = {number for number, alerts in own.items() if alerts}
        judged = {number: {self._judgement(number, alert.detector) for alert in own[number]} for number in alerted}
        false = {number for number in alerted if "false_alarm" in judged[number]}
        unread = {number for number in alerted - false if "unread" in judged[number]}
        real = [
            (number, label)
            for number, label in self.labels
            if label.label == "real" and (None in (detector, label.detector) or label.detector == detector)
        ]
        found = sum(
            any(
                alert.detector in family(label.detector or detector or alert.detector)
                for _, alert in trial.untouched.get(number, [])
            )
            for number, label in real
        )
        catches = self._catches(trial, detector)
        by_fault = defaultdict(list)
        for fault, hit in catches:
            by_fault[fault.kind].append(hit is not None)
        hits = [(fault, hit) for fault, hit in catches if hit]
        return Figures(
            incidents=len({alert.incident for alerts in own.values() for alert in alerts}),
            alerted=Rate(count=len(alerted), of=len(self.episodes)),
            false_alarms=Rate(count=len(false), of=len(self.episodes)),
            unread=Rate(count=len(unread), of=len(self.episodes)),
            confirmed_false=len(false),
            recall=Rate(count=len(hits), of=len(catches)),
            recall_by_fault={kind: _rate(caught) for kind, caught in sorted(by_fault.items())},
            culprit_named=_rate([alert.agents == [fault.agent] for fault, (_, alert) in hits if fault.agent]),
            labelled_recall=Rate(count=found, of=len(real)),
            median_delay=median(delay for _, (delay, _) in hits) if hits else None,
        )

    def incidents(self, trial: Trial) -> list[Found]:
        """Each with its last alert."""
        last = {alert.incident: (n, alert) for n, firings in trial.untouched.items() for _, alert in firings}
        return [Found(alert=alert, label=self._judgement(n, alert.detector), episode=n) for n, alert in last.values()]

    def silenced(self, before: Trial, after: Trial) -> list[Found]:
        """The incidents whose run no longer alerts for that problem."""
        return [
            one
            for one in self.incidents(before)
            if not any(
                alert.detector in family(one.alert.detector) for _, alert in after.untouched.get(one.episode, [])
            )
        ]

    def _judgement(self, episode: int, detector: str) -> Judgement:
        said = {
            label.label
            for number, label in self.labels
            if number == episode and detector in family(label.detector or detector)
        }
        return "real" if "real" in said else "false_alarm" if said else "unread"

    def _catches(self, trial: Trial, detector: str | None) -> list[tuple[Fault, tuple[int, Alert] | None]]:
        """Each fault, with the delay and the alert if it was caught."""
        catches = []
        for copy, firings in zip(self._copies, trial.spliced, strict=True):
            places = {(o.event.swarm, o.event.run, o.event.id): place for place, o in enumerate(copy.observations)}
            for fault in copy.faults:
                names = family(fault.detector)
                if detector not in (None, fault.detector) and not (detector == "coherence" and detector in names):
                    continue
                # A run that alerts without the fault says nothing about it.
                if any(alert.detector in names for _, alert in trial.untouched.get(fault.episode, [])):
                    continue
                first = self._original.observations[self.episodes[fault.episode][0]].event
                spliced = [places[first.swarm, first.run, event] for event in fault.events]
                hits = (
                    (sum(start <= place for start in spliced), alert)
                    for place, alert in firings.get(fault.episode, [])
                    # A row about one detector's setting gets no credit for what another one caught.
                    if place >= spliced[0] and not set(alert.detectors).isdisjoint([detector] if detector else names)
                )
                catches.append((fault, next(hits, None)))
        return catches


def _rate(outcomes: list[bool]) -> Rate:
    return Rate(count=sum(outcomes), of=len(outcomes))


def _firings(copy: _Copy, engine: Engine) -> Firings:
    swarms: dict[str, SwarmState] = defaultdict(SwarmState)
    firings: Firings = defaultdict(list)
    for place, (observation, episode) in enumerate(zip(copy.observations, copy.episodes, strict=True)):
        for record in engine.observe(swarms[observation.event.swarm], observation):
            if isinstance(record, Alert) and record.state == "firing" and episode is not None:
                firings[episode].append((place, record))
    return firings
