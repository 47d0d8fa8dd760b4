"""Two agents of the OpenAI Agents SDK with scripted models, watched by swarmscope. It writes events.jsonl."""

from typing import Any

from agents import Agent, Model, ModelResponse, Runner, Usage, function_tool, set_tracing_disabled
from openai.types.responses import ResponseFunctionToolCall, ResponseOutputMessage, ResponseOutputText

from swarmscope.sdk import Swarm  # added
from swarmscope.sdk.openai_agents import SwarmscopeHooks  # added


class Scripted(Model):
    def __init__(self, *outputs: Any):
        self.outputs = iter(outputs)

    async def get_response(self, *_: Any, **__: Any) -> ModelResponse:
        return ModelResponse(output=[next(self.outputs)], usage=Usage(), response_id=None)

    def stream_response(self, *_: Any, **__: Any) -> Any:
        raise NotImplementedError("this example does not stream")


@function_tool
def weather(city: str) -> str:
    """Look up the weather."""
    return f"rain in {city}"


def call(name: str, arguments: str) -> ResponseFunctionToolCall:
    return ResponseFunctionToolCall(type="function_call", call_id=name, name=name, arguments=arguments)


set_tracing_disabled(True)
text = ResponseOutputText(type="output_text", text="Take an umbrella.", annotations=[])
answer = ResponseOutputMessage(id="1", type="message", role="assistant", status="completed", content=[text])
writer = Agent("writer", model=Scripted(answer))
script = Scripted(call("weather", '{"city": "Oslo"}'), call("transfer_to_writer", "{}"))
researcher = Agent("researcher", model=script, tools=[weather], handoffs=[writer])

result = Runner.run_sync(
    researcher,
    "What should I pack for Oslo?",
    hooks=SwarmscopeHooks(Swarm("travel", file="events.jsonl")),  # added
)
print(result.final_output)
