"""`swarmscope up --embedded`, through its commands."""

import json
import random
import resource
import signal
import stat
import time

import httpx
import pytest
from support.bus import by_id
from support.commands import swarmscope, wait_for, write_events
from support.embedded import Embedded
from support.gate import in_background
from support.records import firings, of_type
from support.traffic import action, say
from support.troubles import troubles_again_and_again

from swarmscope import Monitor, Settings
from swarmscope.sdk import Swarm

NO_JAVA = {"PATH": "", "JAVA_HOME": ""}
# Nothing may come of the wall clock, which the undisturbed run does not have, however slow the machine.
TIMELESS = "--set", "incidents.review_seconds=86400", "--set", "stall.enabled=false"


def undisturbed(events, **changes):
    timeless = {"profile": "fast", "incidents": {"review_seconds": 86400}, "stall": {"enabled": False}}
    monitor = Monitor(Settings().changed(timeless | changes))
    return by_id(record for event in events for record in monitor.observe(event))


def test_it_gives_a_monitors_records_across_a_kill_and_every_command_reaches_it(tmp_path):
    events = troubles_again_and_again(["one", "two"], 1)
    with Embedded(tmp_path, *TIMELESS) as embedded:
        first, data = embedded.up(), ("--data", embedded.data)
        embedded.post(events[:90])
        first.kill()
        first.wait()
        embedded.run("publish", *data, write_events(tmp_path / "while-down.jsonl", events[90:130]))
        second = embedded.up()
        embedded.post(events[130:])
        embedded.drain()
        records = embedded.read()
        assert by_id(records) == undisturbed(events)
        incidents = {alert["incident"] for alert in firings(records)}
        wait_for(lambda: embedded.api("incidents")["total"] == len(incidents) > 0)
        assert json.loads(embedded.run("history", *data, "--swarm", "one").stdout)["checkpoints"]

        assert "never seen" not in embedded.run("mode", *data, "one", "enforce").stderr
        with Swarm(
            "one", url=embedded.gateway, settings=Settings().changed({"gate": {"answer_seconds": 120}})
        ) as swarm:
            assert swarm.ask("clerk", "read_ledger", tier="T1")
            asking = in_background(swarm.ask, "clerk", "drop_table", tier="T3")
            [review] = wait_for(lambda: [r for r in embedded.read("reviews") if "drop_table" in r.get("summary", "")])
            assert review["id"] in embedded.run("reviews", *data).stdout and not asking.done()
            embedded.run("reviews", *data, "approve", review["id"], "--by", "ann")
            assert asking.result(120).allowed and "ann" in asking.result().reason

        modes = {stat.S_IMODE(path.stat().st_mode) for path in embedded.data.glob("embedded.sqlite*")}
        assert modes == {0o600} and stat.S_IMODE(embedded.data.stat().st_mode) == 0o700
        second.send_signal(signal.SIGINT)
        assert second.wait(120) == 0 and "ERROR" not in second.log.read_text()


def test_plain_up_without_java_runs_embedded_in_its_default_folder_where_commands_find_it(tmp_path):
    with Embedded(tmp_path) as embedded:
        embedded.env = NO_JAVA | {"XDG_DATA_HOME": str(tmp_path)}
        embedded.data = tmp_path / "swarmscope"
        said = embedded.start("up", *embedded.flags, ready="swarmscope is up").log.read_text()
        assert "Running without Kafka" in said and "needs Java 17" in said and str(embedded.data) in said
        embedded.run("publish", write_events(tmp_path / "e.jsonl", say("guide", ["Hello."], swarm="found")))
        wait_for(lambda: [swarm["swarm"] for swarm in embedded.api("overview")["swarms"]] == ["found"])


@pytest.mark.parametrize(("flags", "env"), [(["--embedded"], {}), ([], NO_JAVA)])
def test_a_folder_that_began_with_kafka_keeps_it(tmp_path, flags, env):
    (tmp_path / "kafka" / "topics").mkdir(parents=True)
    done = swarmscope("up", "--data", tmp_path, *flags, env=env, check=False)
    assert done.returncode == 1 and "began with Kafka" in done.stderr and ("needs Java 17" in done.stderr) == bool(env)
    assert not list(tmp_path.glob("embedded*"))


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux's limits on a running process")
@pytest.mark.slow
def test_what_cannot_be_written_is_refused_and_all_goes_on_once_it_can_be(tmp_path):
    events, (_, most) = troubles_again_and_again(["one"], 1), resource.getrlimit(resource.RLIMIT_FSIZE)
    with Embedded(tmp_path, *TIMELESS) as embedded:
        up = embedded.up()
        embedded.post(events[:60])
        resource.prlimit(up.pid, resource.RLIMIT_FSIZE, (20_000, most))  # room for its log alone
        refusal = embedded.http.post(f"{embedded.gateway}/v1/events", json=events[60:])
        assert refusal.status_code == 503 and "embedded.sqlite" in refusal.text
        resource.prlimit(up.pid, resource.RLIMIT_FSIZE, (most, most))
        embedded.post(events[60:])
        embedded.drain()
        assert by_id(embedded.read()) == undisturbed(events)
        embedded.stop(up)
        assert "Traceback" not in up.log.read_text()


@pytest.mark.slow
def test_twenty_kills_under_load_lose_no_acknowledged_event_and_no_pending_review(tmp_path):
    chance, events = random.Random(1), troubles_again_and_again([f"swarm-{n}" for n in range(6)], 3)
    for number, place in enumerate(range(len(events) - 1, 0, -25)):
        held = action("drop_table", {"table": f"t{number}"}, tier="T3", id=f"held-{number}", run=f"r{number}")
        events.insert(place, held | {"swarm": "held", "time": 1.7e9})
    sent, share = 0, len(events) // 21

    def load(end):
        """What a kill cuts off is sent again, as a client would. What was acknowledged never is."""
        nonlocal sent
        while sent < end:
            embedded.post(some := events[sent : sent + 5])
            sent += len(some)

    with Embedded(tmp_path, *TIMELESS, "--mode", "enforce", "--set", "worker.checkpoint_seconds=0.2") as embedded:
        for kill in range(1, 21):
            process = embedded.up()
            loading = in_background(load, share * (kill + 1))
            wait_for(lambda due=share * kill, loading=loading: sent >= due or loading.done())
            time.sleep(chance.uniform(0, 0.5))
            process.kill()
            process.wait()
            assert isinstance(loading.exception(120), httpx.TransportError | None)
        embedded.up()
        load(len(events))
        embedded.drain()
        records, expected = embedded.read(), undisturbed(events, mode="enforce")
        found = by_id(records)
        for record in found.values():  # what was stored but not yet acknowledged came twice, and is counted so
            record.get("counts", {}).pop("repeated_events", None)
        assert not [key for key in found | expected if found.get(key) != expected.get(key)]
        ended = {outcome["review"] for outcome in of_type(records, "review_outcome")}
        pending = {
            request["id"]: request for request in of_type(records, "review_request") if request["id"] not in ended
        }
        wait_for(lambda: embedded.api("reviews")["total"] == len(pending))
        held = [key for key, request in pending.items() if request["swarm"] == "held"]
        assert len(held) == sum(event["swarm"] == "held" for event in events)
        for key in held:
            decision = {"action": "approve", "review": key}
            embedded.http.post(f"{embedded.pages}/api/decisions", json=decision).raise_for_status()
        embedded.drain()
        outcomes = of_type(embedded.read("reviews"), "review_outcome")
        assert {outcome["review"] for outcome in outcomes if outcome["outcome"] == "approved"} == set(held)
    print(f"{len(events)} events, {len(expected)} records, {len(records) - len(expected)} repeats, {len(held)} held")
