"""A process that starts while the monitor is away goes by what an earlier one learned."""

import pytest
from support.gate import ScriptedGate

from swarmscope.bus.connection import BrokerError
from swarmscope.sdk import listener


def refuse(*_, **__):
    raise BrokerError("Kafka is away")


@pytest.mark.parametrize("way", ["kafka", "gateway"])
def test_the_mode_and_the_tiers_outlast_a_process(bus, way, monkeypatch):
    gate = ScriptedGate(bus)
    gate.policy(gate={"enforce": {"shop": ["gate"]}, "tiers": [{"tool": "read", "tier": "T0"}]})
    url = bus.serve("gateway", "--set", f"cache_dir={bus.folder}/own") if way == "gateway" else None
    for name in ("shop", "lab"):
        with gate.client(name, url=url) as swarm:
            for tool in (f"{name} first", f"{name} second"):  # a gateway that has just started may not know yet
                waiting = gate.ask(swarm, tool)
                gate.answer(gate.action(tool), "proceed")
                assert waiting.result(60)
    monkeypatch.setattr(listener, "new_reader", refuse)
    for process in bus.processes:
        bus.stop(process)

    def allowed(name, tool, tier=None):
        # Other settings give it a connection of its own, which knows only what is on disk.
        with gate.client(name, seconds=1, url=url, sdk={"flush_seconds": 0}) as swarm:
            return swarm.ask("ops", tool, tier=tier).allowed

    assert (allowed("shop", "pay", "T1"), allowed("shop", "read")) == (False, True)
    assert (allowed("lab", "wipe", "T3"), allowed("new", "wipe", "T3")) == (True, False)
    for path in bus.folder.glob("modes/*/*"):
        path.write_bytes(b"\0 damaged")
    assert not allowed("lab", "wipe", "T3")
