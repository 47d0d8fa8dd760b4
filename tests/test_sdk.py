import asyncio
import json
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from swarmscope import Settings
from swarmscope.sdk import AsyncSwarm, Swarm

EXAMPLES = Path(__file__).parent.parent / "examples"


def written(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.fixture
def no_broker():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        quick = {"gate": {"answer_seconds": 0.2}, "sdk": {"flush_seconds": 0, "buffer_events": 5}}
        yield Settings().changed({"broker": f"127.0.0.1:{unused.getsockname()[1]}"} | quick)


def test_a_file_gets_redacted_snapshots_and_bad_events_are_counted(tmp_path, caplog):
    arguments, circular = {"to": "a@example.org", "when": Path("x")}, []
    circular.append(circular)
    with Swarm("s", file=tmp_path / "e") as swarm:
        swarm.goal("Send it.", run=1)
        key = swarm.action("mailer", "send", arguments, run=1)
        arguments["when"] = "changed"
        swarm.message("", "no agent")
        swarm.action("mailer", "send", circular)
    goal, action = written(tmp_path / "e")
    assert (goal["confirmed"], action["id"], action["arguments"]["when"]) == (True, key, "x")
    assert "example.org" not in action["arguments"]["to"]
    assert (swarm.sent, swarm.dropped, "agent: Field required" in caplog.text) == (2, 2, True)


def test_it_flushes_on_exit_in_parent_and_child(tmp_path):
    program = "import os; from swarmscope.sdk import Swarm; s = Swarm(file='e'); s.message('a', 'before'); "
    program += "s.message('a', 'parent' if (child := os.fork()) else 'child'); child and os.wait()"
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True, timeout=60)
    assert sorted(event["text"] for event in written(tmp_path / "e")) == ["before", "child", "parent"]


def test_without_a_broker_the_buffer_is_bounded(no_broker, caplog):
    with Swarm(settings=no_broker) as swarm:
        for _ in range(8):
            swarm.message("a", "hello")
        assert (swarm.dropped, swarm.flush(0)) == (3, False)
    assert (swarm.dropped, caplog.text.count("the buffer is full")) == (8, 1)


@pytest.mark.parametrize(("mode", "allowed"), [("monitor", [True] * 4), ("enforce", [True, True, False, False])])
def test_when_the_monitor_is_unreachable(no_broker, mode, allowed):
    async def ask():
        async with AsyncSwarm(settings=no_broker.changed({"mode": mode})) as swarm:
            return [await swarm.ask("a", "tool", tier=tier) for tier in ("T0", "T1", "T2", "T3")]

    answers = asyncio.run(ask())
    assert ([bool(answer) for answer in answers], answers[-1].status) == (allowed, "unreachable")


@pytest.mark.extra
@pytest.mark.parametrize("example", sorted(EXAMPLES.glob("*.py")), ids=lambda path: path.stem)
def test_the_framework_examples(example, tmp_path):
    subprocess.run([sys.executable, example], cwd=tmp_path, check=True, timeout=120)
    events = [
        e for e in written(tmp_path / "events.jsonl") if e["kind"] != "end" and e.get("tool") != "transfer_to_writer"
    ]
    assert [(e["kind"].replace("goal", "user"), e["agent"], e.get("text", e.get("arguments"))) for e in events] == [
        ("user", "user", "What should I pack for Oslo?"),
        ("action", "researcher", {"city": "Oslo"}),
        ("result", "researcher", "rain in Oslo"),
        ("message", "writer", "Take an umbrella."),
    ]
    assert len({(event["swarm"], event["run"]) for event in events}) == 1
    lines = example.read_text().splitlines()[1:]
    assert 0 < sum(line.endswith("# added") for line in lines) <= 5
    assert all(line.endswith("# added") for line in lines if "swarm" in line.lower())
