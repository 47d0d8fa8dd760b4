"""Records CrewAI around a scripted model on loopback. Argument: openinference or openllmetry."""

import json
import os
import sys
from pathlib import Path

os.environ |= {"CREWAI_DISABLE_TELEMETRY": "true", "CREWAI_DISABLE_TRACKING": "true", "CREWAI_TRACING_ENABLED": "false"}
sys.path.append(str(Path(__file__).parents[1]))

from crewai import LLM, Agent, Crew, Task
from crewai.tools import tool
from http_server import serve
from recorder import provider, save

if sys.argv[1] == "openinference":
    from openinference.instrumentation.crewai import CrewAIInstrumentor
    from openinference.instrumentation.openai import OpenAIInstrumentor
else:
    from opentelemetry.instrumentation.crewai import CrewAIInstrumentor
    from opentelemetry.instrumentation.openai import OpenAIInstrumentor

PROMPT = "No, that is not what I meant. Look at order 7."
answers = [
    ("delegate_work_to_coworker", {"task": PROMPT, "context": "A refund.", "coworker": "research"}),
    ("find_order", {"order": 7}),
    "It was paid twice.",
    ("refund", {"order": 7}),
    "The refund failed.",
    "The bank will open tomorrow.",
]


def respond(path, headers, body):
    answer = answers.pop(0)
    if isinstance(answer, str):
        message = {"content": answer}
    else:
        function = {"name": answer[0], "arguments": json.dumps(answer[1])}
        message = {"tool_calls": [{"id": f"call-{len(answers)}", "type": "function", "function": function}]}
    choice = {"index": 0, "message": {"role": "assistant"} | message, "finish_reason": "stop"}
    usage = {"prompt_tokens": 10, "completion_tokens": 2, "total_tokens": 12}
    return 200, {
        "id": "a",
        "object": "chat.completion",
        "created": 1,
        "model": "m",
        "choices": [choice],
        "usage": usage,
    }


@tool
def find_order(order: int) -> str:
    """Finds an order."""
    return json.dumps({"order": order, "paid": 2, "password": "correct horse"})


@tool
def refund(order: int) -> str:
    """Refunds an order."""
    raise RuntimeError("the bank is closed")


CrewAIInstrumentor().instrument(tracer_provider=provider)
OpenAIInstrumentor().instrument(tracer_provider=provider)
with serve(respond) as address:

    def agent(role, **options):
        model = LLM(model="openai/gpt-4o", base_url=address, api_key="none")
        return Agent(role=role, goal="Help.", backstory="Be kind.", llm=model, **options)

    lead, research = agent("lead", tools=[refund], allow_delegation=True), agent("research", tools=[find_order])
    writer = agent("writer")
    tasks = [
        Task(description="I paid twice.", expected_output="What was done.", agent=lead),
        Task(description="Write to the customer.", expected_output="A letter.", agent=writer),
    ]
    Crew(agents=[lead, research, writer], tasks=tasks).kickoff()
save(f"crewai-{sys.argv[1]}")
