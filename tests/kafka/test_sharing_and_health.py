import re
import subprocess

import httpx
import pytest
from support.bus import Bus
from support.commands import wait_for, write_events
from support.plugins import write_plugin
from support.records import incidents, verdicts
from support.traffic import ECHO, HIKING, interleave, say

from swarmscope.devbroker.broker import free_port


def get(port, path):
    return httpx.get(f"http://127.0.0.1:{port}/{path}", trust_env=False)


def records_read_by_intake(port):
    found = re.search(r'swarmscope_inputs_total\{stage="intake"\} (\d+)', get(port, "metrics").text)
    return int(found[1]) if found else 0


@pytest.mark.slow
def test_two_intake_workers_share_one_swarm_keyed_by_run(bus):
    bus.configure(bus.settings.broker, key="run")
    ports = [free_port(), free_port()]
    bus.worker("--stage", "detect")
    for port in ports:
        bus.worker("--stage", "intake", "--metrics-port", port)
    wait_for(lambda: all(get(port, "readyz").is_success for port in ports))
    runs = [
        [event | {"run": f"run-{run}", "id": f"{run}-{turn}"} for turn, event in enumerate(story)]
        for run, story in enumerate([say("guide scout", HIKING[:6])] * 11 + [ECHO[:6]])
    ]
    events = interleave(*runs)
    bus.run("publish", write_events(bus.folder / "runs.jsonl", events))
    bus.drain()
    shares = [records_read_by_intake(port) for port in ports]
    assert min(shares) > 0 and sum(shares) == len(events)
    read = verdicts(bus.read("verdicts"), "coherence", scope="swarm")
    for run in runs:
        assert [v["event"] for v in read if v["run"] == run[0]["run"]] == [event["id"] for event in run]
    assert [(alert["detector"], alert["run"]) for alert in incidents(bus.read("alerts"))] == [("echo", "run-11")]


@pytest.mark.slow
def test_a_worker_without_progress_fails_its_health_check_and_then_exits(bus):
    port, limits = free_port(), ("--set", "metrics.unhealthy_seconds=6", "--set", "worker.stall_seconds=20")
    bus.env["PYTHONPATH"] = str(bus.folder)
    source = 'def hang(event):\n    while event.text == "Hang.": __import__("time").sleep(1)\n    return []\n'
    write_plugin(bus.folder, "stuck", f'{source}DETECTOR = Detector(name="stuck", observe=print, passages=hang)')
    worker = bus.worker("--profile", "fast", "--set", 'plugins=["stuck"]', "--metrics-port", port, *limits)
    wait_for(lambda: get(port, "healthz").is_success)
    bus.run("publish", write_events(bus.folder / "events.jsonl", say("guide", ["Hang."])))
    wait_for(lambda: get(port, "healthz").status_code == 503)
    assert get(port, "readyz").status_code == 503
    assert worker.wait(240) == 1
    assert "intake made no progress" in worker.log.read_text()


@pytest.mark.slow
def test_an_outage_is_no_stall_and_a_worker_can_be_stopped_during_it(own_broker, tmp_path):
    broker, port = own_broker(), free_port()
    with Bus(broker.address, "away", tmp_path) as bus:
        limits = "--set", "metrics.unhealthy_seconds=20", "--set", "worker.stall_seconds=25"
        worker = bus.worker("--profile", "fast", "--metrics-port", port, *limits)
        broker.stop()
        wait_for(lambda: get(port, "readyz").status_code == 503)
        with pytest.raises(subprocess.TimeoutExpired):
            worker.wait(35)
        assert get(port, "healthz").is_success
        worker.terminate()
        assert worker.wait(240) == 1
        assert "stopped while Kafka was away" in worker.log.read_text()
