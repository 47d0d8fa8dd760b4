"""Streams of short runs, of which a chosen share goes wrong. They need no model."""

import random

from support.timelines import asks, does, ends, having, says, timed
from swarmscope import Settings
from swarmscope.engine.engine import Engine
from swarmscope.engine.observation import Observation, Signals
from swarmscope.engine.state import SwarmState
from swarmscope.schemas.events import Event


def refund(number, fails, lookups=1):
    events = asks(f"Refund order {number}.")
    events += [e for n in range(lookups) for e in does("get_order", f"Page {n} of order {number}", "desk", at=n)]
    if fails:
        return events + does("refund", "Error: 502", "billing", order=number) + says("I could not do it.", "billing")
    return events + does("refund", f"Refunded {number}", "billing", order=number) + says("All done.", "billing")


def runs(*phases, seed=1, end=True, lookups=1):
    """Each phase is a number of runs, the share that fails, and their release."""
    chance, events, number = random.Random(seed), [], 0
    for count, share, release in phases:
        for _ in range(count):
            number += 1
            run = refund(number, chance.random() < share, lookups if number > phases[0][0] else 1) + ends() * end
            events += having(timed(run, run=f"run-{number}", start=number * 600), release=release)
    return events


def outcomes(numbers, succeeds):
    return [{"agent": "qa", "kind": "outcome", "run": f"run-{n}", "success": bool(succeeds(n))} for n in numbers]


def bad_release():
    """In as few events as will show it."""
    good, bad = does("ping", "pong", "probe"), does("ping", "Error: 502", "probe") + says("I cannot reach it.", "probe")
    played = [(good, None)] * 14 + [(bad, "v2")] * 9
    return [e for n, (run, name) in enumerate(played) for e in having(run + ends(), run=f"ping-{n}", release=name)]


class Player:
    """With `restoring`, the state is saved and opened again after each run."""

    def __init__(self, restoring=False, **changes):
        self.engine, self.state, self.number = Engine(Settings().changed(changes)), SwarmState(), 0
        self.restoring, self.stored = restoring, {}

    def play(self, events):
        records = []
        for fields in events:
            self.number += 1
            event = Event.model_validate({"id": f"e{self.number}", "time": 1.7e9} | fields)
            records += self.engine.observe(self.state, Observation(event, Signals()))
            if self.restoring and event.kind in ("end", "outcome"):
                self.stored |= dict(self.state.take_changes())
                self.state = SwarmState({key: data for key, data in self.stored.items() if data})
        assert not [record for record in records if getattr(record, "status", None) == "failed"]
        return [record.to_dict() for record in records]
