import pytest
from support.commands import wait_for
from support.hooked import Hooked, answer_of, requests, why_refused

from swarmscope.devbroker.broker import free_port


def test_a_call_is_held_and_a_false_claim_is_told(bus, tmp_path):
    tiers = 'gate.tiers=[{tool = "run_shell_command", tier = "T3"}]'
    bus.worker("--profile", "fast", "--mode", "enforce", "--set", tiers)
    gateway = bus.serve("gateway", "--set", "gate.answer_seconds=60")
    told = Hooked("codex", tmp_path, gateway, "--tell")
    told.prompt("Run the tests.")
    held = Hooked("gemini-cli", tmp_path, gateway)
    waiting = held.start_call("make deploy")
    [review] = wait_for(lambda: requests(bus, held.swarm))
    bus.run("reviews", "reject", review["id"])
    assert "rejected by" in why_refused(answer_of(waiting))
    assert told.shell("pytest", "=== 2 failed, 3 passed in 0.2s ===") == ({}, {})
    assert "All the tests pass" in told.stop("All the tests pass.")["reason"]


@pytest.mark.slow
def test_a_gateway_that_never_reached_kafka_goes_by_the_hooks_own_mode(bus, tmp_path):
    quick = "--set", "gateway.send_seconds=0.2", "--set", "gate.answer_seconds=0.2", "--set", f"cache_dir={tmp_path}"
    gateway = bus.serve("gateway", "--broker", f"127.0.0.1:{free_port()}", *quick)
    assert Hooked("codex", tmp_path, gateway).shell("ls", "a") == ({}, {})
    before, after = Hooked("codex", tmp_path, gateway, "--mode", "enforce").shell("ls", "a")
    assert "did not answer" in why_refused(before) and after == {}
