"""Graphs written out call by call, so that all of them can be edited."""

from textwrap import dedent

from tests.projects import write_graph

DIAMOND = """
    def plan(state):
        return {"log": ["plan"]}


    def left(state):
        return {"log": ["left"]}


    def right(state):
        return {"log": ["right"]}


    def merge(state):
        return {"log": ["merge"]}


    builder = StateGraph(State)
    builder.add_node("plan", plan)
    builder.add_node("left", left)
    builder.add_node("right", right)
    builder.add_node("merge", merge)
    builder.add_edge(START, "plan")
    builder.add_edge("plan", "left")
    builder.add_edge("plan", "right")
    builder.add_edge("left", "merge")
    builder.add_edge("right", "merge")
    builder.add_edge("merge", END)
    graph = builder.compile()
    """


def diamond(folder, after=""):
    return write_graph(folder, dedent(DIAMOND) + dedent(after))
