import pytest

from engine.constants import START
from studio.errors import StepgraphError
from studio.source.edits import AddEdge, DuplicateNode, Paste, RemoveNode
from studio.source.edits.clipboard import Clip
from studio.source.planning import plan_edits
from studio.source.writing.clipboard.copying import copy_nodes

SOURCE = """
    import os.path
    from math import floor

    PRICE = "$5"

    def half(n):
        return floor(n / 2)

    def shrink(state: State) -> Command[Literal["check"]]:
        assert os.path.basename(PRICE)
        return Command(update={"x": half(state["x"])}, goto="check")

    def again(state):
        return "shrink" if state["x"] > 1 else END

    g = StateGraph(State)
    g.add_node(shrink)
    g.add_node("check", a, defer=True)
    g.add_node(b)
    g.add_edge(START, "shrink")
    g.add_conditional_edges("check", again, ["shrink", END])
    graph = g.compile()
"""


def test_a_duplicate_has_its_own_function_and_shares_the_helpers(script):
    script.write(SOURCE)
    changed = script.edit(DuplicateNode("shrink"))
    assert [line for line in changed if "def " in line] == ['+def shrink_2(state: State) -> Command[Literal["check"]]:']
    assert changed[-1] == "+g.add_node(shrink_2)"


def test_pasted_nodes_lead_to_each_other_and_not_to_the_originals(script):
    script.write(SOURCE)
    script.edit(Paste(copy_nodes(script.shape(), ["shrink", "check"])))
    edges = {(edge.source, edge.target) for edge in script.shape().edges if edge.source.endswith("_2")}
    assert edges == {("shrink_2", "check_2"), ("check_2", "shrink_2"), ("check_2", "__end__")}
    assert script.graph().builder.nodes["check_2"].defer


def test_cut_and_paste_writes_no_second_function(script):
    script.write(SOURCE)
    clip = copy_nodes(script.shape(), ["b"])
    script.edit(RemoveNode("b"))
    assert script.edit(Paste(clip)) == ['+g.add_node("b", b)']


def test_a_clip_brings_all_that_it_needs_to_another_file(script):
    script.write(SOURCE)
    text = copy_nodes(script.shape(), ["shrink", "check"]).to_text()
    script.path = script.path.with_name("other.py")
    script.write(
        "class Count(TypedDict):\r\n\tx: int\r\nhalf = floor = None\r\n"
        "graph = StateGraph(Count).add_edge('__start__', '__end__').compile()\r\n",
        header="from typing import TypedDict\r\nfrom langgraph.graph import StateGraph\r\n",
    )
    script.edit(Paste(Clip.from_text(text)), AddEdge(START, "shrink"))
    assert script.graph().invoke({"x": 20}) == {"x": 1}
    assert "def shrink(state: Count)" in script.text
    assert "def half_2(n):\r\n\treturn floor_2(n / 2)\r\n" in script.text


def test_a_method_is_pasted_only_into_its_own_graph(script):
    script.write("""
        class App:
            def think(self, state):
                return {}
            def build(self):
                return StateGraph(State).add_node(self.think).add_edge(START, "think").compile()
        graph = App().build()
    """)
    clip = copy_nodes(script.shape(), ["think"])
    assert '.add_node("think_2", self.think)' in script.edit(Paste(clip))[-1]
    script.write(SOURCE)
    with pytest.raises(StepgraphError, match="Paste them into that graph"):
        plan_edits(script.shape(), [Paste(clip)])


def test_other_text_is_not_a_clip():
    with pytest.raises(StepgraphError, match="holds no nodes"):
        Clip.from_text("hello")


def test_a_subgraph_is_pasted_with_the_calls_that_build_it(script):
    script.write("""
        inner = StateGraph(State)
        inner.add_node("add", lambda state: {"x": state["x"] + 1})
        inner.add_edge(START, "add")
        graph = StateGraph(State).add_node("sub", inner.compile()).add_edge(START, "sub").compile()
    """)
    clip = copy_nodes(script.shape(), ["sub"])
    script.path = script.path.with_name("other.py")
    script.write("graph = StateGraph(State).add_edge(START, END).compile()\n")
    script.edit(Paste(clip), AddEdge(START, "sub"))
    assert script.graph().invoke({"x": 1}) == {"x": 2}


KEYED = """
    import operator
    from typing import Annotated
    class Plan: ...
    def longer(old, new):
        return max(old, new, key=len)
    class Rich(State):
        notes: Annotated[list[str], operator.add]
        plan: Plan
        best: Annotated[str, longer]
    def note(state: Rich):
        return {"notes": [f"{state['x']} {state.get('plan')}"]}
    def rank(state: Rich):
        return {"best": "this"}
    graph = StateGraph(Rich).add_node(note).add_node(rank).add_edge(START, "note").compile()
"""


def test_pasted_nodes_bring_the_keys_that_they_use(script):
    script.write(KEYED)
    note, rank = (copy_nodes(script.shape(), [name]) for name in ("note", "rank"))
    script.path = script.path.with_name("other.py")
    script.write("graph = StateGraph(State).add_edge(START, END).compile()\n")
    changed = script.edit(Paste(Clip.from_text(note.to_text())), AddEdge(START, "note"))
    keys = [line for line in changed if line.startswith("+    ") and "return" not in line]
    assert keys == ["+    notes: Annotated[list[str], operator.add]", "+    plan: Any"]
    assert script.graph().invoke({"x": 1, "notes": ["a"]})["notes"] == ["a", "1 None"]
    assert "'best', whose reducer is not in this file" in script.refusal(Paste(rank))[1]
