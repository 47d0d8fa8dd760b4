"""Format 1 decodes to exactly the values that its release read. A renamed, reordered or retyped field fails here."""

import json

import pytest
from support import format_1, stored
from support.plain import each_call_once, narrowed, plain

from swarmscope import Settings
from swarmscope.dashboard.store import Store
from swarmscope.dashboard.views import Pipeline, Views
from swarmscope.streams import wire


@pytest.mark.parametrize("scope", format_1.VALUES["state"])
def test_the_state(scope):
    found = stored.values(stored.swarms(format_1.STATE)["shop"][tuple(json.loads(scope))])
    expected = stored.current(format_1.VALUES["state"][scope])
    assert narrowed(found, expected) == expected


def test_the_internal_records():
    found, expected = [plain(wire.decode(record)) for record in format_1.INTERNAL], format_1.VALUES["internal"]
    assert narrowed(found, expected) == expected


def test_the_dashboards_database(tmp_path):
    store, expected = Store(format_1.write_database(tmp_path / "db")), format_1.VALUES["dashboard"]
    views = Views(store, Settings().dashboard, Pipeline(recording=True))
    incidents = {one["incident"]: views.incident(one["incident"]) for one in views.incidents()["incidents"]}
    found = {"swarm": views.swarm("shop"), "incidents": incidents, "reviews": views.reviews(), "labels": views.labels()}
    found, expected = each_call_once(found, expected)
    assert narrowed(found, expected) == expected
    assert store.fact("offset:swarmscope.alerts:0") == 9
