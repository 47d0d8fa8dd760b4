"""Format 2 decodes to exactly the values that were stored. Never remake a file: add one for a new format."""

import json

from support import format_2, stored
from support.plain import each_call_once, narrowed, plain

from swarmscope import Settings
from swarmscope.dashboard.store import Store
from swarmscope.dashboard.views import Pipeline, Views
from swarmscope.streams import wire


def check_state(records, values):
    found = {
        json.dumps([swarm, *key]): stored.values(scope)
        for swarm, scopes in stored.swarms(records).items()
        for key, scope in scopes.items()
    }
    expected = {key: stored.current(by_tag) for key, by_tag in values.items()}
    assert narrowed(found, expected) == expected


def test_patched_state_with_a_retired_swarm_and_one_that_is_leaving():
    fixture = stored.fixture("format-2")
    check_state(stored.state_records(fixture), fixture["values"])


def test_every_kind_of_state_in_the_middle_of_its_runs():
    check_state(format_2.STATE, format_2.VALUES["state"])


def test_the_internal_records():
    found, expected = [plain(wire.decode(record)) for record in format_2.INTERNAL], format_2.VALUES["internal"]
    assert narrowed(found, expected) == expected


def test_the_dashboards_database(tmp_path):
    store, expected = Store(format_2.write_database(tmp_path / "db")), format_2.VALUES["dashboard"]
    views = Views(store, Settings().dashboard, Pipeline(recording=True))
    found = {
        "swarm": views.swarm("shop"),
        "incidents": {one["incident"]: views.incident(one["incident"]) for one in views.incidents()["incidents"]},
        "reviews": views.reviews(),
        "labels": views.labels(),
        "runs": {run: views.run("shop", run) for run in expected["runs"]},
    }
    found, expected = each_call_once(found, expected)
    assert narrowed(found, expected) == expected
    assert store.fact("offset:swarmscope.alerts:0") == 9
