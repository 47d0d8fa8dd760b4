"""Spans that real libraries emitted, read whole as in a file, and one by one as they arrive live."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.commands import write_events
from support.records import incidents, verdicts
from support.spans import ASKS, attributes, current, export, one_by_one, recorded, span

from swarmscope import Settings
from swarmscope.cli.reading import Reading, progress_bar
from swarmscope.ingest.dialects.otlp.events import otlp_events
from swarmscope.ingest.reader import EventReader, Origin
from swarmscope.schemas.times import EPOCH

LANGGRAPH = ["openinference", "openllmetry", "langfuse"]
DELEGATIONS = {
    **{library: ["ask_research", "find_order", "refund", "close_ticket"] for library in LANGGRAPH},
    **{f"vercel-{version}": ["ask_research", "find_order", "refund"] for version in (6, 7)},
    "pydantic-ai": ["ask_research", "find_order", "refund", "close_ticket"],
    **{f"adk-{schema}": ["research", "find_order", "find_order", "transfer_to_agent", "refund"] for schema in (1, 2)},
}
PROMPT = "No, that is not what I meant. Look at order 7."
whole_and_live = pytest.mark.parametrize("batches", [lambda document: [document], one_by_one], ids=["whole", "live"])


@pytest.fixture
def convert(tmp_path, caplog):
    """The events that the detectors get from these batches. What the command would say is kept in `said`."""

    def read(batches):
        caplog.set_level("INFO", "swarmscope")
        reading = Reading((write_events(tmp_path / "batches.jsonl", batches),), Settings())
        with progress_bar() as progress:
            events = list(reading.first_reports(progress))
        reading.finish()
        read.said = caplog.text
        return events

    return read


def of_kind(events, kind, field=None):
    return [getattr(event, field) if field else event for event in events if event.kind == kind]


@whole_and_live
@pytest.mark.parametrize("library", DELEGATIONS)
def test_each_call_is_one_observed_action_which_one_result_answers(convert, library, batches):
    events = convert(batches(recorded(f"{library}-delegation")))
    actions, results = of_kind(events, "action"), of_kind(events, "result")
    assert sorted(action.tool for action in actions) == sorted(DELEGATIONS[library])
    assert all(action.observed for action in actions)
    assert sorted((r.reply_to, r.tool, r.agent) for r in results) == sorted((a.id, a.tool, a.agent) for a in actions)
    [failure] = (result for result in results if result.error)  # and LangGraph's interrupt() is none
    assert failure.tool == "refund" and "the bank is closed" in failure.text
    said = of_kind(events, "message", "text")
    assert said.count("The refund failed.") == said.count("It was paid twice.") == 1 and None not in said


@pytest.mark.parametrize("library", DELEGATIONS)
def test_a_sub_agent_keeps_its_name_and_its_prompt_is_no_persons_turn(convert, library):
    events = convert([recorded(f"{library}-delegation")])
    assert of_kind(events, "action", "tool") == DELEGATIONS[library]
    assert {event.tool: event.agent for event in events if event.tool == "find_order"} == {"find_order": "research"}
    assert [(event.kind, event.agent) for event in events if event.text == PROMPT] == [("instructions", "research")]
    assert of_kind(events, "user", "text") == ["I paid twice.", "Then close the ticket."][: 2 - ("vercel" in library)]
    assert len({event.run for event in events}) == 1


@pytest.mark.parametrize("library", [*LANGGRAPH, "vercel-6", "vercel-7", "pydantic-ai"])
def test_a_sub_agents_prompt_is_told_before_its_parents_arrive(convert, library):
    events = convert(one_by_one(recorded(f"{library}-delegation")))
    assert [event.kind for event in events if event.text == PROMPT] == ["instructions"]


@pytest.mark.parametrize("library", DELEGATIONS)
def test_each_model_call_gives_its_usage_once(convert, library):
    used = [event.usage for event in convert([recorded(f"{library}-delegation")]) if event.usage]
    assert [(usage.input_tokens, usage.output_tokens) for usage in used] == [(10, 2)] * (7 - 2 * ("vercel" in library))


@pytest.mark.parametrize("library", DELEGATIONS)
def test_a_tools_own_output_is_unwrapped_and_redacted_as_a_structure(convert, library):
    events = convert([recorded(f"{library}-delegation")])
    output = json.loads(next(event.text for event in events if (event.kind, event.tool) == ("result", "find_order")))
    assert output.pop("password").startswith("[") and output == {"order": 7, "paid": 2}


@pytest.mark.parametrize("library", DELEGATIONS)
def test_a_batch_that_is_sent_again_gives_the_same_events(library):
    reader = EventReader(Settings())
    for batch in one_by_one(recorded(f"{library}-delegation")):
        first, again = (reader.read_value(batch, Origin({}, "x", EPOCH)) for _ in range(2))
        assert [(event.id, event.kind) for event in again] == [(event.id, event.kind) for event in first]


@whole_and_live
@pytest.mark.parametrize("library", ["openinference", "langfuse"])
def test_a_supervisors_agents_go_by_their_own_names(convert, library, batches):
    events = convert(batches(recorded(f"{library}-supervisor")))
    assert [(action.agent, action.tool) for action in of_kind(events, "action")] == [
        ("supervisor", "transfer_to_research"),
        ("research", "find_order"),
        ("supervisor", "transfer_to_billing"),
        ("billing", "refund"),
    ]
    assert {event.agent for event in events} == {"user", "supervisor", "research", "billing"}
    assert of_kind(events, "result", "text")[0] == "Successfully transferred to research"
    assert len(of_kind(events, "user")) == 1


@whole_and_live
@pytest.mark.parametrize("library", LANGGRAPH)
def test_prompts_for_a_summary_or_for_the_next_node_are_no_persons_turns(convert, library, batches):
    summarised = convert(batches(recorded(f"{library}-summary")))
    assert of_kind(summarised, "user", "text") == ["Good morning.", "I paid twice."]
    assert of_kind(summarised, "message", "text") == ["Hello.", "Order 7?"]
    pipeline = convert(batches(recorded(f"{library}-pipeline")))
    assert of_kind(pipeline, "user", "text") == ["Answer this complaint."]
    assert of_kind(pipeline, "instructions", "agent") == ["writer", "editor"]


@pytest.mark.parametrize("library", LANGGRAPH)
def test_a_long_run_is_read_to_its_end(convert, library):
    events = convert([recorded(f"{library}-long")])
    assert of_kind(events, "action", "arguments") == [{"order": number} for number in range(18)]
    assert (len(of_kind(events, "result")), events[-1].text) == (18, "All were paid twice.")
    assert ("found whole nearby" in convert.said) == (library == "openinference")


def test_what_the_attribute_limit_took_for_good_is_reported(convert):
    events = convert(one_by_one(recorded("openinference-long")))
    assert (len(of_kind(events, "action")), len(of_kind(events, "result")), of_kind(events, "message")) == (18, 18, [])
    assert "lost messages" in convert.said and "OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT" in convert.said


@whole_and_live
def test_a_loop_is_seen_through_results_with_ever_new_ids(watch, batches):
    records = watch(batches(recorded("openinference-loop")))
    assert [(alert["detector"], alert["agents"]) for alert in incidents(records)] == [("loop", ["billing"])]
    assert len(verdicts(records, "gate")) == 6


def test_a_loop_counts_rightly_though_each_span_meets_a_new_reader(convert):
    readers = ((EventReader(Settings()), batch) for batch in one_by_one(recorded("openinference-loop")))
    reports = [event for reader, batch in readers for event in reader.read_value(batch, Origin({}, "x", EPOCH))]
    events = convert([json.loads(event.to_json()) for event in reports])
    assert [len(of_kind(events, kind)) for kind in ("user", "action", "result")] == [1, 6, 6]


def test_pydantic_ais_sub_agent_is_in_its_parents_run_before_that_arrives(convert):
    assert len({event.run for event in convert(one_by_one(recorded("pydantic-ai-delegation")))}) == 1


@whole_and_live
@pytest.mark.parametrize("library", ["openinference", "openllmetry"])
def test_a_crew_is_one_run_of_agents_that_go_by_their_roles(convert, library, batches):
    events = convert(batches(recorded(f"crewai-{library}")))
    actions = of_kind(events, "action")
    calls = [("lead", "delegate_work_to_coworker"), ("research", "find_order"), ("lead", "refund")]
    assert [(action.agent, action.tool) for action in actions] == calls
    assert sorted(of_kind(events, "result", "reply_to")) == sorted(action.id for action in actions)
    assert of_kind(events, "message", "agent") == ["research", "lead", "writer"]
    assert len(of_kind(events, "user")) == len({event.run for event in events}) == 1


@pytest.mark.parametrize(("service", "release"), [("shop", "1.4"), ("gemini-cli", None)])
def test_the_release_is_the_services_version_unless_that_is_a_coding_programs(convert, service, release):
    document = recorded("pydantic-ai-delegation")
    document["resourceSpans"][0]["resource"]["attributes"] = attributes(
        {"service.name": service, "service.version": "1.4"}
    )
    assert {event.release for event in convert([document])} == {release}


def test_claude_codes_own_telemetry_is_refused_with_what_to_use():
    spans = [span(n, {"gen_ai.system": "anthropic", "span.type": "llm_request"}) for n in range(2)]
    [refusal] = otlp_events(export(spans, "com.anthropic.claude_code.tracing"))
    assert "swarmscope watch" in str(refusal)


def test_no_id_confirms_a_guess_at_a_secret():
    def ids(password):
        history = [{"role": role, "content": f"The password: {password}"} for role in ("system", "user")]
        return [(event["id"], event["run"]) for event in otlp_events(export([span(0, current(history, ASKS), "")]))]

    assert ids("hunter2222") == ids("letmein999")


RECORDED = [json.dumps(recorded(f"{library}-delegation")) for library in DELEGATIONS]
JUNK = [None, 1, "x", True, [], {}, [[]], [None], {"a": 1}, [{"type": []}], {"role": {}}, {"content": [3]}, ["user", 1]]


def damaged(value, data):
    if not isinstance(value, dict | list) or not value or not data.draw(st.integers(0, 4)):
        return data.draw(st.sampled_from(JUNK))
    key = data.draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
    value[key] = damaged(value[key], data)
    return value


@settings(max_examples=40)
@given(st.data())
def test_any_shape_within_an_attribute_costs_no_more_than_its_span(data):
    document = json.loads(RECORDED[data.draw(st.integers(0, len(RECORDED) - 1))])
    spans = (span for scope in document["resourceSpans"][0]["scopeSpans"] for span in scope["spans"])
    values = (pair["value"] for span in spans for pair in span.get("attributes", []))
    structured = [value for value in values if value.get("stringValue", "").startswith(("{", "["))]
    for number in data.draw(st.sets(st.integers(0, len(structured) - 1), min_size=8, max_size=8)):
        structured[number]["stringValue"] = json.dumps(damaged(json.loads(structured[number]["stringValue"]), data))
    assert any(isinstance(found, dict) for found in list(otlp_events(document)))
