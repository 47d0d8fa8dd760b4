"""Each dialect, on small files of our own in its shape."""

import copy
import gzip
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.stories import ASK, CHAT, OBSERVATIONS, STORIES, USAGE
from support.transcripts import (
    chat_call,
    claude,
    claude_loop,
    codex,
    codex_call,
    codex_says,
    text,
    tool_result,
    tool_use,
)

from swarmscope import Settings
from swarmscope.ingest.dialects.registry import NAMES
from swarmscope.ingest.files import read_file
from swarmscope.ingest.reader import EventReader, Origin
from swarmscope.ingest.unpacking import Tally
from swarmscope.schemas.errors import SettingsError
from swarmscope.schemas.events import MAX_EVENT_BYTES, Event
from swarmscope.schemas.times import EPOCH

SETTINGS = Settings()


def as_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


@pytest.fixture
def tally():
    return Tally()


@pytest.fixture
def read(tmp_path, tally):
    def read(data, **input):
        data = as_lines(data) if isinstance(data, list) else json.dumps(data) if isinstance(data, dict) else data
        (tmp_path / "log").write_bytes(data.encode() if isinstance(data, str) else data)
        return list(read_file(tmp_path / "log", SETTINGS.changed({"input": input}) if input else SETTINGS, tally=tally))

    return read


def story(events):
    return [(event.kind, event.agent, event.content()) for event in events]


def assert_is_the_story(events):
    events = list({event.id: event for event in reversed(events)}.values())[::-1]  # as the engine drops repeated ids
    assert story(events) == [
        ("user", "user", "Weather?"),
        ("action", "assistant", 'weather {"city": "Oslo"}'),
        ("result", "assistant", "no signal"),
        ("message", "assistant", "I cannot tell."),
    ]
    _, action, result, answer = events
    assert (action.observed, result.reply_to, result.tool, bool(result.error)) == (True, action.id, "weather", True)
    assert [event for event in events if event.usage] == [answer]
    assert (answer.usage.input_tokens, answer.usage.output_tokens) == (30, 5)


@pytest.mark.parametrize(
    "save",
    [
        as_lines,
        lambda records: json.dumps(records, indent=2),
        lambda records: "\n".join(json.dumps(record, indent=1, sort_keys=True) for record in records),
        lambda records: ("\n" + as_lines(records)).replace("\n", "\r\n\r\n").encode("utf-16"),
        lambda records: gzip.compress(as_lines(records).encode("utf-8-sig")),
        lambda records: json.dumps({"page": 1, "data": records}).replace("[", "[\n", 1),
    ],
    ids=["lines", "array", "indented", "windows", "gzip", "wrapped"],
)
@pytest.mark.parametrize("dialect", STORIES)
def test_every_dialect_tells_the_same_story_however_it_is_saved(read, tally, dialect, save):
    assert_is_the_story(read(save(STORIES[dialect])))
    assert set(tally.dialects) - {"openai-chat"} == {dialect} - {"openai-chat"}


@pytest.mark.parametrize("dialect", STORIES)
def test_a_dialect_can_be_named(read, tally, dialect):
    assert_is_the_story(read(STORIES[dialect], format=dialect))
    assert set(tally.dialects) == {dialect}


def test_a_named_dialect_overrules_the_guess(read):
    entry = {"role": "user", "agent": "main", "message_type": "observation", "content": "hi"}
    assert story(read([entry])) == [("user", "user", "hi")]
    assert story(read([entry], format="events")) == [("message", "main", "hi")]
    assert read([ASK], format="atif")[0].reason == "not atif; it looks like openai-chat"
    with pytest.raises(SettingsError, match="claude-code"):
        read([ASK], format="yaml")


def test_a_live_chat_message_may_still_wait_for_the_gate():
    [action] = EventReader(SETTINGS).read(json.dumps(chat_call("c1")), Origin({}, "x", EPOCH))
    assert action.observed is None


def test_claude_code_tells_a_persons_words_from_the_programs(read, tally):
    events = read(
        [
            claude("user", "Caveat: these came from local commands.", isMeta=True),
            claude(
                "user",
                "<command-message>fix</command-message>\n<command-name>/fix</command-name>\n<command-args>7</command-args>",
            ),
            claude("user", "<local-command-stdout>done</local-command-stdout>"),
            claude(
                "user", text("<system-reminder>Stop!</system-reminder>"), text("Use <b>tabs</b>."), {"type": "image"}
            ),
            claude("user", text("[Request interrupted by user for tool use]")),
            claude("user", "The story so far.", isCompactSummary=True),
            {"type": "attachment", "attachment": {"type": "queued_command", "prompt": "Test it too."}},
            {"type": "yet-unheard-of"},
            claude("assistant", text("API Error: 529"), isApiErrorMessage=True, answer={"model": "<synthetic>"}),
        ]
    )
    assert [(event.kind, event.text, event.error) for event in events] == [
        ("user", "/fix 7", None),
        ("user", "Use <b>tabs</b>.", None),
        ("user", None, "interrupted"),
        ("user", "Test it too.", None),
        ("message", "API Error: 529", True),
    ]
    assert tally.skipped == {
        "notes that the program wrote into the conversation": 6,
        "`image` parts": 1,
        "`yet-unheard-of` lines": 1,
    }


def test_claude_code_counts_the_usage_of_a_split_answer_once(read):
    blocks = [{"type": "thinking", "thinking": "Hm."}, text("Looking."), tool_use("a"), tool_use("b")]
    usages = [{"input_tokens": 3, "cache_read_input_tokens": 97, "output_tokens": n} for n in (2, 2, 2, 40)]
    events = read([claude("assistant", b, answer={"id": "m", "usage": u}) for b, u in zip(blocks, usages, strict=True)])
    spent = [event.usage for event in events if event.usage]
    assert (sum(u.input_tokens or 0 for u in spent), sum(u.output_tokens for u in spent)) == (100, 40)


def report_of_progress(line):
    progress = {"type": "agent_progress", "agentId": "a1", "message": line}
    return {"type": "progress", "sessionId": "s1", "parentToolUseID": "task", "data": progress}


@pytest.mark.parametrize(
    "within",
    [
        lambda line: line | {"isSidechain": True},
        lambda line: line | {"isSidechain": True, "agentId": "a1"},
        lambda line: line | {"parent_tool_use_id": "task"},
        report_of_progress,
    ],
    ids=["chained", "by id", "streamed", "progress"],
)
def test_claude_codes_sub_agent_is_an_agent_and_its_prompt_is_no_persons_turn(read, within):
    inner = [
        claude("user", "Stop, and find it.", uuid="1", parentUuid=None),
        claude("assistant", tool_use("grep", "Grep"), uuid="2", parentUuid="1"),
        claude("user", tool_result("grep", "found"), uuid="3", parentUuid="2"),
    ]
    start = claude("assistant", tool_use("task", "Task", subagent_type="Explore", prompt="Stop, and find it."))
    task, prompt, call, result, report = read([start, *map(within, inner), claude("user", tool_result("task", "ok"))])
    assert prompt.agent == call.agent == result.agent and call.agent.startswith("Explore-")
    assert (prompt.kind, result.reply_to) == ("instructions", call.id)
    assert (report.agent, report.reply_to, call.run) == ("assistant", task.id, "s1")


def test_a_line_with_a_huge_image_and_a_last_line_cut_short_cost_nothing_else(read, tally):
    image = {"type": "image", "source": {"type": "base64", "data": "A" * MAX_EVENT_BYTES}}
    lines = [claude("assistant", tool_use("shot")), claude("user", tool_result("shot", [image]))]
    call, result, rejected = read(as_lines(lines) + as_lines(claude_loop(1))[:30])
    assert (result.reply_to, result.text, tally.skipped) == (call.id, None, {"`image` parts": 1})
    assert "not valid JSON" in rejected.reason


def test_codex_results_of_a_repeated_call_are_equal(read):
    output = (
        "Chunk ID: {0}\nWall time: 0.{0} seconds\nProcess exited with code 2\nOriginal token count: 3\nOutput:\nno\n"
    )
    events = read([*codex_call("a", output.format(1)), *codex_call("b", output.format(2))])
    assert {(e.text, e.error) for e in events[1::2]} == {("Process exited with code 2\nOutput:\nno\n", "exit code 2")}
    assert len({event.id for event in events}) == 4


def test_codex_briefs_sub_agents_and_real_repeats(read):
    again = [codex_says("user", "Go on."), codex("event_msg", "user_message", message="Go on.")]
    header = codex("session_meta", id="s1", base_instructions={"text": "Be brief."})
    child = codex("session_meta", id="s2", source={"subagent": {"thread_spawn": {"agent_role": "explorer"}}})
    events = read([header, codex_says("user", "# AGENTS.md instructions for /"), *again * 2, child, *again])
    assert [(event.kind, event.agent, event.run) for event in events] == [
        *[("instructions", "assistant", "s1")] * 2,
        *[("user", "user", "s1")] * 2,
        ("instructions", "explorer-s2", "s2"),
    ]


def test_codex_before_its_lines_had_a_payload(read):
    header = {"id": "s1", "timestamp": "2025-08-01T09:00:00Z", "instructions": None}
    items = [line["payload"] for line in (codex_says("user", "Build."), *codex_call("a", "ok"))]
    events = read([header, {"record_type": "state"}, *items])
    assert [(event.kind, event.run) for event in events] == [("user", "s1"), ("action", "s1"), ("result", "s1")]


def test_what_codex_exec_prints(read):
    command = {"type": "command_execution", "command": "make", "aggregated_output": "no", "exit_code": 2}
    call, result, answer = read(
        [
            {"type": "thread.started", "thread_id": "s1"},
            {"type": "item.started", "item": command},
            {"type": "item.completed", "item": command},
            {"type": "item.completed", "item": {"type": "agent_message", "text": "It fails."}},
            {"type": "turn.completed", "usage": USAGE},
        ]
    )
    assert (call.arguments, result.reply_to, result.error) == ({"command": "make"}, call.id, "exit code 2")
    assert (answer.run, answer.usage.input_tokens) == ("s1", 30)


def test_tools_that_the_provider_runs_are_calls_with_results(read):
    search = {"type": "server_tool_use", "id": "s", "name": "web_search", "input": {"query": "oslo"}}
    found = {"type": "web_search_tool_result", "tool_use_id": "s", "content": {"error_code": "unavailable"}}
    events = read({"system": "Be brief.", "messages": [{"role": "assistant", "content": [search, found, text("No.")]}]})
    assert [event.kind for event in events] == ["instructions", "action", "result", "message"]
    assert (events[2].reply_to, events[2].error) == (events[1].id, "unavailable")
    hosted = {"type": "mcp_call", "id": "m", "name": "roll", "arguments": "{}", "output": "4"}
    call, result = read({"object": "response", "output": [hosted]})
    assert (call.tool, result.reply_to, result.text) == ("roll", call.id, "4")


def test_atif_reads_embedded_sub_agents_in_their_place_and_names_those_elsewhere(read, tally):
    references = [{"trajectory_id": "child"}, {"trajectory_path": "other.json"}]
    step = {
        "source": "agent",
        "tool_calls": [{"tool_call_id": "c", "function_name": "delegate"}],
        "observation": {"results": [{"source_call_id": "c", "subagent_trajectory_ref": references}]},
    }
    steps = [{"source": "user", "message": "Find it."}, {"source": "agent", "message": "Found."}]
    child = {"trajectory_id": "child", "agent": {"name": "scout"}, "steps": steps}
    events = read({"agent": {"name": "lead"}, "steps": [step], "subagent_trajectories": [child]})
    assert [f"{e.agent} {e.kind}" for e in events] == [
        "lead action",
        "scout instructions",
        "scout message",
        "lead result",
    ]
    assert tally.skipped == {"sub-agents in other files": 1}


def test_swe_agent_skips_demonstrations_and_finds_the_last_output(read, tally):
    def entry(role, content, **more):
        return {"role": role, "agent": "main", "content": content, **more}

    history = [
        entry("user", "Here is how.", is_demo=True),
        entry("user", "Fix it."),
        entry("assistant", "Look.\n```\nls\n```", thought="Look.", action="ls\n"),
        entry("user", "a.py"),
        entry("assistant", "Done.\n```\nsubmit\n```", thought="Done.", action="submit"),
    ]
    steps = [{"action": "ls\n", "observation": "a.py"}, {"action": "submit", "observation": "diff"}]
    events = read({"trajectory": steps, "history": history})
    assert [event.content() for event in events] == [
        *("Fix it.", "Look.", 'bash {"command": "ls"}', "a.py"),
        *("Done.", 'bash {"command": "submit"}', "diff"),
    ]
    assert [event.reply_to for event in events[3::3]] == [event.id for event in events[2::3]]
    assert tally.skipped == {"messages of demonstrations": 1}
    assert [event.kind for event in read({"trajectory": steps})] == ["action", "result"] * 2


def test_mini_swe_agents_commands_are_calls_but_a_chats_code_is_not(read):
    messages = [
        ASK,
        {"role": "assistant", "content": "```bash\nls\n```\n```bash\npwd\n```"},
        {"role": "user", "content": "One action, please."},
        {"role": "assistant", "content": "Look.\n```bash\nls\n```"},
    ]
    prompt = {"role": "system", "content": "Answer with exactly ONE bash code block."}
    events = read([prompt, *messages, {"role": "user", "content": "<returncode>2</returncode>"}])
    assert [event.kind for event in events] == ["instructions", "user", "message", "message", "action", "result"]
    assert (events[-1].reply_to, events[-1].error) == (events[-2].id, "exit code 2")
    assert [event.kind for event in read(messages)] == ["user", "message"] * 2


def test_langfuse_traces_with_and_without_their_observations(read):
    trace = {"id": "t1", "sessionId": "s1", "timestamp": "2026-01-31T09:00:00Z", "bookmarked": False}
    for export in ({"trace": trace, "observations": OBSERVATIONS}, trace | {"observations": OBSERVATIONS}):
        assert_is_the_story(events := read(export))
        assert {event.run for event in events} == {"s1"}
    assert [event.text for event in read(trace | {"input": "Weather?", "output": "Rain."})] == ["Weather?", "Rain."]


def test_autogens_event_log_has_each_message_many_times(read):
    messages = [message | {"id": str(n)} for n, message in enumerate(STORIES["autogen"])]
    payloads = [json.dumps({"message": message}) for message in messages for _ in range(3)] + ["{}"]
    assert_is_the_story(read([{"type": "Message", "delivery_stage": "SEND", "payload": p} for p in payloads]))


def test_in_an_autogen_chat_the_role_user_is_another_agent(read):
    history = [
        chat_call("c1") | {"name": "planner"},
        {"role": "tool", "content": "rain", "tool_responses": [{"tool_call_id": "c1", "content": "rain"}]},
        {"role": "user", "name": "critic", "content": "Stop, that is wrong."},
    ]
    call, result, turn = read({"chat_history": history, "summary": ""})
    assert (result.reply_to, turn.kind, turn.agent) == (call.id, "message", "critic")
    events = read({"history": [{"role": role, "content": "Go."} for role in ("human", "Orchestrator (thought)")]})
    assert story(events) == [("user", "user", "Go."), ("message", "Orchestrator", "Go.")]


@pytest.mark.parametrize(
    "many",
    [
        json.dumps([{"task_id": 0, "info": {"actions": [{"name": "x"}]}, "traj": CHAT}] * 2),
        json.dumps({"agents": [{"agent": "a", "role": "b"}], "simulations": [{"messages": CHAT}] * 2}, indent=1),
        json.dumps({"first": CHAT, "second": CHAT}),
        json.dumps({"conversations": [CHAT, CHAT]}),
        json.dumps([CHAT, CHAT]),
        as_lines([CHAT, CHAT]),
        as_lines(
            [{"request": {"messages": CHAT[:3]}, "response": {"choices": [{"message": CHAT[3]}], "usage": USAGE}}] * 2
        ),
    ],
    ids=lambda many: many[:20],
)
def test_many_conversations_in_a_file_are_as_many_runs(read, many):
    events = read(many)
    assert_is_the_story(events[:4])
    assert_is_the_story(events[4:])
    assert len({event.run for event in events}) == 2 and len({event.id for event in events}) == 8


@pytest.mark.parametrize(
    "messages",
    [
        [{"from": "human", "value": "Hi."}, {"from": "gpt", "value": "Hello."}],
        [{"type": "human", "data": {"content": "Hi."}}, {"type": "ai", "data": {"content": "Hello."}}],
        [{"role": "user", "parts": [{"text": "Hi."}]}, {"role": "model", "parts": [{"text": "Hello."}]}],
        [{"message": {"role": "user", "content": "Hi."}}, {"message": {"role": "assistant", "content": "Hello."}}],
    ],
)
def test_near_copies_of_chat_messages(read, messages):
    assert story(read(messages)) == [("user", "user", "Hi."), ("message", "assistant", "Hello.")]


def places(value, path=()):
    children = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    return [place for key, child in children for place in ((*path, key), *places(child, (*path, key)))]


@settings(max_examples=500)
@given(st.data(), st.sampled_from([None, 0, -1.5, True, "", "x", [], [[]], [None], [{}], {}, {"type": []}]))
def test_a_field_of_the_wrong_type_never_raises(data, wrong):
    records = copy.deepcopy(data.draw(st.sampled_from(list(STORIES.values()))))
    *path, last = data.draw(st.sampled_from(places(records)))
    holder = records
    for key in path:
        holder = holder[key]
    holder[last] = wrong
    for item in EventReader(SETTINGS).read(json.dumps(records), Origin({}, "x", EPOCH)):
        assert not isinstance(item, Event) or Event.model_validate_json(item.to_json()) == item


def test_the_manual_lists_every_dialect(request):
    manual = (request.config.rootpath / "docs" / "formats.md").read_text()
    assert [name for name in NAMES if f"| `{name}` |" not in manual] == []
