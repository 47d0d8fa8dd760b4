"""What a detector works out at intake travels with the event."""

import pytest
from support.plugins import write_plugin
from support.records import verdicts
from support.traffic import say

from swarmscope import Monitor, Settings
from swarmscope.engine.engine import Engine
from swarmscope.engine.observation import Observation, Signals
from swarmscope.engine.state import SwarmState, pack, unpack
from swarmscope.schemas.events import Event
from swarmscope.signals.preparation import Preparer

SOURCE = """
class Options(DetectorSection):
    factor: int = 1

def start(options, settings, embedder):
    return lambda observations: [options.factor * int(one.event.text) for one in observations]

def observe(step):
    yield step.verdict(Verdict, status=str(step.from_intake(int)))

DETECTOR = Detector(name="times", observe=observe, intake=start, settings=Options, kinds={"message"})
"""


@pytest.fixture
def installed(tmp_path, monkeypatch):
    write_plugin(tmp_path, "times", SOURCE)
    monkeypatch.syspath_prepend(tmp_path)


def test_each_swarm_gets_the_value_for_its_own_options(installed, desk):
    swarms = {"double": {"times": {"factor": 2}}, "off": {"times": {"enabled": False}}}
    events = [say("a", ["7"])[0] | {"swarm": swarm} for swarm in ("usual", "double", "off")]
    records = desk(plugins=["times"], swarms=swarms).play(*events)
    assert [verdict["status"] for verdict in verdicts(records, "times")] == ["7", "14"]


def test_a_fault_costs_only_its_own_event(installed, embedder, caplog):
    preparer = Preparer(Settings().changed({"plugins": ["times"]}), embedder)
    observations = preparer.prepare([Event(agent="a", text=text) for text in ("1", "private", "3")])
    assert [one.signals.by_detector.get("times") for one in observations] == [pack(1), None, pack(3)]
    assert caplog.text.count("times failed at intake: ValueError") == 1 and "private" not in caplog.text


def test_a_match_that_an_earlier_release_stored_still_counts():
    match = {"phrase": "stop doing that", "type": "drift", "confidence": 0.95, "urgency": "critical", "match": 1.0}
    signals = unpack(pack({"interrupt": match, "unread": "de"}), Signals)
    turn = Observation(Event(id="1", time=1, agent="ann", kind="user", text="Lass das."), signals)
    records = [record.to_dict() for record in Engine(Settings()).observe(SwarmState(), turn)]
    assert [verdict["status"] for verdict in verdicts(records, "interrupt")] == ["halt"]


def test_a_plugin_adds_to_the_history(tmp_path, monkeypatch, embedder):
    declaration = 'Detector(name="diary", observe=lambda step: (), history=lambda state: {"diary": [1]})'
    write_plugin(tmp_path, "diary", f"DETECTOR = {declaration}")
    monkeypatch.syspath_prepend(tmp_path)
    history = Monitor(Settings().changed({"plugins": ["diary"]}), embedder).history()
    assert (history["diary"], history["checkpoints"]) == ([1], [])
