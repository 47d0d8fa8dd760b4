"""The SDK's side of the gate. The worker's side is played by hand; test_gate_promises.py has the real one."""

import asyncio

import pytest
from confluent_kafka.admin import AdminClient, NewPartitions
from support.commands import wait_for
from support.gate import ScriptedGate, in_background

from swarmscope.sdk import AsyncSwarm

DROPS = {"tiers": [{"tool": "drop_*", "tier": "T3"}, {"tool": "read_*", "tier": "T0"}]}


@pytest.fixture
def gate(bus):
    return ScriptedGate(bus)


def test_only_its_own_verdict_releases_an_action(gate):
    gate.policy()
    with gate.client() as swarm:
        waiting, action = gate.hold(swarm, "deploy", id="1")
        for junk in (None, b'"gate"', b'{"detector": "gate"}', b'\xff"gate"'):
            gate.write("verdicts", junk, headers=[(b"\xff not UTF-8", b"")])
        gate.answer(action, "proceed", swarm="other")
        gate.answer(action, "proceed", ask_id="an earlier ask")
        gate.answer(action, "proceed", ask_id=None, enforced=False)
        gate.answer(action, "blocked", review="deploy", reason="its own")
        assert (waiting.result(60).allowed, waiting.result().reason) == (False, "its own")


@pytest.mark.parametrize("source", ["switch", "table", "flag"])
def test_a_fresh_client_learns_the_mode_and_the_tiers_without_a_worker(gate, source):
    settings = {"switch": {}, "table": {"gate": {"enforce": {"shop": ["gate"]}}}, "flag": {"mode": "enforce"}}[source]
    gate.policy(**settings | {"gate": settings.get("gate", {}) | DROPS})
    if source == "switch":
        gate.switch("shop", "enforce")
    with gate.client(seconds=2, gate={"tiers": [{"tool": "drop_*", "tier": "T1"}]}) as swarm:
        drop, read = gate.ask(swarm, "drop_table"), gate.ask(swarm, "read_table")
        assert (drop.result(60).allowed, drop.result().status, read.result(60).allowed) == (False, "unreachable", True)
    assert gate.has_given_up(gate.action("drop_table"))


def test_a_resting_client_obeys_a_switch_at_once(gate):
    gate.policy()
    with gate.client("help@example.org", seconds=2) as swarm:
        assert swarm.ask("ops", "deploy", tier="T3")
        gate.switch("help@example.org", "enforce")
        assert not swarm.ask("ops", "deploy", tier="T3")
        gate.switch("help@example.org", "monitor")
        assert swarm.ask("ops", "deploy", tier="T3")


@pytest.mark.parametrize("statuses", [["pending_human"], ["held", "proceed"]], ids=["monitored", "released"])
def test_a_verdict_from_before_a_switch_is_asked_for_again(gate, statuses):
    gate.policy()
    gate.switch("shop", "enforce")
    with gate.client() as swarm:
        waiting = gate.ask(swarm, "deploy", tier="T3")
        if "held" in statuses:
            gate.answer(gate.action("deploy"), "pending_human")
        gate.answer(gate.action("deploy"), statuses[-1], mode="monitor", enforced=False)
        [again] = wait_for(lambda: gate.actions()[1:] or waiting.done())
        gate.answer(again, "blocked")
        assert not waiting.result(60)


def test_a_held_action_renews_its_lease_until_close_gives_it_up(gate, monkeypatch):
    monkeypatch.setattr("swarmscope.sdk.kafka_gate._RENEW_SECONDS", 0.1)
    swarm = gate.client()
    waiting, action = gate.hold(swarm, "deploy", run="job")
    wait_for(lambda: len(gate.events("waiting", ask_id=action["ask_id"], run="job", wait_seconds=60)) > 1)
    swarm.close()
    assert (waiting.result(60).allowed, gate.has_given_up(action), swarm.sent) == (False, True, 1)


def test_an_approval_does_not_cover_arguments_that_changed_during_the_hold(gate):
    order, ran = {"amount": 5}, []
    with gate.client() as swarm:
        waiting = in_background(swarm.guard("ops", tool="pay")(lambda order: ran.append(order)), order)
        gate.answer(action := gate.action("pay"), "pending_human")
        order["amount"] = 5000
        gate.answer(action, "proceed")
        assert ("its arguments changed" in waiting.result(60), ran) == (True, [])


def test_close_ends_an_ask_that_has_no_answer_yet(gate):
    swarm = gate.client(seconds=600, mode="enforce")
    waiting = gate.ask(swarm, "deploy")
    gate.action("deploy")
    swarm.close()
    assert not waiting.result(30)


def test_a_cancelled_ask_gives_up(gate):
    async def cancel():
        async with gate.client(kind=AsyncSwarm) as swarm:
            asking = asyncio.create_task(swarm.ask("ops", "deploy"))
            action = await asyncio.to_thread(gate.action, "deploy")
            asking.cancel()
            await asyncio.to_thread(wait_for, lambda: gate.has_given_up(action))

    asyncio.run(cancel())


def test_a_hold_ends_at_its_deadline_when_the_worker_is_gone(gate, monkeypatch):
    monkeypatch.setattr("swarmscope.sdk.kafka_gate._EXPIRY_SECONDS", 0)
    with gate.client() as swarm:
        waiting = gate.ask(swarm, "deploy", tier="T1")
        gate.answer(action := gate.action("deploy"), "pending_human", wait_seconds=0.2)
        assert (waiting.result(60).allowed, waiting.result().reason) == (False, "nobody approved it in time")
    assert gate.has_given_up(action)


def test_many_asks_share_one_reader_which_follows_new_partitions(gate, monkeypatch):
    from swarmscope.sdk import listener

    readers, new_reader = [], listener.new_reader
    monkeypatch.setattr(listener, "new_reader", lambda s, **more: readers.append(s) or new_reader(s, **more))
    swarms = [gate.client(f"swarm {number}") for number in range(20)]
    waiting = [gate.ask(swarm, "deploy", id="same") for swarm in swarms]
    wait_for(lambda: len(gate.actions()) == len(swarms))
    admin, topic = AdminClient(gate.bus.client), gate.bus.topic("verdicts")
    admin.create_partitions([NewPartitions(topic, 2)])[topic].result()
    wait_for(lambda: len(gate.producer.list_topics(topic).topics[topic].partitions) == 2)
    for action in gate.actions():
        gate.answer(action, "proceed", partition=1, reason=action["swarm"])
    assert [answer.result(60).reason for answer in waiting] == [swarm.name for swarm in swarms]
    assert [settings.kafka.prefix for settings in readers].count(gate.bus.prefix) == 1
