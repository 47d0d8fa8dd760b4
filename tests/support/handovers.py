"""Builders for runs of several agents, and the engine alone to play them: these detectors need no vectors."""

import json
from functools import cache

from support.timelines import does, says, timed
from swarmscope import Settings
from swarmscope.engine.engine import Engine
from swarmscope.engine.observation import Observation, Signals
from swarmscope.engine.state import SwarmState
from swarmscope.ingest.reader import EventReader, Origin
from swarmscope.schemas.times import EPOCH


def tells(agent, to, text):
    return says(text, agent, to=[to])


def uses(agent, tool, result="ok", /, **arguments):
    action, answer = does(tool, result if isinstance(result, str) else json.dumps(result), agent)
    return [action | {"arguments": arguments}, answer]


def shell(agent, command, result=""):
    return uses(agent, "bash", result, command=command)


def failing(events):
    return [*events[:-1], events[-1] | {"error": True}]


@cache
def _alone(detector, omit_text):
    others = {one.name: {"enabled": False} for one, _ in Settings().detectors() if one.name != detector}
    settings = Settings().changed(others | {"redaction": {"omit_text": omit_text}})
    return EventReader(settings), Engine(settings)


def judged_by(detector, events, omit_text=False):
    """The state is saved and restored at every step."""
    (reader, engine), stored, records = _alone(detector, omit_text), {}, []
    numbered = [{"id": f"e{number}"} | event for number, event in enumerate(timed(events))]
    for event in reader.read_value(numbered, Origin({}, "e", EPOCH)):
        state = SwarmState(stored)
        records += (record.to_dict() for record in engine.observe(state, Observation(event, Signals())))
        stored |= state.take_changes()
    assert not [record for record in records if record.get("status") == "failed"]
    return records


def held(records):
    return [record["tool"] for record in records if record.get("held_by")]
