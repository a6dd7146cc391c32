"""Small graphs to save, and ways to look at what they stored."""

import operator
import subprocess
import sys
from typing import Annotated, Any, TypedDict

from engine.checkpoint.history import open_history
from engine.checkpoint.sqlite import SqliteSaver
from engine.graph import END, START, StateGraph
from tests.command import CHECKOUT


class State(TypedDict, total=False):
    count: int
    value: Any
    log: Annotated[list, operator.add]


def thread(name="t"):
    return {"configurable": {"thread_id": name}}


def chain(**nodes):
    builder, previous = StateGraph(State), START
    for name, node in nodes.items():
        builder.add_node(name, node).add_edge(previous, name)
        previous = name
    return builder


def loop(node, steps, schema=State):
    """Runs the node until `count`, which is raised for it, is a multiple of `steps`."""
    builder = StateGraph(schema).add_edge(START, "work")
    builder.add_node("work", lambda state: {**(node(state) or {}), "count": state.get("count", 0) + 1})
    return builder.add_conditional_edges("work", lambda state: "work" if state["count"] % steps else END)


def saver_at(path):
    """A new saver, which knows only what is in the file."""
    saver = SqliteSaver(None)
    saver.history = open_history(path)
    return saver


def python(script, *arguments, **options):
    return subprocess.Popen([sys.executable, "-c", script, *map(str, arguments)], cwd=CHECKOUT, text=True, **options)
