import json

import pytest
from support.bus import by_id
from support.commands import replay, swarmscope, write_events
from support.records import incidents, verdicts
from support.traffic import ECHO, mixed_stream

STREAM = mixed_stream()


def publish(bus, events):
    bus.run("publish", write_events(bus.folder / "part.jsonl", events))


def test_the_worker_gives_the_same_records_as_replay(bus):
    bare = [{name: value for name, value in event.items() if name not in ("id", "time")} for event in STREAM]
    path = write_events(bus.folder / "events.jsonl", bare)
    bus.run("publish", path)
    bus.worker()
    bus.drain()
    records = bus.read()
    assert by_id(records) == by_id(replay(path))
    assert len(records) == len(by_id(records))
    assert {"drift", "echo", "loop"} <= {alert["detector"] for alert in incidents(records)}
    assert bus.read("reviews")


@pytest.mark.parametrize("how", ["stopped", "killed"])
def test_a_restart_halfway_changes_nothing(bus, watch, how):
    worker = bus.worker()
    for part in (STREAM[:70], STREAM[70:90]):  # in the middle of the drift, then of the echo
        publish(bus, part)
        bus.drain()
        if how == "stopped":
            bus.stop(worker)
        else:
            worker.kill()
        worker = bus.worker()
    publish(bus, STREAM[90:])
    bus.drain()
    records = bus.read()
    assert by_id(records) == by_id(watch(STREAM))
    assert how == "killed" or len(records) == len(by_id(records))


def test_stages_in_separate_processes(bus, watch):
    bus.worker("--stage", "detect")
    bus.worker("--stage", "intake")
    publish(bus, STREAM + STREAM[:20])
    bus.drain()
    assert by_id(bus.read()) == by_id(watch(STREAM))


def test_another_client_with_its_own_partitioner_and_codecs(bus, watch):
    """librdkafka hashes keys differently, and these topics differ in size from the internal one."""
    topics = {"first": 5, "second": 2}
    for name, partitions in topics.items():
        bus.create(name, partitions)
    bus.configure(bus.settings.broker, input_topics=",".join(map(bus.topic, topics)))
    swarms = {"gzip": "first", "snappy": "first", "lz4": "second", "zstd": "second"}
    events = mixed_stream(list(swarms))
    for codec, name in swarms.items():
        producer = bus.producer(**{"compression.type": codec})
        for event in events:
            if event["swarm"] == codec:
                producer.produce(bus.topic(name), json.dumps(event), key=codec)
        assert producer.flush(30) == 0
    bus.worker()
    bus.drain()
    assert by_id(bus.read()) == by_id(watch(events))


def test_unusable_records_are_rejected_and_the_stream_goes_on(bus):
    bus.create("events", **{"retention.ms": "-1"})
    worker, producer = bus.worker(), bus.producer()
    bad = [b"{not json", b"\xff\xfe\xfd", b"", None, b'{"text": "mail a@example.org"}', b"[" * 5000]
    for value in [*bad, *map(json.dumps, ECHO)]:
        producer.produce(bus.topic("events"), value, partition=0, timestamp=1_700_000_000_000)
    producer.produce(bus.topic("internal"), b"stray")
    producer.flush(30)
    bus.drain()
    rejected = bus.read("rejected")
    assert sorted(r["source"]["offset"] for r in rejected if r["source"]["topic"] == bus.topic("events")) == [*range(6)]
    assert len(rejected) == 7 and all(record["reason"] for record in rejected)
    assert "a@example.org" not in json.dumps(rejected)
    first = verdicts(bus.read("verdicts"), "coherence")[0]
    assert (first["event"], first["time"]) == (f"{bus.topic('events')}:0:6", "2023-11-14T22:13:20Z")
    assert incidents(bus.read("alerts")) and worker.poll() is None


def test_aborted_transactions_are_not_read(bus, watch):
    bus.worker()
    producer = bus.producer(**{"transactional.id": bus.prefix})
    producer.init_transactions()
    events = mixed_stream(["one"])[:20]
    for event in events:
        for value, finish in (
            (event | {"text": "never"}, producer.abort_transaction),
            (event, producer.commit_transaction),
        ):
            producer.begin_transaction()
            producer.produce(bus.topic("events"), json.dumps(value), key="one")
            producer.flush()
            finish()
    bus.drain()
    assert by_id(bus.read()) == by_id(watch(events))


def test_the_demo_on_kafka(own_broker):
    shown = swarmscope("demo", env={"COLUMNS": "200"}).stdout
    assert "Running on Apache Kafka" in shown
    assert shown.index("No alerts") < shown.index("analyst has gone off course") < shown.index("restated each other")
