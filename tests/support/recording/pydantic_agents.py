"""Records Pydantic AI around scripted models."""

from pydantic_ai import Agent, ModelRetry
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel
from pydantic_ai.usage import RequestUsage
from recorder import save


def agent(name, *answers):
    remaining = list(answers)

    def answer(messages, info):
        part = remaining.pop(0)
        usage = RequestUsage(input_tokens=10, output_tokens=2)
        return ModelResponse([TextPart(part) if isinstance(part, str) else part], usage=usage)

    return Agent(FunctionModel(answer), name=name, instructions="Be kind.")


Agent.instrument_all()
research = agent("research", ToolCallPart("find_order", {"order": 7}), "It was paid twice.")
lead = agent(
    "lead",
    ToolCallPart("ask_research", {"request": "No, that is not what I meant. Look at order 7."}),
    ToolCallPart("refund", {"order": 7}),
    "The refund failed.",
    ToolCallPart("close_ticket", {}),
    "It is closed.",
)


@research.tool_plain
def find_order(order: int) -> dict:
    return {"order": order, "paid": 2, "password": "correct horse"}


@lead.tool_plain
async def ask_research(request: str) -> str:
    return (await research.run(request)).output


@lead.tool_plain
def refund(order: int) -> str:
    raise ModelRetry("the bank is closed")


@lead.tool_plain
def close_ticket() -> str:
    return "closed"


first = lead.run_sync("I paid twice.")
lead.run_sync("Then close the ticket.", message_history=first.all_messages())
save("pydantic-ai-delegation")
