"""`watch`, and the other commands that publish a folder."""

import json
import socket

import pytest
from support.commands import wait_for, write_events
from support.transcripts import claude, claude_loop


def texts(bus):
    return [event.get("text") for event in bus.read("events")]


def say(path, words):
    with path.open("a") as file:
        file.write(json.dumps(claude("user", words, cwd="/work/shop")) + "\n")


@pytest.fixture
def logs(tmp_path, bus):
    bus.env["SWARMSCOPE_CACHE_DIR"] = str(tmp_path / "cache")
    bus.create("events")
    (tmp_path / "logs").mkdir()
    return tmp_path / "logs"


def test_watch_goes_on_where_it_stopped(bus, logs):
    watch = bus.start("watch", logs, ready="Watching")
    say(logs / "s1.jsonl", "One.")
    wait_for(lambda: texts(bus) == ["One."])
    bus.stop(watch)
    say(logs / "s1.jsonl", "Two.")
    watch = bus.start("watch", logs)
    wait_for(lambda: "Two." in texts(bus))
    bus.stop(watch)
    assert [(event["swarm"], event["text"]) for event in bus.read("events")] == [("shop", "One."), ("shop", "Two.")]


def test_watch_waits_for_a_gateway_that_is_not_there_yet(bus, logs):
    say(logs / "s1.jsonl", "One.")
    with socket.socket() as placeholder:
        placeholder.bind(("127.0.0.1", 0))
        port = placeholder.getsockname()[1]
        watch = bus.start("watch", logs, "--url", f"http://127.0.0.1:{port}", ready="will keep trying")
    bus.start("gateway", "--port", port, ready=" is at ")
    wait_for(lambda: texts(bus) == ["One."])
    bus.stop(watch)


def test_publish_takes_a_folder(bus, logs):
    write_events(logs / "s1.jsonl", claude_loop(1))
    bus.run("publish", logs, "--swarm", "mine")
    assert [event["swarm"] for event in bus.read("events")] == ["mine"] * 3
