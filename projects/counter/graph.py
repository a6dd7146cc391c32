"""A counter: the smallest graph with a loop.

Each node returns only the keys that it changes, so `j` passes through untouched. Change the schema to `dict`, and
what a node returns replaces the whole state instead.
"""

from typing import Any, TypedDict

from langgraph.graph import END, START, StateGraph


class State(TypedDict, total=False):
    i: int
    j: int


def n1(state: Any) -> State:
    """Set i to 1."""
    return {"i": 1}


def n2(state: Any) -> State:
    """Add 1 to i."""
    return {"i": state["i"] + 1}


def keep_counting(state: Any) -> str:
    return "i > 10" if state["i"] > 10 else "again"


builder = StateGraph(State)
builder.add_node("n1", n1)
builder.add_node("n2", n2)
builder.add_edge(START, "n1")
builder.add_edge("n1", "n2")
builder.add_conditional_edges("n2", keep_counting, {"again": "n2", "i > 10": END})

graph = builder.compile()
