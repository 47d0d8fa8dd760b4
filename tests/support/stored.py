"""Reads the state that releases stored."""

import base64
import gzip
import json
from functools import cache
from pathlib import Path

from support.plain import plain
from swarmscope import Settings
from swarmscope.engine.engine import Engine
from swarmscope.engine.state import State, unpack
from swarmscope.streams import partition  # noqa: F401 (it defines kinds of state)
from swarmscope.streams.entries import Entries

# The tags whose content a migration moves into another kind of state, or which hold nothing that is still used.
# Their values are not compared. Instead, `test_format_2_work.py` must show that what they knew is still known.
REPLACED = {"interrupt.exchange", "claim.deeds", "hijack.trail", "hijack.briefing"}


def fixture(name):
    return json.loads(gzip.decompress((Path(__file__).parents[1] / "data" / f"{name}.json.gz").read_bytes()))


def state_records(stored):
    return {key.encode(): base64.b64decode(value) for key, value in stored["state"].items()}


def swarms(records):
    return Entries(1).restore(records).swarms


def current(by_tag):
    return {tag: value for tag, value in by_tag.items() if tag not in REPLACED}


@cache
def _kinds():
    Engine(Settings().changed({"contradiction": {"enabled": True}}), lambda pairs: [])  # loads every detector
    return {kind.__struct_config__.tag: kind for kind in State.__subclasses__()}


def values(scope):
    """A stored scope's states as plain values, by tag."""
    return {tag: plain(unpack(data, _kinds()[tag])) for tag, data in current(unpack(scope, dict[str, bytes])).items()}
