"""A chatbot that remembers within a thread, and pauses before it uses a tool.

Try "My name is Ada.", then "What is my name?" in the same thread and in a new one. "What is 6 times 7?" makes a tool
call: the run stops so that you can read or edit the call, and Continue carries it out.
"""

from langchain_core.tools import tool
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from model import real_model_or
from script import script


@tool
def multiply(a: int, b: int) -> int:
    """Multiply two whole numbers."""
    return a * b


model = real_model_or(script).bind_tools([multiply])


def chatbot(state: MessagesState) -> MessagesState:
    """Ask the model."""
    return {"messages": [model.invoke(state["messages"])]}


builder = StateGraph(MessagesState)
builder.add_node("chatbot", chatbot)
builder.add_node("tools", ToolNode([multiply]))
builder.add_edge(START, "chatbot")
builder.add_conditional_edges("chatbot", tools_condition, {"tools": "tools", END: END})
builder.add_edge("tools", "chatbot")

graph = builder.compile(interrupt_before=["tools"])
