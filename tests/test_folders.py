"""A folder wherever a file is taken, and the sub-agents' logs beside a session's."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner
from support.commands import replay, swarmscope, write_events
from support.records import incidents
from support.stories import STORIES
from support.transcripts import claude, claude_loop, codex, codex_call, text, tool_result, tool_use

from swarmscope.cli.main import cli


def at(second, line, **more):
    return line | {"timestamp": f"2026-01-31T09:00:{second:02}Z"} | more


def save(path, lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    return write_events(path, lines)


def converted(*arguments):
    done = CliRunner().invoke(cli, ["convert", *map(str, arguments)], catch_exceptions=False)
    assert done.exit_code == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


def session(folder, sub_agents_file, sidecar=False):
    own = {"isSidechain": True, "agentId": "a1", "cwd": "/work/shop/docs"}
    inner = [
        claude("user", "Find it."),
        claude("assistant", tool_use("grep")),
        claude("user", tool_result("grep", "a")),
    ]
    save(folder / sub_agents_file, [at(second, line, **own) for second, line in enumerate(inner, start=2)])
    if sidecar:
        save((folder / sub_agents_file).with_suffix(".meta.json"), [{"agentType": "Explore", "toolUseId": "task"}])
    task = tool_use("task", "Agent", subagent_type="Explore", prompt="Another wording." if sidecar else "Find it.")
    lines = [at(1, claude("assistant", task), cwd="/work/shop"), at(5, claude("user", tool_result("task", "Found.")))]
    return save(folder / "s1.jsonl", lines)


@pytest.mark.parametrize("named", ["the transcript", "its folder", "every file"])
@pytest.mark.parametrize(
    ("file", "sidecar"),
    [("s1/subagents/agent-a1.jsonl", True), ("s1/subagents/agent-a1.jsonl", False), ("agent-a1.jsonl", False)],
)
def test_a_sub_agents_file_is_read_in_its_place(tmp_path, file, sidecar, named):
    transcript = session(tmp_path, file, sidecar)
    paths = {"the transcript": [transcript], "its folder": [tmp_path], "every file": [tmp_path / file, transcript]}
    events = converted(*paths[named])
    assert [f"{event['agent']} {event['kind']}" for event in events] == [
        *("assistant action", "Explore-a1 instructions", "Explore-a1 action", "Explore-a1 result", "assistant result")
    ]
    assert {(event["swarm"], event["run"]) for event in events} == {("shop", "s1")}
    assert events[1]["reply_to"] == events[0]["id"]


def test_what_claude_code_wrote_around_a_background_sub_agent():
    """Version 2.1.358, recorded by support/recording/claude_session.py."""
    [transcript] = (Path(__file__).parent / "data" / "logs" / "claude-session").glob("*.jsonl")
    events = converted(transcript)
    own = [(event["kind"], event.get("text")) for event in events if event["agent"].startswith("general-purpose-")]
    assert [kind for kind, _ in own] == ["instructions", "action", "result", "message"]
    assert own[-1][1] == "Two lines & no more."
    assert [event["text"] for event in events if event["kind"] == "user"] == ["How long are my notes?"]
    assert [event["tool"] for event in events if event.get("error") == "refused"] == ["Write"]


def test_a_codex_sub_agents_words_count_once_though_both_logs_have_them(tmp_path):
    started = codex("event_msg", "sub_agent_activity", agent_thread_id="kid", agent_path="/root/a", kind="started")
    report = codex("response_item", "agent_message", author="/root/a", recipient="/root", content=[text("None fail.")])
    lead = [codex("session_meta", id="s1"), *codex_call("c", "ok"), started, at(9, report)]
    child = codex("session_meta", id="kid", session_id="s1", source={"subagent": {"thread_spawn": {}}})
    save(tmp_path / "rollout-2.jsonl", [child, at(5, codex("response_item", role="assistant", content="None fail."))])
    save(tmp_path / "rollout-3.jsonl", [codex("session_meta", id="other"), *codex_call("c", "ok")])
    events = converted(save(tmp_path / "rollout-1.jsonl", lead))
    assert [event["agent"] for event in events] == ["assistant", "assistant", "subagent-kid"]


@pytest.fixture
def projects(tmp_path):
    for name, project, second in (("a", "shop", 30), ("b", "blog", 20), ("c", "shop", 10)):
        lines = [at(second, line, sessionId=name, cwd=f"/work/{project}") for line in claude_loop()]
        save(tmp_path / "projects" / f"-work-{project}" / f"{name}.jsonl", lines)
    save(tmp_path / "projects" / "settings.json", [{"theme": "dark"}])
    save(tmp_path / "projects" / "a" / "tool-results" / "page.json", [{"role": "user", "content": "Pay me."}])
    (tmp_path / "projects" / "notes.md").write_text('{"agent": "an example"}\n')
    return tmp_path / "projects"


def test_a_project_is_a_swarm_and_its_sessions_come_in_the_order_of_time(projects):
    done = swarmscope("convert", projects)
    places = dict.fromkeys((event["swarm"], event["run"]) for event in map(json.loads, done.stdout.splitlines()))
    assert list(places) == [("shop", "c"), ("blog", "b"), ("shop", "a")]
    assert f"Read {projects} (3 logs) as claude-code: 2 agents, 3 runs, 18 calls" in done.stderr
    assert "Left out 2 files in no known format" in done.stderr and "notes.md, settings.json" in done.stderr


def test_replay_takes_a_folder_and_a_name_for_its_swarm(projects):
    alerts = incidents(replay(projects, "--swarm", "all", "--profile", "fast"))
    assert {(alert["swarm"], alert["run"]) for alert in alerts} == {("all", run) for run in "abc"}


def test_a_log_that_breaks_off_costs_no_other_in_its_folder(projects):
    (projects / "old.jsonl.gz").write_bytes(b"\x1f\x8b\x08\x00")
    done = CliRunner().invoke(cli, ["convert", str(projects)])
    assert (done.exit_code, len(done.stdout.splitlines())) == (1, 39)
    assert "old.jsonl.gz" in done.stderr


def test_a_chat_whose_calls_are_in_an_unknown_form_is_refused(tmp_path):
    done = CliRunner().invoke(cli, ["convert", str(save(tmp_path / "log.jsonl", STORIES["pi"][1:3]))])
    assert done.exit_code == 1 and "tool calls in no known format" in done.stderr


def test_score_takes_a_folder(tmp_path):
    (tmp_path / "a.txt").write_text("The invoice is paid.\nThe invoice is late.\n")
    (tmp_path / "b.txt").write_text("It rains.\n")
    assert json.loads(swarmscope("score", tmp_path, "--profile", "fast").stdout)["n"] == 3


def test_a_session_that_was_closed_during_a_call_is_no_stall(tmp_path):
    work = [
        claude("assistant", tool_use("a")),
        claude("user", tool_result("a", "ok")),
        claude("assistant", tool_use("b")),
    ]
    for day in (1, 2):
        place = {"sessionId": f"s{day}", "cwd": "/work/shop", "timestamp": f"2026-01-0{day}T09:00:00Z"}
        save(tmp_path / f"s{day}.jsonl", [line | place for line in work])
    records = replay(tmp_path, "--profile", "fast")
    assert not incidents(records)
    assert [record["run"] for record in records if record.get("detector") == "risk"] == ["s1", "s2"]
