import asyncio
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from support import frameworks
from support.frameworks import ARGUMENTS, FRAMEWORKS, QUESTION, langchain_model, openai_model, refund_tool, run_openai

from swarmscope.sdk import Swarm

pytestmark = pytest.mark.extra
ORDER = "No, stop, that is wrong. Look the order up again."
REPORT = "The order was paid twice, so one of the payments has to go back."


@pytest.fixture
def swarm(tmp_path):
    def events(kind):
        assert swarm.flush(60) and not swarm.dropped
        return [e for e in map(json.loads, (tmp_path / "e").read_text().splitlines()) if e["kind"] == kind]

    with Swarm(file=tmp_path / "e") as swarm:
        swarm.events = events
        yield swarm


def texts(events):
    return [event.get("text") for event in events]


@pytest.mark.parametrize("play", FRAMEWORKS)
def test_a_call_is_observed_and_its_result_names_it_and_tells_a_failure(swarm, play):
    play(swarm, refund_tool([]), "good")
    with suppress(LookupError):  # LangGraph lets it end the run
        play(swarm, refund_tool([]), "bad", ARGUMENTS | {"order": -1})
    actions, results = swarm.events("action"), swarm.events("result")
    assert [(a["observed"], a["usage"]) for a in actions] == [(True, {"input_tokens": 11, "output_tokens": 3})] * 2
    assert [(r["reply_to"], "error" in r) for r in results] == [(actions[0]["id"], False), (actions[1]["id"], True)]


@pytest.mark.parametrize("is_async", [False, True])
@pytest.mark.parametrize("play", FRAMEWORKS)
def test_a_guard_joins_the_call_that_the_hook_saw(swarm, play, is_async):
    assert play(swarm, swarm.guard("billing")(refund_tool([], is_async)), "ticket") == "refunded 7"
    (seen, asked), [result] = swarm.events("action"), swarm.events("result")
    assert (seen["observed"], asked["run"], asked["reply_to"]) == (True, "ticket", seen["id"])
    assert (seen["arguments"], asked["arguments"]) == (ARGUMENTS, ARGUMENTS | {"currency": "EUR"})
    assert (result["run"], result["reply_to"], result["text"]) == ("ticket", seen["id"], "refunded 7")


@pytest.mark.parametrize("play", FRAMEWORKS)
def test_a_guard_asks_with_what_the_framework_made_of_the_models_arguments(swarm, play):
    play(swarm, swarm.guard("billing")(refund_tool([])), "ticket", {"order": 7, "amount": "5000"})
    assert [action["arguments"]["amount"] for action in swarm.events("action")] == ["5000", 5000]


@pytest.mark.parametrize("play", FRAMEWORKS)
def test_equal_calls_in_runs_side_by_side_each_join_their_own(swarm, play):
    both_seen = threading.Barrier(2, timeout=60)

    def tool_for(run):
        async def refund(order: int, amount: int) -> str:
            """Pay an order back."""
            await asyncio.to_thread(both_seen.wait)
            await asyncio.to_thread(swarm.ask, run, "refund", ARGUMENTS)
            return "done"

        return refund

    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda run: play(swarm, tool_for(run), run), "ab"))
    asks = [event for event in swarm.events("action") if "ask_id" in event]
    assert sorted((ask["agent"], ask["run"]) for ask in asks) == [("a", "a"), ("b", "b")]


def langgraph_agent(swarm, tools, *replies, **options):
    from langchain.agents import create_agent

    from swarmscope.sdk.langchain import SwarmscopeHandler

    agent = create_agent(langchain_model(*replies), tools, name="billing", **options)
    return lambda given: agent.invoke(
        given, {"callbacks": [SwarmscopeHandler(swarm)], "configurable": {"thread_id": "t"}}
    )


def turn(text):
    return {"messages": [("user", text)]}


def test_langgraphs_interrupt_is_a_pause_in_one_call(swarm):
    from langgraph.checkpoint.memory import InMemorySaver
    from langgraph.types import Command, interrupt

    def confirm() -> str:
        """Ask a person."""
        return f"they said {interrupt('Sure?')}"

    invoke = langgraph_agent(swarm, [confirm], ("confirm", {}), "Done.", checkpointer=InMemorySaver())
    invoke(turn(QUESTION))
    assert not swarm.events("result")
    invoke(Command(resume="yes"))
    [action], [result] = swarm.events("action"), swarm.events("result")
    assert (result["text"], result["reply_to"], "error" in result) == ("they said yes", action["id"], False)
    assert texts(swarm.events("user")) == [QUESTION, "yes"]


@pytest.mark.parametrize("is_guarded", [False, True])
def test_langgraphs_command_is_published_as_its_message(swarm, is_guarded):
    from langchain.tools import ToolRuntime
    from langchain_core.messages import ToolMessage
    from langgraph.types import Command

    def note(text: str, runtime: ToolRuntime) -> Command:
        """Take a note."""
        return Command(update={"messages": [ToolMessage("noted", tool_call_id=runtime.tool_call_id)]})

    tool = swarm.guard("billing")(note) if is_guarded else note
    langgraph_agent(swarm, [tool], ("note", {"text": "x"}), "Done.")(turn(QUESTION))
    assert texts(swarm.events("result")) == ["noted"]
    assert [action["arguments"] for action in swarm.events("action")] == [{"text": "x"}] * (1 + is_guarded)


def test_a_models_exception_is_published(swarm):
    def fail(_):
        raise ConnectionError("over quota")

    with pytest.raises(ConnectionError):
        langgraph_agent(swarm, [], fail)(turn(QUESTION))
    assert [(m["agent"], m["error"]) for m in swarm.events("message")] == [("billing", "ConnectionError: over quota")]


def test_in_langgraph_only_the_input_is_a_persons_turn(swarm):
    from langchain.agents import create_agent
    from langgraph.checkpoint.memory import InMemorySaver

    def delegate(task: str) -> str:
        """Hand a task over."""
        return create_agent(langchain_model("Looked."), name="clerk").invoke(turn(task))["messages"][-1].text

    replies = ("delegate", {"task": ORDER}), "Done.", "Done again."
    invoke = langgraph_agent(swarm, [delegate], *replies, checkpointer=InMemorySaver())
    invoke(turn(QUESTION))
    invoke(turn(QUESTION))
    assert texts(swarm.events("user")) == [QUESTION, QUESTION]


def test_a_template_and_a_summarisers_prompt_are_not_the_persons_words(swarm):
    from langchain_core.prompts import ChatPromptTemplate

    from swarmscope.sdk.langchain import SwarmscopeHandler

    answer = ChatPromptTemplate([("human", "Stop if unsure. Answer: {question}")]) | langchain_model(REPORT)
    chain = answer | (lambda reply: f"{ORDER} Then summarise.") | langchain_model("In short, a refund.")
    config = {"callbacks": [SwarmscopeHandler(swarm, run="r")]}
    chain.invoke({"question": QUESTION}, config)
    langchain_model("Checked.").invoke(f"Check this: {REPORT}", config)
    langchain_model("Sorry.").invoke(ORDER, config)
    assert texts(swarm.events("user")) == [QUESTION, ORDER]


def test_in_openai_agents_what_an_agent_passes_on_is_no_persons_turn(swarm):
    from agents import Agent

    from swarmscope.sdk.openai_agents import SwarmscopeHooks

    hooks = SwarmscopeHooks(swarm)
    clerk = Agent("clerk", model=openai_model("Looked.")).as_tool("clerk", "Looks.", hooks=hooks)
    report = run_openai(
        Agent("boss", model=openai_model(("clerk", {"input": ORDER}), REPORT), tools=[clerk]), QUESTION, hooks
    )
    run_openai(Agent("editor", model=openai_model("Edited.")), report, hooks)
    run_openai(Agent("boss", model=openai_model("Sorry.")), ORDER, hooks)
    assert texts(swarm.events("user")) == [QUESTION, ORDER]
    assert [message["agent"] for message in swarm.events("message")] == ["clerk", "boss", "editor", "boss"]


@pytest.mark.parametrize("framework", ["langchain", "openai"])
@pytest.mark.parametrize(
    ("text", "has_history"),
    [(f'You said "{REPORT}" That is wrong.', False), (f"> {REPORT}\n\nNo.", False), (f"This is wrong: {REPORT}", True)],
)
def test_a_person_may_quote_the_agent(swarm, framework, text, has_history):
    from agents import Agent

    from swarmscope.sdk.langchain import SwarmscopeHandler
    from swarmscope.sdk.openai_agents import SwarmscopeHooks

    def say(reply, *turns):
        given = [{"role": role, "content": content} for role, content in turns]
        if framework == "openai":
            run_openai(Agent("billing", model=openai_model(reply)), given, SwarmscopeHooks(swarm, run="r"))
        else:
            langchain_model(reply).invoke(given, {"callbacks": [SwarmscopeHandler(swarm, run="r")]})

    say(REPORT, ("user", QUESTION))
    say("Sorry.", *[("user", QUESTION), ("assistant", REPORT)] * has_history, ("user", text))
    assert texts(swarm.events("user")) == [QUESTION, text]


def test_in_autogen_the_task_of_an_agent_used_as_a_tool_is_no_persons_turn(swarm):
    from autogen_agentchat.agents import AssistantAgent
    from autogen_agentchat.tools import AgentTool

    clerk = AgentTool(AssistantAgent("clerk", frameworks.autogen_model("Looked.")))
    frameworks.autogen(swarm, clerk, "r", script=("clerk", {"task": ORDER}))
    assert (texts(swarm.events("user")), texts(swarm.events("message"))) == ([QUESTION], ["Looked."])


def test_openai_agents_other_kinds_of_call_keep_their_arguments_and_get_results(swarm):
    from agents import Agent, CustomTool
    from openai.types import responses

    from swarmscope.sdk.openai_agents import SwarmscopeHooks

    done = {"id": "x", "status": "completed"}
    calls = [
        responses.ResponseFileSearchToolCall(type="file_search_call", queries=["order 7"], **done),
        responses.ResponseCodeInterpreterToolCall(type="code_interpreter_call", code="1+1", container_id="c", **done),
        responses.ResponseCustomToolCall(type="custom_tool_call", call_id="2", name="sql", input="SELECT 1"),
    ]
    sql = CustomTool(name="sql", description="Runs SQL.", on_invoke_tool=lambda _, text: "one row")
    writer = Agent("writer", model=openai_model("Done."))
    agent = Agent("clerk", model=openai_model(calls, ("transfer_to_writer", {})), tools=[sql], handoffs=[writer])
    run_openai(agent, QUESTION, SwarmscopeHooks(swarm))
    actions, results = swarm.events("action"), swarm.events("result")
    assert [action["arguments"] for action in actions] == [["order 7"], "1+1", "SELECT 1", {}]
    assert [result["reply_to"] for result in results] == [action["id"] for action in actions]
    assert texts(results)[2:] == ["one row", "handed off to writer"]
