"""A real gateway. The worker's side is played by hand."""

import json
import os
import re
import subprocess
import uuid
from pathlib import Path

import httpx
import pytest
from support.bus import Bus
from support.commands import program, wait_for
from support.gate import ScriptedGate, in_background

MANUAL = Path(__file__).parents[2] / "docs" / "connecting.md"
TOKEN = {"gateway": {"token": "word"}}
HEADERS = {"Authorization": "Bearer word"}


def start(bus):
    gate = ScriptedGate(bus)
    gate.policy(mode="enforce", gate={"tiers": [{"tool": "read_*", "tier": "T0"}], "enforce": {"lab": []}})
    gate.url = bus.serve(
        "gateway",
        "--set",
        "gateway.token=word",
        "--set",
        "gate.answer_seconds=60",
        "--set",
        f"cache_dir={bus.folder}/own",
    )
    return gate


def remote(gate, name="shop", **changes):
    """It is given no broker that works."""
    return gate.client(name, url=gate.url, **TOKEN | {"broker": "127.0.0.1:1"} | changes)


@pytest.fixture(scope="module")
def gate(kafka, tmp_path_factory):
    with Bus(kafka, f"t{uuid.uuid4().hex[:8]}", tmp_path_factory.mktemp("gateway")) as bus:
        yield start(bus)


def test_the_manuals_curl_example(gate):
    program("curl")
    [example] = re.findall(r"```sh\n(curl .*?)```", MANUAL.read_text(), re.DOTALL)
    command = example.replace("http://127.0.0.1:4318", gate.url)
    environment = os.environ | {"SWARMSCOPE_GATEWAY__TOKEN": "word"}
    waiting = in_background(subprocess.check_output, command, shell=True, env=environment)
    gate.answer(action := gate.action("drop_table"), "pending_human")
    gate.answer(action, "proceed", reason="approved by ann")
    expected = {"allowed": True, "status": "proceed", "reason": "approved by ann", "event": action["id"]}
    assert json.loads(waiting.result(60)) == expected


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({"agent": "ops", "tool": "x", "tier": "critical"}, "tier"),
        ({"tool": "x"}, "agent"),
        ([{"agent": "ops", "tool": "x"}], "one JSON object"),
        ({"agent": "ops", "tool": "x", "kind": "message"}, "only an action"),
    ],
)
def test_a_bad_ask_is_told_its_fault(gate, body, cause):
    response = httpx.post(f"{gate.url}/v1/ask", json=body, headers=HEADERS, timeout=60)
    assert (response.status_code, cause in response.json()["message"]) == (400, True)


def test_both_routes_need_the_token_and_an_ask_must_be_json(gate):
    with httpx.Client(base_url=gate.url, timeout=60) as client:
        assert (client.post("/v1/ask", json={}).status_code, client.get("/v1/mode").status_code) == (401, 401)
        assert client.post("/v1/ask", content="{}", headers=HEADERS).status_code == 415
    with remote(gate, mode="enforce", gateway={"token": "wrong"}, sdk={"flush_seconds": 0}) as swarm:
        refused = swarm.ask("ops", "deploy")
    assert (refused.allowed, "401" in refused.reason) == (False, True)


def test_a_hold_keeps_the_line_busy_and_ends_when_its_client_hangs_up(gate):
    body = {"agent": "ops", "tool": "hang_up", "observed": True, "ask_id": "chosen"}
    with httpx.stream("POST", f"{gate.url}/v1/ask", json=body, headers=HEADERS, timeout=60) as response:
        gate.answer(action := gate.action("hang_up"), "pending_human")
        beats = (chunk for chunk in response.iter_bytes() if b"\n" in chunk)
        assert next(beats).isspace() and next(beats).isspace()
    assert ("observed" in action, action["ask_id"] == "chosen") == (False, False)
    wait_for(lambda: gate.has_given_up(action))


def test_the_sdk_keeps_its_order_and_gives_up_on_close(gate):
    swarm = remote(gate, "ordered")
    for number in range(500):
        swarm.message("ops", f"step {number} for ann@example.org")
    waiting, action = gate.hold(swarm, "migrate")
    kinds = [event["kind"] for event in gate.bus.read("events") if event["swarm"] == "ordered"]
    assert kinds == ["message"] * 500 + ["action"]
    swarm.close()
    assert not waiting.result(60)
    wait_for(lambda: gate.has_given_up(action))


def test_a_fresh_client_learns_the_mode_and_the_tiers_without_a_worker(gate):
    with remote(gate, seconds=2) as shop, remote(gate, "lab", seconds=2) as lab:
        answers = [gate.ask(shop, "wipe"), gate.ask(shop, "read_all"), gate.ask(lab, "wipe")]
        assert [answer.result(60).allowed for answer in answers] == [False, True, True]


def test_asks_at_the_same_time_share_one_look_at_the_mode(gate, monkeypatch):
    paths, get = [], httpx.AsyncClient.get
    monkeypatch.setattr(httpx.AsyncClient, "get", lambda c, path, **more: paths.append(path) or get(c, path, **more))
    with remote(gate, "crowd", seconds=59) as swarm:
        waiting = [gate.ask(swarm, "crowd", id=number) for number in range(1, 201)]
        wait_for(lambda: len(gate.actions(tool="crowd")) == 200)
        looks = paths.count("/v1/mode")
        for action in gate.actions(tool="crowd"):
            gate.answer(action, "proceed", reason=action["id"])
        assert [answer.result(60).reason for answer in waiting] == [str(number) for number in range(1, 201)]
    assert 0 < looks < 20


@pytest.mark.parametrize("ending", ["terminate", "kill"])
def test_when_the_gateway_goes(bus, ending):
    gate = start(bus)
    wait_for(lambda: httpx.get(f"{gate.url}/v1/mode", headers=HEADERS, timeout=60).json()["mode"])
    with remote(gate, sdk={"flush_seconds": 0}) as swarm:
        waiting, action = gate.hold(swarm, "deploy", tier="T1")
        # A second hold comes to the gateway after the first, which it has passed on by then.
        body = {"agent": "ops", "tool": "later"}
        with httpx.stream("POST", f"{gate.url}/v1/ask", json=body, headers=HEADERS, timeout=60) as response:
            gate.answer(gate.action("later"), "pending_human")
            next(chunk for chunk in response.iter_bytes() if b"\n" in chunk)
        getattr(bus.processes[0], ending)()
        assert not waiting.result(60)
        bus.processes[0].wait(60)
        assert (swarm.ask("ops", "deploy").allowed, swarm.ask("ops", "read_all").allowed) == (False, True)
    assert gate.has_given_up(action) == (ending == "terminate")  # else its lease runs out
