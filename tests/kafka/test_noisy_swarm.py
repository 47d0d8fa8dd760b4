"""One swarm's work does not hold up another's. These check the order of the verdicts, and time nothing."""

import asyncio
import json
import os
import signal
import subprocess
import threading

import pytest
from support.bus import by_id
from support.commands import wait_for
from support.records import verdicts
from support.traffic import action, mixed_stream

from swarmscope import Monitor
from swarmscope.demo import dialogue
from swarmscope.signals.preparation import Preparer
from swarmscope.streams.worker import STAGES, run_worker

ASK = action("pay", {"euros": 5}, swarm="quiet", id="ask", time=1.7e9)


def produce(bus, events):
    producer = bus.producer()
    for event in events:
        producer.produce(bus.topic("events"), json.dumps(event))
    assert producer.flush(60) == 0


def children(process):
    listed = subprocess.run(["pgrep", "-P", str(process.pid), "-f", "spawn_main"], capture_output=True, check=False)
    return [int(pid) for pid in listed.stdout.split()]


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, check=False).stdout
    return state[:1] not in (b"", b"Z")


def test_an_ask_passes_a_backlog_in_its_partition_and_a_kill_then_changes_nothing(bus):
    bus.configure(bus.settings.broker, partitions=1)
    for name in ("events", "verdicts"):
        bus.create(name, 1)
    noise = mixed_stream(["noisy"], showings=20)
    events = [*noise, ASK, *mixed_stream(["quiet"])[:3]]
    produce(bus, events)
    flags = "--profile", "fast", "--set", "worker.batch=4", "--set", "worker.checkpoint_seconds=0.2"
    worker = bus.start("worker", *flags)
    wait_for(lambda: verdicts(bus.read("verdicts"), "gate", event="ask"))
    wait_for(lambda: any(b'"quiet"' in message.key() for message in bus.messages("state")))
    converter, engine = children(worker)
    worker.kill()
    wait_for(lambda: not is_running(converter) and not is_running(engine))
    order = list(dict.fromkeys(verdict["event"] for verdict in bus.read("verdicts")))
    assert order.index("ask") < len(noise) / 4

    worker = bus.worker("--profile", "fast")
    bus.drain()
    settings = bus.settings.changed({"profile": "fast"})
    monitor = Monitor(settings)
    assert by_id(bus.read()) == by_id(record for event in events for record in monitor.observe(event))


@pytest.mark.parametrize("child", [0, 2], ids=["intake", "an engine"])
def test_a_worker_ends_with_any_of_its_processes(bus, child):
    worker = bus.worker("--profile", "fast")
    os.kill(children(worker)[child], signal.SIGKILL)
    assert worker.wait(60) == 1 and "ended early" in worker.log.read_text()


@pytest.mark.slow
def test_an_ask_passes_a_brief_that_is_being_embedded_but_not_its_own_swarms(bus, monkeypatch):
    prepare, released = Preparer.prepare, threading.Event()

    def prepare_a_brief_slowly(preparer, events):
        if any(event.protected for event in events):
            released.wait(200)
        return prepare(preparer, events)

    def answered():
        return [verdict["swarm"] for verdict in verdicts(bus.read("verdicts"), "gate")]

    async def work():
        stop = asyncio.Event()
        workers = [asyncio.create_task(run_worker(bus.settings, stop, [stage])) for stage in STAGES]
        try:
            assert await asyncio.to_thread(wait_for, answered) == ["quiet"]
            released.set()
            await asyncio.to_thread(wait_for, lambda: answered() == ["quiet", "briefed"])
        finally:
            released.set()
            stop.set()
            await asyncio.gather(*workers)

    monkeypatch.setattr(Preparer, "prepare", prepare_a_brief_slowly)
    for name in ("events", "verdicts"):
        bus.create(name, 1)
    produce(bus, [dialogue.OUT_OF_DEPTH[0] | {"swarm": "briefed"}, ASK | {"swarm": "briefed"}, ASK])
    asyncio.run(work())
