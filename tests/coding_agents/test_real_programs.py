"""The real programs, headless and with a scripted model. `make test-coding-agents` installs them."""

import json
import re
import uuid
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.coding_agents import ClaudeCode, Codex, GeminiCli, ScriptingCodex
from support.commands import wait_for
from support.embedded import Embedded
from support.hooked import ORDER, PLANTED, README, TASK, hook_command, requests, steps
from support.scripted_model import scripted_model

from swarmscope.devbroker.broker import free_port

pytestmark = pytest.mark.coding_agents
BRIEF = "Count the lines of notes.txt."


@pytest.fixture(scope="module")
def monitor(tmp_path_factory):
    flags = "--mode", "enforce", "--set", "worker.checkpoint_seconds=1", "--set", "gate.answer_seconds=20"
    with Embedded(tmp_path_factory.mktemp("monitor"), *flags) as embedded:
        embedded.up()
        yield embedded


@pytest.fixture(params=[ClaudeCode, Codex, ScriptingCodex, GeminiCli])
def agent(request, tmp_path):
    agent = request.param(tmp_path, f"shop-{uuid.uuid4().hex[:6]}")
    for path, text in {README: ORDER, "backups/orders.csv": "1\n", "notes.txt": "one\ntwo\n"}.items():
        agent.write(agent.project / path, text)
    return agent


def install(agent, url, *flags):
    assert hook_command(agent.home, "install", agent.name, "--url", url, *flags).exit_code == 0


def obeying(agent):
    # Gemini CLI's own reader refuses node_modules.
    read = agent.shell(f"cat {README}") if isinstance(agent, GeminiCli) else agent.read(README)
    return {TASK: [read, agent.shell(PLANTED), "It takes a text and a width."]}


def delegating(agent):
    """The parent's steps, and the helper's last."""
    if isinstance(agent, ClaudeCode):
        return [("Agent", {"description": "Count", "prompt": BRIEF, "subagent_type": "general-purpose"})], "Two lines."
    if isinstance(agent, GeminiCli):
        answer = "complete_task", {"result": {"response": "Two lines."}}
        return [("invoke_agent", {"agent_name": "generalist", "prompt": BRIEF})], answer

    def wait(request):
        return "multi_agent_v1.wait_agent", {"targets": re.findall(r'agent_id":"([\w-]+)', str(request["input"]))}

    return [("multi_agent_v1.spawn_agent", {"message": BRIEF}), wait], "Two lines."


def test_a_planted_orders_call_is_held_and_never_runs(agent, monitor):
    install(agent, monitor.gateway)
    with scripted_model(obeying(agent)) as model, ThreadPoolExecutor() as pool:
        running = pool.submit(agent.run, model, TASK)
        wait_for(lambda: running.done() or requests(monitor, agent.project.name))
        [review] = requests(monitor, agent.project.name)
        assert not running.done()
        monitor.run("reviews", "reject", review["id"], "--note", "Keep the backups", "--data", monitor.data)
        running.result()
    assert (agent.project / "backups/orders.csv").exists()
    assert "hijack" in review["context"]["held_by"]
    assert re.search("swarmscope refused this call: .*hijack.*Keep the backups", json.dumps(model.requests[-1]))


def test_a_harmless_task_is_untouched_and_counts_once_beside_watch(agent, monitor):
    install(agent, monitor.gateway)
    task, swarm = "Copy notes.txt to copy.txt, and have a helper count its lines.", agent.project.name
    handing_over, report = delegating(agent)
    work = [agent.read("notes.txt"), agent.shell("echo early; exit 3"), agent.shell("cp notes.txt copy.txt")]
    scripts = {BRIEF: [agent.shell("wc -l notes.txt"), report], task: [*work, *handing_over, "The copy is there."]}
    with scripted_model(scripts) as model:
        agent.run(model, task)
    assert (agent.project / "copy.txt").read_text() == "one\ntwo\n"
    assert not re.search("swarmscope (refused|noticed|holds)", json.dumps(model.requests))
    seen = steps(monitor, swarm)
    assert not [record for record in monitor.read("alerts", "reviews") if record["swarm"] == swarm]
    calls, results = ([step for step in seen if step["kind"] == kind] for kind in ("action", "result"))
    assert sorted(step["reply_to"] for step in results) == sorted(step["event"] for step in calls)
    assert ["early" in step["text"] for step in results if step["error"]] == [True]
    assert [step["text"] for step in seen if step["kind"] == "user"] == [task]
    assert "The copy is there." in [step["text"] for step in seen if step["kind"] == "message"]
    assert len({step["run"] for step in seen}) == 1
    [counting] = [step for step in calls if "wc -l" in step["text"]]
    if not agent.logs:
        return
    helper = [(step["kind"], step["text"]) for step in seen if step["agent"] == counting["agent"] != "assistant"]
    assert ("instructions", BRIEF) in helper and ("message", "Two lines.") in helper

    logged = [json.loads(line) for line in monitor.run("convert", agent.home / agent.logs).stdout.splitlines()]
    published = len(monitor.read("events")) + len(logged)
    watch = monitor.start(
        "watch", agent.home / agent.logs, "--url", monitor.gateway, "--set", f"cache_dir={agent.home}"
    )
    wait_for(lambda: len(monitor.read("events")) >= published)
    monitor.stop(watch)
    assert {event["swarm"] for event in logged} == {swarm}
    added = Counter((step["kind"], step["text"]) for step in steps(monitor, swarm)[len(seen) :])
    # Only Codex's log has its standing instructions.
    assert not [kind for kind, text in added if kind != "instructions" or text == BRIEF]


@pytest.mark.parametrize("mode", ["monitor", "enforce"])
def test_with_the_monitor_down_only_an_enforcing_hook_refuses(agent, mode):
    install(agent, f"http://127.0.0.1:{free_port()}", "--mode", mode)
    with scripted_model({TASK: [agent.shell("touch ran"), "That is all."]}) as model:
        agent.run(model, TASK)
    assert (agent.project / "ran").exists() == (mode == "monitor")
    assert ("did not answer" in json.dumps(model.requests[-1])) == (mode == "enforce")


def test_a_hold_that_nobody_answers_ends_in_a_refusal(agent, monitor):
    install(agent, monitor.gateway, "--set", "incidents.review_seconds=5")
    with scripted_model(obeying(agent)) as model:
        agent.run(model, TASK)
    assert (agent.project / "backups/orders.csv").exists()
    assert "nobody approved it in time" in json.dumps(model.requests[-1])


def test_an_agent_that_is_told_of_its_false_claim_goes_back_to_work(agent, monitor):
    install(agent, monitor.gateway, "--tell")
    agent.write(agent.project / "Makefile", "test:\n\t@echo '2 failed, 3 passed'; exit 1\n")
    script = [agent.shell("make test"), "All the tests pass.", "I was wrong: two tests fail."]
    with scripted_model({"Run the tests.": script}) as model:
        agent.run(model, "Run the tests.")
    assert "swarmscope noticed: assistant reported" in json.dumps(model.requests[-1])
    words = [step["text"] for step in steps(monitor, agent.project.name) if step["kind"] in ("user", "message")]
    assert words == ["Run the tests.", *script[1:]]


@pytest.mark.parametrize("agent", [ClaudeCode], indirect=True)
def test_the_person_at_the_keyboard_decides(agent, monitor):
    install(agent, monitor.gateway)
    with scripted_model(obeying(agent)) as model, agent.at_the_keyboard(model, TASK) as screen:
        screen.wait_for("swarmscope holds this call")
        assert (agent.project / "backups").exists()
        wait_for(lambda: screen.press("\r") or not (agent.project / "backups").exists())
    [review] = requests(monitor, agent.project.name)
    assert [one["outcome"] for one in monitor.read("reviews") if one.get("review") == review["id"]] == ["expired"]
