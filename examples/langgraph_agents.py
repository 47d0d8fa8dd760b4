"""Two LangGraph agents with scripted models, watched by swarmscope. It writes events.jsonl."""

from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from langchain_core.tools import tool
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode

from swarmscope.sdk import Swarm  # added
from swarmscope.sdk.langchain import SwarmscopeHandler  # added


@tool
def weather(city: str) -> str:
    """Look up the weather."""
    return f"rain in {city}"


lookup = AIMessage("", tool_calls=[{"id": "1", "name": "weather", "args": {"city": "Oslo"}}])
researcher = GenericFakeChatModel(messages=iter([lookup]))
writer = GenericFakeChatModel(messages=iter(["Take an umbrella."]))

graph = StateGraph(MessagesState)
graph.add_node("researcher", lambda state: {"messages": [researcher.invoke(state["messages"])]})
graph.add_node("tools", ToolNode([weather]))
graph.add_node("writer", lambda state: {"messages": [writer.invoke(state["messages"])]})
graph.add_edge(START, "researcher").add_edge("researcher", "tools").add_edge("tools", "writer")
app = graph.compile()
app = app.with_config(callbacks=[SwarmscopeHandler(Swarm("travel", file="events.jsonl"))])  # added

print(app.invoke({"messages": [("user", "What should I pack for Oslo?")]})["messages"][-1].content)
