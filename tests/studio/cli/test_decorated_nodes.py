import pytest

pytestmark = pytest.mark.in_process

GRAPH = """\
from langgraph.graph import START, StateGraph
from langgraph.types import Command

def guarded(function):
    def wrapper(state):
        return function(state) if state else Command(goto="rescue")
    return wrapper

@guarded
@guarded
def first(state):
    return Command(goto="second")

builder = StateGraph(dict).add_node("first", first).add_edge(START, "first")
builder.add_node("second", lambda state: {})
builder.add_node("rescue", lambda state: {})
graph = builder.compile()
"""


def test_gotos_are_found_under_and_in_a_decorator_without_wraps(stepgraph, tmp_path):
    file = tmp_path / "graph.py"
    file.write_text(GRAPH)
    assert stepgraph("check", file).returncode == 0
    assert stepgraph("edit", file, "rename-node", "second", "next").returncode == 0
    assert file.read_text() == GRAPH.replace('"second"', '"next"')
