"""Two AutoGen agents with scripted models, watched by swarmscope. It writes events.jsonl."""

import asyncio

from autogen_agentchat.agents import AssistantAgent
from autogen_agentchat.teams import RoundRobinGroupChat
from autogen_agentchat.ui import Console
from autogen_core import FunctionCall
from autogen_core.models import CreateResult, ModelInfo, RequestUsage
from autogen_ext.models.replay import ReplayChatCompletionClient

from swarmscope.sdk import AsyncSwarm  # added
from swarmscope.sdk.autogen import watch  # added


def weather(city: str) -> str:
    """Look up the weather."""
    return f"rain in {city}"


async def main() -> None:
    call = FunctionCall(id="1", name="weather", arguments='{"city": "Oslo"}')
    lookup = CreateResult(finish_reason="function_calls", content=[call], usage=RequestUsage(0, 0), cached=False)
    able = ModelInfo(function_calling=True, vision=False, json_output=False, structured_output=False, family="unknown")
    researcher = AssistantAgent("researcher", ReplayChatCompletionClient([lookup], able), tools=[weather])
    writer = AssistantAgent("writer", ReplayChatCompletionClient(["Take an umbrella."]))
    stream = RoundRobinGroupChat([researcher, writer], max_turns=2).run_stream(task="What should I pack for Oslo?")
    stream = watch(AsyncSwarm("travel", file="events.jsonl"), stream)  # added
    await Console(stream)


asyncio.run(main())
