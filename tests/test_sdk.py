import asyncio
import json
import logging
import re
import socket
import subprocess
import sys
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import pytest

from swarmscope import Settings
from swarmscope.sdk import AsyncSwarm, Swarm

SUPPORT = Path(__file__).parent / "support"
EXAMPLES = Path(__file__).parent.parent / "examples"


def written(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.fixture
def no_broker(tmp_path):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        quick = {"cache_dir": tmp_path}
        quick |= {"gate": {"answer_seconds": 0.2}, "sdk": {"flush_seconds": 0, "buffer_events": 5}}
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
    assert "a@" not in action["arguments"]["to"]
    assert (swarm.sent, swarm.dropped, "agent: Field required" in caplog.text) == (2, 2, True)


@pytest.mark.parametrize("kind", [Swarm, AsyncSwarm])
def test_events_name_their_release_and_an_outcome_does_not(kind, tmp_path):
    swarm = kind(file=tmp_path / "e", release="v2")
    swarm.guard("a", tier=0, run=1)(lambda: "done")()
    swarm.message("a", "hello", release="canary")
    swarm.outcome(1, False, text="reopened")
    swarm.outcome(1, "perhaps")
    asyncio.run(swarm.close()) if kind is AsyncSwarm else swarm.close()
    *events, outcome = written(tmp_path / "e")
    assert [event["release"] for event in events] == ["v2", "v2", "canary"]
    assert (outcome["kind"], outcome["run"], outcome["success"], "release" in outcome) == ("outcome", "1", False, False)
    assert swarm.dropped == 1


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


@pytest.mark.parametrize("way", ["kafka", "gateway"])
@pytest.mark.parametrize(
    ("own", "allowed"),
    [({"mode": "monitor"}, [True] * 4), ({}, [True] * 3 + [False]), ({"mode": "enforce"}, [True] + [False] * 3)],
)
def test_when_the_monitor_is_unreachable(no_broker, way, own, allowed):
    async def ask():
        url = f"http://{no_broker.broker}" if way == "gateway" else None
        async with AsyncSwarm(url=url, settings=no_broker.changed(own)) as swarm:
            return [await swarm.ask("a", "tool", tier=tier) for tier in ("T0", "T1", "T2", "T3")]

    answers = asyncio.run(ask())
    assert ([bool(answer) for answer in answers], answers[-1].status) == (allowed, "unreachable")


def test_a_gateway_that_hangs_costs_a_burst_of_asks_one_round_of_connections(tmp_path):
    async def ask(url):
        changes = {
            "cache_dir": tmp_path,
            "mode": "enforce",
            "gate": {"answer_seconds": 0.1},
            "sdk": {"flush_seconds": 0},
        }
        async with AsyncSwarm(url=url, settings=Settings().changed(changes)) as swarm:
            return await asyncio.gather(*(swarm.ask("a", "tool") for _ in range(100)))

    with socket.create_server(("127.0.0.1", 0), backlog=200) as mute:
        answers = asyncio.run(ask(f"http://127.0.0.1:{mute.getsockname()[1]}"))
        mute.setblocking(False)
        connections = 0
        with suppress(BlockingIOError):
            while not mute.accept()[0].close():
                connections += 1
    assert ({(answer.allowed, answer.status) for answer in answers}, connections < 50) == (
        {(False, "unreachable")},
        True,
    )


def test_a_file_has_no_monitor_whose_mode_could_be_unknown_and_only_its_owner_reads_it(tmp_path):
    with Swarm(file=tmp_path / "e", settings=Settings()) as swarm:
        assert swarm.ask("a", "tool", tier="T3")
    assert (tmp_path / "e").stat().st_mode & 0o077 == 0


def test_an_outage_is_told_in_a_few_lines_and_the_programs_own_kafka_still_logs(no_broker, caplog):
    caplog.set_level(logging.WARNING, "aiokafka")  # a command that ran in this process has silenced it
    with Swarm(settings=no_broker) as swarm:
        for _ in range(4):
            swarm.ask("a", "tool", tier="T3")
    assert [record.name for record in caplog.records if record.name != "swarmscope.sdk"] == []
    assert 0 < len(caplog.records) <= 5
    logging.getLogger("aiokafka").error("the program's own")
    assert "the program's own" in caplog.text


@pytest.mark.parametrize("tier", ["critical", "T4", 4, -1, True, ["T3"]])
def test_a_tier_that_cannot_be_read_raises_in_ask_only(tier, tmp_path):
    with Swarm(file=tmp_path / "e") as swarm:
        swarm.action("a", "tool", tier=tier)
        with pytest.raises(ValueError, match="must be T0, T1, T2 or T3"):
            swarm.ask("a", "tool", tier=tier)
    assert (swarm.sent, swarm.dropped) == (0, 1)


def test_every_spelling_of_a_tier_is_read_as_the_worker_reads_it(no_broker):
    with Swarm(settings=no_broker.changed({"mode": "enforce", "sdk": {"buffer_events": 99}})) as swarm:
        assert not any(swarm.ask("a", "tool", tier=tier) for tier in ("t3", 3, " T3 ", "3", 3.0))
        assert [swarm.ask("a", "tool", tier=tier).status for tier in (0, "t0")] == ["proceed"] * 2


def test_an_ask_carries_a_tier_only_if_its_caller_gave_one(tmp_path):
    settings = Settings().changed({"gate": {"tiers": [{"target": "*@example.org", "tier": "T1"}]}})
    with Swarm(file=tmp_path / "e", settings=settings) as swarm:
        swarm.ask("a", "mail", observed=True)
        swarm.ask("a", "mail", target="ann@example.org")
        swarm.ask("a", "mail", tier=3)
    events = written(tmp_path / "e")
    assert [(e.get("tier"), e.get("client_tier")) for e in events] == [(None, None), (None, "T1"), ("T3", None)]
    assert (len({e["ask_id"] for e in events}), any("observed" in e for e in events)) == (3, False)


@pytest.mark.parametrize(("mode", "allowed"), [("monitor", True), ("enforce", False)])
def test_an_action_that_the_gate_cannot_be_shown(no_broker, mode, allowed):
    circular = []
    circular.append(circular)
    with Swarm(settings=no_broker.changed({"mode": mode})) as swarm:
        answers = [swarm.ask("", "tool", tier="T1"), swarm.ask("a", "tool", circular, tier="T1")]
        for _ in range(5):
            swarm.message("a", "fills the buffer")
        answers.append(swarm.ask("a", "tool", tier="T1"))
    answers.append(swarm.ask("a", "tool", tier="T1"))
    assert {(answer.allowed, answer.status) for answer in answers} == {(allowed, "dropped")}
    causes = ["agent: Field required", "JSON", "buffer is full", "closed"]
    assert all(cause in answer.reason for cause, answer in zip(causes, answers, strict=True))


def test_an_exception_as_a_result_is_an_error_and_usage_may_be_an_object(tmp_path):
    @dataclass
    class Used:
        prompt_tokens: int

    with Swarm(file=tmp_path / "e") as swarm:
        swarm.result("a", "find", KeyError("order"), reply_to=swarm.action("a", "find", id="call", usage=Used(7)))
    action, result = written(tmp_path / "e")
    assert (result["text"], result["error"], result["reply_to"]) == ("KeyError: 'order'", "KeyError", "call")
    assert action["usage"] == {"input_tokens": 7}


@pytest.mark.parametrize("method", ["fork", "forkserver", pytest.param("spawn", marks=pytest.mark.slow)])
def test_the_events_of_multiprocessing_children_arrive(method, tmp_path):
    subprocess.run([sys.executable, SUPPORT / "children.py", method, "file=e"], cwd=tmp_path, check=True, timeout=180)
    counts = Counter(event["agent"] for event in written(tmp_path / "e"))
    assert counts == {"parent": 1, "process": 300, "pool": 1200, "executor": 600}


FORKED_WHILE_REDACTING = """
import os, signal, sys, threading, time
from swarmscope.ingest.reader import EventReader
from swarmscope.sdk import Swarm

lock, inside, read = threading.Lock(), threading.Event(), EventReader.read

def read_slowly(*arguments):  # RE2 holds a lock of its own like this, for a moment
    with lock:
        inside.set()
        time.sleep(0.3)
        return read(*arguments)

EventReader.read = read_slowly
swarm = Swarm(file="e")
threading.Thread(target=getattr(swarm, sys.argv[1]), args=("parent", "hello")).start()
inside.wait()
if os.fork():
    os.wait()
else:
    signal.alarm(20)
    swarm.message("child", "hello")
"""


@pytest.mark.parametrize("method", ["message", "ask"])
def test_a_child_that_is_forked_while_an_event_is_redacted_can_publish(method, tmp_path):
    subprocess.run([sys.executable, "-c", FORKED_WHILE_REDACTING, method], cwd=tmp_path, check=True, timeout=120)
    assert sorted(event["agent"] for event in written(tmp_path / "e")) == ["child", "parent"]


def test_the_manuals_examples(tmp_path):
    examples = re.findall(r"```python\n(.*?)```", (EXAMPLES.parent / "docs" / "connecting.md").read_text(), re.DOTALL)
    printed = subprocess.check_output([sys.executable, "-c", "\n".join(examples)], cwd=tmp_path, text=True, timeout=60)
    events = written(tmp_path / "events.jsonl")
    assert " ".join(e["kind"] for e in events) == "goal message action result user end outcome action result action"
    assert (printed, events[-3]["target"]) == ("refunded 1182\n", "shop")


def test_loading_it_loads_no_numpy():
    program = "import sys, swarmscope.sdk, swarmscope.sdk.gateway_client; sys.exit('numpy' in sys.modules)"
    subprocess.run([sys.executable, "-c", program], check=True, timeout=60)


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
