"""A supervisor hands a task to a researcher and then to a writer. Each reports back when it is done."""

from typing import Literal, TypedDict

from model import real_model_or
from script import script

from engine.graph import START, StateGraph
from engine.types import Command

model = real_model_or(script)


class State(TypedDict, total=False):
    task: str
    facts: str
    article: str


def brief(state: State) -> State:
    """Clear the last task's work."""
    return {"facts": "", "article": ""}


def supervisor(state: State) -> Command[Literal["researcher", "writer", "__end__"]]:
    """Choose who works next."""
    if not state["facts"]:
        return Command(goto="researcher")
    if not state["article"]:
        return Command(goto="writer")
    return Command(goto="__end__")


def researcher(state: State) -> State:
    """Ask the model for facts."""
    return {"facts": model.invoke(f"List the facts needed for this task. {state['task']}").text}


def writer(state: State) -> State:
    """Ask the model for the article."""
    return {"article": model.invoke(f"Write a short article from these facts. {state['facts']}").text}


builder = StateGraph(State)
builder.add_node("brief", brief)
builder.add_node("supervisor", supervisor)
builder.add_node("researcher", researcher)
builder.add_node("writer", writer)
builder.add_edge(START, "brief")
builder.add_edge("brief", "supervisor")
builder.add_edge("researcher", "supervisor")
builder.add_edge("writer", "supervisor")

graph = builder.compile()
