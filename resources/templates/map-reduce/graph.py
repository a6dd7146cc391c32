"""Writes a note on each topic, side by side, and then combines the notes."""

import operator
from typing import Annotated, TypedDict

from model import real_model_or
from script import script

from engine.graph import END, START, StateGraph
from engine.types import Send

model = real_model_or(script)


class State(TypedDict, total=False):
    topics: list[str]
    # The reducer lets all the tasks of one step write to this key.
    notes: Annotated[list[str], operator.add]
    report: str


class Task(TypedDict):
    topic: str


def fan_out(state: State) -> list[Send]:
    return [Send("describe", {"topic": topic}) for topic in state["topics"]]


def describe(task: Task) -> State:
    """Ask the model about one topic."""
    return {"notes": [model.invoke(f"Describe {task['topic']} in one line.").text]}


def combine(state: State) -> State:
    """Join the notes."""
    return {"report": "\n".join(state["notes"])}


builder = StateGraph(State)
builder.add_node("describe", describe)
builder.add_node("combine", combine)
builder.add_conditional_edges(START, fan_out, ["describe"])
builder.add_edge("describe", "combine")
builder.add_edge("combine", END)

graph = builder.compile()
