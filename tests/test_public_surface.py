"""Every name that a release documented still works. Each list was written by its release: never remake one."""

import asyncio
import json
from pathlib import Path
from pkgutil import resolve_name

import httpx
import pytest
from support import format_1, surface
from support.records import alerts
from support.site import Site

from swarmscope import Settings
from swarmscope.bus.topics import Topics
from swarmscope.engine.engine import Engine
from swarmscope.gateway.app import create_app
from swarmscope.ingest.dialects.registry import NAMES
from swarmscope.json_schemas import json_schemas
from swarmscope.schemas.decisions import Decision
from swarmscope.schemas.errors import SettingsError
from swarmscope.streams.telemetry import Telemetry

_LISTS = [json.loads(path.read_text()) for path in (Path(__file__).parent / "data").glob("surface-*.json")]
RELEASED = {kind: sorted({name for one in _LISTS for name in one.get(kind, ())}) for kind in set().union(*_LISTS)}


def missing(kind, found):
    return sorted(set(RELEASED[kind]) - set(found))


def test_commands_and_flags():
    assert not missing("flags", surface.flags() | {f"mode --detector {name}" for name in Settings().enforceable()})


def test_functions_classes_and_arguments():
    assert not missing("python", surface.python_names())


@pytest.mark.extra
def test_the_hooks():
    assert all(callable(resolve_name(name)) for name in RELEASED["hooks"])


def test_settings_and_the_fields_of_events_and_records():
    assert not missing("fields", surface.fields(json_schemas()))


def test_the_names_that_enforcement_is_switched_by():
    for name in RELEASED["enforceable"]:
        assert Settings().changed({"gate": {"enforce": {"shop": [name]}}}).mode_for("shop", name) == "enforce"
        assert Decision.now(action="set_mode", swarm="shop", by="a", mode="enforce", detector=name).detector == name


def test_what_a_plugin_uses():
    assert not missing("plugin", surface.plugin_names())


def test_the_names_of_dialects():
    assert not missing("dialects", NAMES)


def test_what_a_rule_can_read():
    def engine(name):
        return Engine(Settings().changed({"rules": [{"name": "reads", "when": f"{name} == {name}"}]}))

    assert all(map(engine, RELEASED["rule variables"]))
    with pytest.raises(SettingsError, match="undeclared"):
        engine("no_such_name")


def test_topics():
    topics = Topics(Settings())
    names = [*topics.inputs, *topics.outputs, topics.decisions, topics.internal, topics.state, topics.status]
    assert not missing("topics", (name.removeprefix("swarmscope.") for name in names))


def test_the_workers_metrics():
    families = Telemetry(Settings().metrics).registry.collect()
    assert not missing("metrics", (family.name.removeprefix("swarmscope_") for family in families))


def test_the_dashboards_routes_and_metrics():
    site, incident = Site(format_1.RECORDS), alerts(format_1.RECORDS)[0]["incident"]
    assert {site.get(route.format(incident=incident)).status_code for route in RELEASED["dashboard routes"]} == {200}
    assert site.decide({"action": "acknowledge", "incident": incident}).status_code == 202
    assert all(f"swarmscope_{name} " in site.get("/metrics").text for name in RELEASED["dashboard metrics"])


@pytest.mark.parametrize("route", sorted(set(RELEASED["gateway routes"]) - {"/v1/ask"}))  # see test_asking_over_http
def test_the_gateways_routes(route):
    async def post():
        transport = httpx.ASGITransport(create_app(Settings(), lambda _: asyncio.sleep(0)))
        async with httpx.AsyncClient(transport=transport, base_url="http://localhost") as client:
            return await client.post(route, json={"agent": "a"} if route.endswith("events") else {})

    assert asyncio.run(post()).status_code == 200
