"""Detect's state, without Kafka, while swarms overtake each other and checkpoints are restored."""

import copy
import random

import pytest
from support.bus import by_id
from support.records import firings
from support.traffic import action, call, in_run, stuck

from swarmscope import Settings
from swarmscope.engine import expiry
from swarmscope.engine.engine import Engine
from swarmscope.engine.observation import Signals
from swarmscope.schemas.events import Event
from swarmscope.streams import wire
from swarmscope.streams.agenda import Agenda
from swarmscope.streams.entries import Entries
from swarmscope.streams.lanes import Lanes
from swarmscope.streams.log_reader import Input
from swarmscope.streams.partition import Partition, Reach
from swarmscope.streams.telemetry import Telemetry

SETTINGS = Settings().changed({"mode": "enforce", "incidents": {"review_seconds": 200}})
UNANSWERED = [*call("open_ledger", {"year": 2025}, "It is open."), action("export_ledger", {"format": "sheet"})]
STORY = [*in_run("a", stuck()), *in_run("b", [action("drop_table", tier="T3")]), *in_run("c", UNANSWERED)]


def prepared(event):
    return wire.Prepared(wire.Source("events:0", int(event.id), 0, 0), "model", event.to_json(), Signals())


def as_log(messages):
    return [Input("p", offset, 1.8e9 + offset, None, wire.encode(one), ()) for offset, one in enumerate(messages)]


def internal_topic(chance):
    """Three swarms tell the story at different speeds, and then 80 minutes pass."""
    stories, messages, clock = {swarm: list(STORY) for swarm in "xyz"}, [], 1.8e9
    for offset in range(600):
        swarm = chance.choice("xxxxxxyyzt" if offset < 100 else "zyt")
        if stories.get(swarm):
            event = Event(**stories[swarm].pop(0), swarm=swarm, id=str(offset), time=1.7e9 + offset)
            messages.append(prepared(event))
        else:
            messages.append(wire.Tick(clock := clock + 10))
    return as_log(messages)


class Owner:
    def __init__(self, log, topic, batch=3):
        self.topic, self.entries, self.lanes = topic, Entries(1), Lanes(batch, 1 << 30)
        stored = self.entries.restore(topic)
        self.state = Partition(Engine(SETTINGS), stored, Telemetry(SETTINGS.metrics))
        self.agenda = Agenda()
        self.agenda.update(copy.deepcopy(self.state.waits(stored.swarms)))
        self.lanes.open("p", stored.position)
        self.backlog, self.unfetched = self.lanes.backlogs["p"], log[stored.position :]

    def fetch(self, count):
        if some := self.unfetched[:count]:
            del self.unfetched[:count]
            self.backlog.add(some)
            self.lanes.sort(self._swarms_of)

    def work(self, turn):
        given = []
        for lane, record in ((lane, record) for lane, records in turn for record in records):
            if isinstance(message := wire.decode(record.value), wire.Tick):
                given += self.state.tick(lane.swarm, message, record.offset)
            else:
                given += self.state.apply(message.opened(), record.offset, record.timestamp)
        self.agenda.update(copy.deepcopy(self.state.waits(lane.swarm for lane, _ in turn)))
        self.lanes.done(turn)
        return [record.to_dict() for record in given]

    def save(self):
        records = self.entries.write(self.backlog.position(), self.state.take_changes())
        self.topic = {key: value for key, value in (self.topic | dict(records)).items() if value is not None}
        return len(records) - 1

    def leavers(self):
        standings = self.state.standings_at(Reach(self.backlog.position(), self.backlog.lanes, 1.9e9), idle=1e9)
        return expiry.choose_leavers(dict(standings), limit=1)

    def _swarms_of(self, record):
        found = wire.glance(record.value)
        return self.agenda.due_for(found, self.backlog.lanes) if isinstance(found, wire.Tick) else [found]


def in_order(owner):
    while owner.unfetched:
        owner.fetch(1)
        yield owner.work(owner.lanes.take_short(1))


@pytest.mark.parametrize("seed", range(4))
def test_any_order_of_swarms_and_any_restart_give_the_records_of_the_log_in_order(seed):
    chance = random.Random(seed)
    log = internal_topic(chance)
    expected = [record for records in in_order(Owner(log, {})) for record in records]
    assert {alert["detector"] for alert in firings(expected)} == {"loop", "stall"}
    assert "expired" in {record.get("outcome") for record in expected}

    owner, records = Owner(log, {}), []
    while owner.unfetched or not owner.lanes.is_empty():
        owner.fetch(chance.choice([0, 0, 1, 30]))
        records += owner.work(owner.lanes.take_short(chance.choice([1, 3])) or owner.lanes.take_long())
        if chance.random() < 0.2:
            owner.save()
        if chance.random() < 0.05:
            owner = Owner(log, owner.topic)
    assert by_id(records) == by_id(expected) and len(records) > len(expected)


def test_an_idle_swarm_seldom_writes_state():
    event = Event(agent="a", text="Hello.", id="1", time=1.7e9)
    messages = [prepared(event)]
    messages += [wire.Tick(1.8e9 + 5 * number) for number in range(1000)]
    owner = Owner(as_log(messages), {})
    assert sum(bool(owner.save()) for _ in in_order(owner)) < 40


def test_a_swarm_cannot_leave_while_a_restart_would_replay_part_of_it():
    events = [Event(agent="a", swarm=swarm, id=str(n), time=1.7e9) for n, swarm in enumerate("xxxxxyz")]
    owner = Owner(as_log(map(prepared, events)), {})
    owner.fetch(len(events))
    while turn := owner.lanes.take_short(1):
        owner.work(turn)
    assert list(owner.backlog.lanes) == ["x"]
    assert not owner.leavers()
    while turn := owner.lanes.take_long() or owner.lanes.take_short(1):
        owner.work(turn)
    assert len(owner.leavers()) == 2
