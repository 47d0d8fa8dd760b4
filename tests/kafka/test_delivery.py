"""What could lose records or stop a worker for good, on a real broker."""

import asyncio
import json
import time
from contextlib import nullcontext

import httpx
import pytest
from aiokafka import AIOKafkaProducer
from aiokafka.errors import RequestTimedOutError, TopicAuthorizationFailedError
from confluent_kafka import Consumer, TopicPartition
from confluent_kafka.admin import AdminClient, NewPartitions
from support.bus import by_id
from support.commands import wait_for, write_events
from support.records import incidents, verdicts
from support.traffic import ECHO, call

from swarmscope.devbroker.broker import free_port
from swarmscope.schemas.errors import SwarmscopeError
from swarmscope.signals.preparation import Preparer
from swarmscope.streams import engine_process, wire
from swarmscope.streams.log_reader import LogReader
from swarmscope.streams.stage import Stage
from swarmscope.streams.worker import STAGES, run_worker


def stamped(events, swarm):
    return [event | {"swarm": swarm, "id": f"{swarm}-{n}", "time": 1.7e9 + n} for n, event in enumerate(events)]


def produce(bus, topic, values, **options):
    producer = bus.producer(**{"linger.ms": 200})
    for value in values:
        producer.produce(bus.topic(topic), json.dumps(value) if isinstance(value, dict) else value, **options)
    assert producer.flush(30) == 0


@pytest.mark.parametrize(
    "error", [RequestTimedOutError, pytest.param(TopicAuthorizationFailedError, marks=pytest.mark.slow)]
)
def test_a_send_that_fails_while_partitions_are_revoked_loses_nothing(bus, watch, monkeypatch, error):
    """An outage is waited out, and a refusal ends the worker."""
    events, send, give_up = stamped(ECHO, "one"), AIOKafkaProducer.send_batch, Stage._give_up_partitions
    bus.run("publish", write_events(bus.folder / "events.jsonl", events))
    rival = Consumer(bus.client | {"group.id": bus.topic("detect"), "partition.assignment.strategy": "roundrobin"})
    sending, revoking, closing = [], [], []

    async def fail_amid_a_rebalance(producer, batch, topic, **options):
        if topic != bus.topic("alerts") or sending:
            return await send(producer, batch, topic, **options)
        sending.append(True)
        rival.subscribe([bus.topic("internal")])
        while not revoking:
            await asyncio.to_thread(rival.poll, 0.1)
        closing.append(asyncio.create_task(asyncio.to_thread(rival.close)))
        raise error

    async def note_the_revocation(stage):
        revoking.extend(sending if stage.name == "detect" else [])
        await give_up(stage)

    monkeypatch.setattr(AIOKafkaProducer, "send_batch", fail_amid_a_rebalance)
    monkeypatch.setattr(Stage, "_give_up_partitions", note_the_revocation)
    bus.create("alerts")
    with pytest.raises(error) if error is TopicAuthorizationFailedError else nullcontext():
        asyncio.run(asyncio.wait_for(work_until(lambda: bus.read("alerts"), bus.settings), 180))
    assert closing

    bus.worker()
    later = stamped(ECHO + ECHO[:1], "one")[-1:]
    produce(bus, "events", later, key="one")
    bus.drain()
    assert by_id(bus.read("alerts")) == by_id(r for r in watch(events + later) if r["type"] == "alert") != {}


@pytest.mark.slow
def test_odd_headers_and_junk_in_every_topic_stop_no_reader(bus):
    worker = bus.worker("--mode", "enforce")
    dashboard, odd = bus.dashboard(), {"headers": [(b"\xff\xfename", b"value")]}
    source = wire.Source("nowhere:0", 0, 0, 0)
    produce(bus, "internal", [wire.encode(wire.Decided(source, b"{}")), b"stray"], **odd)
    for topic in ("verdicts", "alerts", "reviews", "metrics", "decisions", "status", "state"):
        junk = [b"\xff", None, b"[1]", b"[" * 5000, {"type": "review_request"}, {"type": "review_outcome", "id": []}]
        produce(bus, topic, junk, key="junk", **odd)
    events = stamped([*ECHO, *call("drop_table", {}, tier="T3")], "one")
    producer = bus.producer(**{"linger.ms": 500, "compression.type": "lz4"})
    for number, event in enumerate(events):  # one batch, with the odd header amid it
        producer.produce(bus.topic("events"), json.dumps(event), "one", **odd if number == 3 else {})
    assert producer.flush(30) == 0
    bus.drain()

    written = [json.loads(message.value()) for message in bus.messages("verdicts") if message.key() == b"one"]
    assert [verdict["event"] for verdict in verdicts(written, "coherence", scope="swarm")] == [e["id"] for e in events]
    assert (
        sorted(r["source"]["topic"].split(".")[1] for r in bus.read("rejected")) == ["decisions"] * 6 + ["internal"] * 2
    )
    wait_for(lambda: httpx.get(f"{dashboard}/api/incidents").json()["total"])
    assert "drop_table" in bus.run("reviews").stdout
    bus.stop(worker)
    bus.worker("--stage", "detect")
    bus.run("mode", "one", "monitor")
    assert "checkpoints" in json.loads(bus.run("history", "--swarm", "one").stdout)


@pytest.mark.slow
def test_deleted_input_is_reported_and_added_partitions_are_read(bus):
    admin, port, topic = AdminClient(bus.client), free_port(), bus.topic("events")
    worker = bus.worker()
    produce(bus, "events", stamped(ECHO[:2], "read"), partition=0)
    bus.drain()
    bus.stop(worker)
    produce(bus, "events", stamped(ECHO[:5], "lost"), partition=0)
    [deleting] = admin.delete_records([TopicPartition(topic, 0, 7)]).values()
    deleting.result()

    worker = bus.worker("--metrics-port", port)
    [rejected] = wait_for(lambda: bus.read("rejected"))
    assert rejected["source"] == {"topic": topic, "partition": 0, "offset": 2}
    assert "deleted offsets 2 to 6" in rejected["reason"] and rejected["reason"] in worker.log.read_text()
    assert 'swarmscope_lost_records_total{stage="intake"} 5.0' in httpx.get(f"http://127.0.0.1:{port}/metrics").text

    admin.create_partitions([NewPartitions(topic, 4)])[topic].result()
    wait_for(lambda: len(admin.list_topics(topic, 30).topics[topic].partitions) == 4)
    produce(bus, "events", stamped(ECHO, "late"), partition=3)
    bus.drain()
    assert [alert["swarm"] for alert in incidents(bus.read("alerts"))] == ["late"]
    assert len(bus.read("rejected")) == 1 and worker.poll() is None


async def work_until(done, settings):
    stop = asyncio.Event()
    # A worker for each stage has no second process, which patches would not reach.
    workers = [asyncio.create_task(run_worker(settings, stop, [stage])) for stage in STAGES]
    while not (any(worker.done() for worker in workers) or await asyncio.to_thread(done)):
        await asyncio.wait(workers, timeout=0.5)
    stop.set()
    await asyncio.wait(workers)  # or one's failure would cut off the other's leaving its group
    await asyncio.gather(*workers)


@pytest.mark.slow
def test_a_record_of_many_events_and_a_long_restore_are_no_stall(bus, monkeypatch):
    """Each of the two takes half as long again as the watchdog allows."""
    settings = bus.settings.changed({"kafka": {"partitions": 1}, "worker": {"stall_seconds": 14, "batch": 4}})
    prepare, read = Preparer.prepare, LogReader.read

    def prepare_slowly(preparer, events):
        time.sleep(0.35 * len(events))
        return prepare(preparer, events)

    async def restore_slowly(reader, partition, start, end):
        async for batch in read(reader, partition, start, end):
            yield batch
            await asyncio.sleep(21 * len(batch) / (end - start) if partition.topic == bus.topic("state") else 0)

    def judged():
        return len(verdicts(bus.read("verdicts"), "coherence", scope="swarm"))

    for name in ("events", "verdicts"):
        bus.create(name, 1)
    monkeypatch.setattr(Preparer, "prepare", prepare_slowly)
    produce(bus, "events", [json.dumps([{"agent": f"a{n}", "text": f"Step {n} is done."} for n in range(60)])])
    asyncio.run(work_until(lambda: judged() == 60, settings))

    monkeypatch.setattr(LogReader, "read", restore_slowly)
    produce(bus, "events", [{"agent": "a0", "text": "All is done."}])
    asyncio.run(work_until(lambda: judged() == 61, settings))


@pytest.mark.slow
def test_a_record_too_large_is_reported_and_a_grown_internal_topic_stops_detect(bus, monkeypatch):
    monkeypatch.setattr(
        engine_process, "_LARGEST_RECORD", 1200
    )  # more than a verdict, and less than an alert's evidence
    bus.run("publish", write_events(bus.folder / "events.jsonl", stamped(ECHO, "one")))
    admin, topic, grown = AdminClient(bus.client), bus.topic("internal"), []

    def grow_once_reported():
        if not grown and bus.read("rejected"):
            grown.append(admin.create_partitions([NewPartitions(topic, 4)])[topic].result())

    with pytest.raises(SwarmscopeError, match=f"partitions were added to {topic}"):
        asyncio.run(asyncio.wait_for(work_until(grow_once_reported, bus.settings), 180))
    assert any("its alert record" in one["reason"] and one["swarm"] == "one" for one in bus.read("rejected"))
    assert len(verdicts(bus.read("verdicts"), "coherence", scope="swarm")) == len(ECHO)
