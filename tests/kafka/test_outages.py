"""Workers wait for Kafka, and go on."""

import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from aiokafka.errors import KafkaError
from confluent_kafka.admin import AdminClient
from support import cluster
from support.bus import Bus, by_id
from support.commands import wait_for
from support.records import firings
from support.troubles import troubles_again_and_again

from swarmscope import Monitor, Settings
from swarmscope.bus.connection import BrokerError
from swarmscope.devbroker.broker import free_port

# Nothing may come of the wall clock, which the undisturbed run does not have, however slow the machine.
A_DAY = 86_400
TIMELESS = {
    "profile": "fast",
    "incidents": {"review_seconds": A_DAY},
    "limits": {"idle_seconds": A_DAY},
    "stall": {"enabled": False},
}


class Load:
    """Publishes a few events a second, or as many as `let` asks for at once."""

    def __init__(self, bus, events):
        self._bus, self._events, self._lock = bus, list(events), threading.Lock()
        self._producer, self._faults = bus.producer(**{"message.timeout.ms": 0}), []

    def let(self, count):
        with self._lock:
            some, self._events = self._events[:count], self._events[count:]
            for event in some:
                self._producer.produce(
                    self._bus.topic("events"), json.dumps(event), event["swarm"], callback=self._note
                )

    def trickle(self, done):
        while not done.wait(0.5):
            self.let(1)

    def flush(self):
        assert self._producer.flush(600) == 0 and not self._faults

    def _note(self, fault, _):
        self._faults += filter(None, [fault])


def drain(bus, workers):
    def is_drained():
        assert [worker.poll() for worker in workers] == [None] * len(workers)
        try:
            bus.drain(30)
        except (TimeoutError, KafkaError, BrokerError):
            return False
        return True

    wait_for(is_drained, 900)


def copies_in_sync(bus):
    topics = AdminClient(bus.client).list_topics(timeout=120).topics.values()
    return {len(partition.isrs) for topic in topics for partition in topic.partitions.values()}


@pytest.mark.slow
def test_three_brokers_and_three_workers_lose_nothing_to_kills_and_a_long_outage(own_broker, tmp_path):
    events = troubles_again_and_again([f"swarm-{number}" for number in range(6)], 2)
    share, done, port = len(events) // 6, threading.Event(), free_port()
    monitor = Monitor(Settings().changed(TIMELESS))
    expected = by_id(record for event in events for record in monitor.observe(event))
    with (
        cluster.three_brokers(tmp_path) as brokers,
        Bus(",".join(broker.address for broker in brokers), "outage", tmp_path) as bus,
        ThreadPoolExecutor(1) as thread,
    ):
        bus.configure(bus.settings.broker, replication=3, connect_seconds=120)
        bus.env |= {f"SWARMSCOPE_{name.upper()}": json.dumps(value).strip('"') for name, value in TIMELESS.items()}
        bus.env |= {"SWARMSCOPE_WORKER__SESSION_SECONDS": "15", "SWARMSCOPE_WORKER__BATCH": "8"}
        workers = [bus.worker("--metrics-port", port), bus.worker(), bus.worker()]
        wait_for(lambda: copies_in_sync(bus) == {3})
        load = Load(bus, events)
        trickling = thread.submit(load.trickle, done)
        try:
            load.let(share)
            load.flush()
            brokers[0].kill()
            load.let(share)
            workers.pop().kill()
            load.flush()
            drain(bus, workers)

            load.let(share)
            load.flush()
            cluster.stop(brokers)
            load.let(share)
            time.sleep(120)
            assert [worker.poll() for worker in workers] == [None, None]
            checks = [httpx.get(f"http://127.0.0.1:{port}/{path}", timeout=60) for path in ("healthz", "readyz")]
            assert [check.status_code for check in checks] == [200, 503]
            cluster.start(brokers)
        finally:
            done.set()
        trickling.result()
        load.let(len(events))
        load.flush()
        drain(bus, workers)
        wait_for(lambda: copies_in_sync(bus) == {3}, 600)
        records = bus.read()
        assert firings(records) and by_id(records) == expected and not bus.read("rejected")
        for worker in workers:
            assert "so the worker waits for it" in worker.log.read_text()
            bus.stop(worker)
    print(f"{len(events)} events, {len(expected)} records, {len(records) - len(expected)} repeats")
