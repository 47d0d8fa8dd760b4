"""Baselines across runs, on a real broker."""

import json
import stat
import time

from support.bus import by_id
from support.commands import replay, wait_for, write_events
from support.records import firings, verdicts
from support.releases import outcomes, runs
from support.timelines import having

FAST = "--profile", "fast"
WEEK = 7 * 86400


def stamped(events):
    return [{"id": f"e{n}"} | event for n, event in enumerate(events)]


def test_a_killed_worker_agrees_with_replay_on_health_and_risk(bus):
    early, later = runs((25, 0.05, "v1"), (20, 0.7, "v2")), runs((45, 0, "v2"), (3, 0.7, "v2"))
    graded = having(outcomes(range(1, 46), lambda n: n <= 25), time=early[-1]["time"] + WEEK)
    events = stamped(early + graded + [e | {"time": e["time"] + 2 * WEEK} for e in later if int(e["run"][4:]) > 45])
    cut = next(n for n, event in enumerate(events) if event["run"] == "run-28") + 2  # as the evidence builds up
    for part in (events[:cut], events[cut:]):
        worker = bus.worker(*FAST)
        bus.run("publish", write_events(bus.folder / "part.jsonl", part))
        bus.drain()
        worker.kill()
    records = bus.read()
    assert by_id(records) == by_id(replay(write_events(bus.folder / "all.jsonl", events), *FAST))
    assert [alert["release"] for alert in firings(by_id(records).values()) if alert["detector"] == "health"] == ["v2"]
    assert verdicts(records, "risk")[-1]["outcomes"] == 45


def test_record_writes_all_partitions_in_order_redacted_and_private(bus):
    bus.create("events")
    secret, producer = "ghp_" + "a1B2c3D4e5F6" * 3, bus.producer()
    start = round(time.time() - 60) * 1000
    for n in range(30):
        event = {"agent": "a", "run": str(n), "text": f"The token is {secret}"}
        producer.produce(bus.topic("events"), json.dumps(event), partition=n % 3, timestamp=start + n)
    producer.produce(bus.topic("events"), b"not an event", partition=0)
    assert producer.flush(30) == 0
    path = bus.folder / "recorded.jsonl"
    assert "Recorded 30 events" in bus.run("record", path).stderr
    written = path.read_text()
    assert [json.loads(line)["run"] for line in written.splitlines()] == [str(n) for n in range(30)]
    assert secret not in written and stat.S_IMODE(path.stat().st_mode) == 0o600
    assert bus.run("record", path, check=False).returncode == 1 and path.read_text() == written

    followed = bus.folder / "followed.jsonl"
    follower = bus.start("record", followed, "--follow", "--swarm", "late")
    wait_for(followed.exists)
    producer.produce(bus.topic("events"), json.dumps({"swarm": "late", "agent": "a", "text": "Hello."}))
    assert producer.flush(30) == 0
    wait_for(followed.read_text)
    bus.stop(follower)
    assert json.loads(followed.read_text())["text"] == "Hello."
