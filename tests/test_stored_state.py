"""State written by a release must open in every later one. Never remake a fixture: add one for a new format."""

import base64
import json
import sqlite3

import pytest
from support.stored import fixture, state_records, swarms, values

from swarmscope import Settings
from swarmscope.dashboard.store import Store
from swarmscope.dashboard.views import Pipeline, Views
from swarmscope.engine import engine
from swarmscope.pipeline.history import history
from swarmscope.streams import wire
from swarmscope.streams.entries import Entries
from swarmscope.streams.partition import Partition
from swarmscope.streams.telemetry import Telemetry


@pytest.fixture(scope="module")
def stored():
    """Format 1: the demo up to its held action, with enforcement on, and the internal records that came next."""
    return fixture("format-1")


def restore(stored):
    state = Entries(1).restore(state_records(stored))
    return state, Partition(engine.Engine(Settings()), state, Telemetry(Settings().metrics))


def applied(partition, message, offset):
    if isinstance(message, wire.Tick):
        return [record for name in partition.swarms for record in partition.tick(name, message, offset)]
    return partition.apply(message.opened(), offset, 0)


def test_every_part_of_the_state_opens(stored):
    tags = {tag for scope in swarms(state_records(stored))["storefront"].values() for tag in values(scope)}
    assert tags >= {"incidents", "reviews", "memories"}


def test_work_goes_on_from_it(stored):
    _, partition = restore(stored)
    assert len(history(partition.swarms["storefront"])["checkpoints"]) == 2
    messages = enumerate(wire.decode(base64.b64decode(data)) for data in stored["next"])
    records = [record.to_dict() for offset, message in messages for record in applied(partition, message, offset)]
    assert [r["status"] for r in records if r.get("detector") == "competence" and r["type"] == "verdict"] == ["accept"]
    assert {r["detector"] for r in records if r.get("state") == "resolved"} == {"competence", "interrupt", "trust"}
    assert [r["outcome"] for r in records if r["type"] == "review_outcome"].count("expired") >= 1


def test_another_model_never_meets_the_old_vectors(stored):
    _, partition = restore(stored)
    query = wire.decode(base64.b64decode(stored["next"][0]))
    query.model, query.signals.vector = "another", query.signals.vector[:100]
    assert [record.reason for record in applied(partition, query, 0)] == ["no_memory"]


def test_memories_outlast_a_change_of_profile_and_back(stored):
    _, partition = restore(stored)
    query = wire.decode(base64.b64decode(stored["next"][0]))
    accurate, event = query.model, json.loads(query.event)
    for number, model in enumerate([f"distilled-1:{accurate} with {accurate}", accurate]):
        query.model, query.event = model, json.dumps(event | {"id": f"again-{number}"}).encode()
        query.source.offset += 1
        assert [record.status for record in applied(partition, query, number) if record.type == "verdict"] == ["accept"]


def test_the_dashboards_database_opens(stored, tmp_path):
    sqlite3.connect(tmp_path / "db").executescript(stored["dashboard"])
    views = Views(Store(tmp_path / "db"), Settings().dashboard, Pipeline())
    assert (views.incidents()["total"], views.overview()["total"]) == (5, 3)
    assert views.swarm("storefront")["series"] and views.reviews()["pending"]
