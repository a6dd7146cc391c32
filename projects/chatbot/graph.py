"""A chatbot that remembers within a thread, and pauses before it uses a tool.

Try "My name is Ada.", then "What is my name?" in the same thread and in a new one. "What is 6 times 7?" makes a tool
call: the run stops so that you can read or edit the call, and Continue carries it out.
"""

import re

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, ToolMessage
from langchain_core.tools import tool
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition


@tool
def multiply(a: int, b: int) -> int:
    """Multiply two whole numbers."""
    return a * b


def scripted_reply(messages: list[AnyMessage]) -> AIMessage:
    """Stands in for a language model, so the example needs no key and no network."""
    last = messages[-1]
    if isinstance(last, ToolMessage):
        return AIMessage(f"That makes {last.text}.")
    if product := re.search(r"(\d+)\s*(?:times|x|\*)\s*(\d+)", last.text):
        arguments = {"a": int(product[1]), "b": int(product[2])}
        return AIMessage("", tool_calls=[{"name": "multiply", "args": arguments, "id": f"call_{len(messages)}"}])
    said = " ".join(message.text for message in messages if isinstance(message, HumanMessage))
    if names := re.findall(r"my name is (\w+)", said, re.IGNORECASE):
        return AIMessage(f"Your name is {names[-1]}.")
    return AIMessage("I don't know your name yet. I only follow a script: tell me your name, or ask for a product.")


def chatbot(state: MessagesState) -> MessagesState:
    """Scripted model."""
    message = scripted_reply(state["messages"])
    message.name = "scripted model"
    return {"messages": [message]}


builder = StateGraph(MessagesState)
builder.add_node("chatbot", chatbot)
builder.add_node("tools", ToolNode([multiply]))
builder.add_edge(START, "chatbot")
builder.add_conditional_edges("chatbot", tools_condition, {"tools": "tools", END: END})
builder.add_edge("tools", "chatbot")

graph = builder.compile(interrupt_before=["tools"])
