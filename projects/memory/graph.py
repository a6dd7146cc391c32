"""An assistant whose memories outlive the thread. They are kept in the store, apart for each user.

Say "Remember that I am vegetarian.", then ask "What do you know about me?" in a new thread. The Store tab shows what
it has kept, and the Input tab sets the user.
"""

from dataclasses import dataclass
from typing import Annotated

from langchain_core.messages import SystemMessage
from langchain_core.tools import tool
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, ToolRuntime, tools_condition
from langgraph.runtime import Runtime
from model import real_model_or
from script import script


@dataclass
class Context:
    user: str = "me"
    prompt: str = "You are a helpful assistant. Remember lasting facts about the user."


@tool
def remember(
    subject: Annotated[str, "One word. A newer fact on the same subject replaces the older."],
    fact: str,
    runtime: ToolRuntime[Context, MessagesState],
) -> str:
    """Keep a fact about the user for later conversations."""
    assert runtime.store
    runtime.store.put(("memories", runtime.context.user), subject, {"fact": fact})
    return "Kept."


model = real_model_or(script).bind_tools([remember])


def assistant(state: MessagesState, runtime: Runtime[Context]) -> MessagesState:
    """Recall, then ask the model."""
    assert runtime.store
    memories = runtime.store.search(("memories", runtime.context.user), limit=50)
    known = "".join(f"\n- {memory.value.get('fact', memory.value)}" for memory in memories)
    prompt = SystemMessage(f"{runtime.context.prompt}\nYou know:{known}")
    return {"messages": [model.invoke([prompt, *state["messages"]])]}


builder = StateGraph(MessagesState, context_schema=Context)
builder.add_node("assistant", assistant)
builder.add_node("tools", ToolNode([remember]))
builder.add_edge(START, "assistant")
builder.add_conditional_edges("assistant", tools_condition, ["tools", END])
builder.add_edge("tools", "assistant")

# Stepgraph supplies the store, as LangGraph's server does. In a script of your own, pass `store=` here.
graph = builder.compile()
