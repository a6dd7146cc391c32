"""A ReAct agent: the model calls tools, and reads their results, until it can answer."""

from langchain_core.tools import tool
from model import real_model_or
from script import script

from engine.graph import END, START, MessagesState, StateGraph
from engine.prebuilt import ToolNode, tools_condition

model = real_model_or(script)


@tool
def multiply(a: int, b: int) -> int:
    """Multiply two whole numbers."""
    return a * b


TOOLS = [multiply]


def agent(state: MessagesState) -> MessagesState:
    """Ask the model."""
    return {"messages": [model.bind_tools(TOOLS).invoke(state["messages"])]}


builder = StateGraph(MessagesState)
builder.add_node("agent", agent)
builder.add_node("tools", ToolNode(TOOLS))
builder.add_edge(START, "agent")
builder.add_conditional_edges("agent", tools_condition, ["tools", END])
builder.add_edge("tools", "agent")

graph = builder.compile()
