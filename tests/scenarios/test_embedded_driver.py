"""The embedded monitor's driver and log, step by step, with a clock that the test sets."""

import asyncio
import json
import sqlite3
import time
from contextlib import closing

import pytest
from support.bus import by_id
from support.plugins import write_plugin
from support.records import firings, of_type, verdicts
from support.traffic import action, call, in_run, say, stuck

from swarmscope import Settings
from swarmscope.embedded.driver import Driver
from swarmscope.embedded.folder import Folder
from swarmscope.embedded.log import EVENTS, TOPICS, Log
from swarmscope.schemas.decisions import Decision
from swarmscope.schemas.errors import SwarmscopeError
from swarmscope.schemas.events import Event
from swarmscope.streams import wire

DAY = 86_400


class Stepped:
    def __init__(self, path, monkeypatch):
        self.path, self.now, self.count = path, 1.8e9, 0
        monkeypatch.setattr(time, "time", lambda: self.now)

    def start(self, **changes):
        self.folder = Folder(self.path, Settings(profile="fast").changed(changes))
        self.driver = Driver(self.folder.settings, self.folder.log)
        self.driver.open()
        return self

    def send(self, swarm, events):
        numbered = [Event(**one, swarm=swarm, id=f"e{n}", time=1.7e9 + n) for n, one in enumerate(events, self.count)]
        self.count += len(events)
        asyncio.run(self.folder.send(numbered))

    def work(self):
        while self.driver.take_turn():
            pass

    def wait(self, seconds):
        for _ in range(seconds // 10):
            self.now += 10
            self.driver.tick()

    def read(self, *topics):
        return [json.loads(row.value) for row in self.folder.log.read(topics or TOPICS.outputs)]


@pytest.fixture
def stepped(tmp_path, monkeypatch):
    return Stepped(tmp_path, monkeypatch)


def test_the_clock_expires_reviews_fires_timers_and_closes_runs_and_a_restart_repeats_it_exactly(stepped):
    stepped.start(mode="enforce", incidents={"review_seconds": 200})
    unanswered = [*call("open_ledger", {"year": 2025}, "It is open."), action("export_ledger", {"format": "sheet"})]
    held = [action("drop_table", tier="T3")]
    stepped.send("shop", [*in_run("a", stuck()), *in_run("b", held), *in_run("c", unanswered)])
    stepped.work()
    stepped.wait(4800)
    records = stepped.read()
    assert {alert["detector"] for alert in firings(records)} == {"loop", "stall"}
    assert "expired" in {outcome["outcome"] for outcome in of_type(records, "review_outcome")}
    resolved = {alert["incident"] for alert in of_type(records, "alert") if alert["state"] == "resolved"}
    assert resolved == {alert["incident"] for alert in firings(records)}

    stepped.driver.open()  # nothing was saved
    assert stepped.read() == records * 2 and by_id(records)
    stepped.driver.save()
    stepped.driver.open()
    end = stepped.folder.log.end()
    stepped.wait(100)
    assert stepped.read() == records * 2 and stepped.folder.log.end() == end
    assert not stepped.folder.log.read([TOPICS.internal])


def test_an_ask_passes_another_swarms_backlog_and_a_decision_passes_all(stepped):
    stepped.start()
    stepped.send("noisy", say("a", [f"Step {number} is done." for number in range(200)]))
    stepped.send("quiet", [action("drop_table", tier="T3")])
    switch = Decision.now(action="set_mode", swarm="quiet", mode="enforce", by="ann")
    asyncio.run(stepped.folder.send_decisions([switch]))
    assert stepped.driver.take_turn() and stepped.driver.take_turn()
    [verdict] = verdicts(stepped.read(), "gate")
    assert verdict["enforced"] and len(stepped.read(TOPICS.activity)) < 40


def test_a_swarm_beyond_the_limit_is_retired_and_its_review_ends(stepped):
    stepped.start(mode="enforce", limits={"swarms": 1})
    for swarm in ("old", "new"):
        stepped.send(swarm, [action("drop_table", tier="T3")])
        stepped.work()
        stepped.now += 60
    for _ in range(2):
        stepped.driver.save()
    assert [outcome["swarm"] for outcome in of_type(stepped.read(), "review_outcome")] == ["old"]
    assert list(asyncio.run(stepped.folder.states())) == ["new"]


def test_old_records_are_deleted_by_topic_but_never_an_event_that_waits(stepped):
    stepped.start()
    stepped.send("shop", stuck())
    stepped.work()
    stepped.send("shop", say("a", ["Still waiting."]))
    stepped.now += 6 * DAY
    stepped.driver.expire()
    assert stepped.read(TOPICS.verdicts) and not stepped.read(TOPICS.activity)
    stepped.now += 2 * DAY
    stepped.driver.expire()
    assert firings(stepped.read()) and not stepped.read(TOPICS.verdicts)
    assert [event["text"] for event in stepped.read(EVENTS)] == ["Still waiting."]


def test_a_plugin_whose_state_and_verdict_cannot_be_written_stops_nothing(stepped, tmp_path, monkeypatch, caplog):
    source = """
from typing import Any
class Notes(State, tag="odd.notes"):
    last: Any = None
class Odd(Verdict):
    thing: Any
def observe(step):
    step.run[Notes].last = object()
    yield step.verdict(Odd, status="seen", thing=object())
DETECTOR = Detector(name="odd", observe=observe, kinds={"action"}, verdict=Odd)
"""
    write_plugin(tmp_path, "odd", source)
    monkeypatch.syspath_prepend(tmp_path)
    stepped.start(plugins=["odd"])
    for half in (stuck(times=6), stuck(times=6)):
        stepped.send("shop", half)
        stepped.work()
        stepped.driver.save()
        stepped.driver.open()
    assert firings(stepped.read())[-1]["severity"] == "critical"
    assert caplog.text.count("odd.Notes cannot be saved") == 1
    failures = [one["reason"] for one in stepped.read() if one.get("status") == "failed"]
    assert failures and all("PydanticSerializationError" in reason for reason in failures)


def test_a_newer_or_a_damaged_file_is_refused_and_left_as_it_is(tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "embedded.sqlite")) as newer:
        newer.execute("PRAGMA user_version = 99")
    with pytest.raises(wire.NewerFormatError, match="has format 99"):
        Log(tmp_path)
    path.write_text("not a database, " * 100)
    with pytest.raises(SwarmscopeError, match=r"embedded\.sqlite: file is not a database"):
        Log(tmp_path)
    assert path.read_text() == "not a database, " * 100
