from textwrap import indent

import pytest

from engine.constants import END, START
from studio.errors import StepgraphError
from studio.source.edits import AddEdge, RemoveEdge, RemoveNode
from studio.source.planning import plan_edits


def graph_with(script, wiring, functions="", options=""):
    nodes = 'g = StateGraph(State)\ng.add_node(a)\ng.add_node(b)\ng.add_edge(START, "a")\n'
    script.write(f"{functions}\n{nodes}{wiring}\ngraph = g.compile({options})\n")


def test_a_node_takes_everything_that_names_it_but_its_function(script):
    script.write("""
        def route(state):
            return "done"

        g = StateGraph(State)
        g.add_node("a", a)
        g.add_node("b", b)  # goes along
        g.add_node("c", b)
        g.add_edge(START, "a")
        g.add_edge(["a", "b"], "c")
        g.add_edge("b", END)
        g.add_edge("b", END)
        g.add_conditional_edges("b", route, {"done": END})
        g.add_conditional_edges(
            "a",
            route,
            {
                "done": END,  # stays
                # So does this.
                "more": "b",  # goes
            },
        )
        graph = g.compile(interrupt_before=["a", "b"], interrupt_after=["b"])
    """)
    assert sorted(script.edit(RemoveNode("b"))) == sorted(
        [
            '-g.add_node("b", b)  # goes along',
            '-g.add_edge(["a", "b"], "c")',
            '+g.add_edge(["a"], "c")',
            '-g.add_edge("b", END)',
            '-g.add_edge("b", END)',
            '-g.add_conditional_edges("b", route, {"done": END})',
            '-        "more": "b",  # goes',
            '-graph = g.compile(interrupt_before=["a", "b"], interrupt_after=["b"])',
            '+graph = g.compile(interrupt_before=["a"])',
        ]
    )


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('interrupt_before=["b", "a"]', 'interrupt_before=["a"]'),
        ('interrupt_before=["b"]', ""),
        ('interrupt_before=["b"], name="n"', 'name="n"'),
        ('\n    name="n",  # why\n    interrupt_before=["b"],\n', '\n    name="n",  # why\n'),
        ('\n    interrupt_before=["b"],  # why\n    name="n"\n', '\n    name="n"\n'),
        ('interrupt_before=[\n    "a",  # why\n    "b"\n]', 'interrupt_before=[\n    "a"  # why\n]'),
        ('interrupt_before=["a",\n                  "b"]', 'interrupt_before=["a"]'),
    ],
)
def test_lists_keep_their_layout(script, before, after):
    graph_with(script, "", options=before)
    script.edit(RemoveNode("b"))
    assert script.text.endswith(f"g.compile({after})\n")


ROUTED = 'g.add_conditional_edges("a", route)'
MAPPED = 'g.add_conditional_edges("a", route, {"go": "b", "stop": END})'


THREE_WAYS = 'g.add_conditional_edges("a", route, ["a", "b", END])'


@pytest.mark.parametrize(
    ("function", "wiring", "culprit"),
    [
        ('def route(state):\n    return state["x"]', THREE_WAYS, 'return state["x"]'),
        ('def route(state):\n    while state:\n        return "b"\n    return "a"', THREE_WAYS, 'return "b"'),
        ('def a(state) -> Command[Literal["b"]]:\n    return Command(goto=state["x"])', "", "return Command"),
        ("", 'for name in ["b"]:\n    g.add_edge("a", name)', 'g.add_edge("a", name)'),
        ("", 'if False:\n    g.add_edge("a", "b")', 'g.add_edge("a", "b")'),
        ("", 'g.add_conditional_edges("a", lambda state: END, dict(go="b"))', "g.add_conditional_edges"),
        (
            'def route(state):\n    return ["a", "b", END]\n'
            'other = StateGraph(State).add_conditional_edges("z", route)',
            THREE_WAYS,
            "other = ",
        ),
    ],
)
def test_a_node_stays_while_something_left_behind_needs_it(script, function, wiring, culprit):
    graph_with(script, wiring, function)
    assert script.refusal(RemoveNode("b"))[0].startswith(culprit)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('# Why.\nif p:\n  return "b"\n\nreturn END', "return END"),
        ('if p:\n  return END\n# Else.\nreturn "b"', "return END"),
        ('if p:\n  print(1)\n  return "b"\nelse:\n  # Stays.\n  return END', "# Stays.\nreturn END"),
        ('if p:\n  return "b"\nelif q:\n  return "a"\nreturn END', 'if q:\n  return "a"\nreturn END'),
        ('if p:\n  return "a"\nelif q:\n  return "b"\nelse:\n  return END', 'if p:\n  return "a"\nelse:\n  return END'),
        ('if p:\n  return "a"\nelif q:\n  return END\nelse:\n  return "b"', 'if p:\n  return "a"\nelse:\n  return END'),
        ('to = END\nif p:\n  to = "b"\nreturn to', "to = END\nreturn to"),
        ('return "b" if state["b"] else END', "return END"),
        ('return [Send("b", {}), Send("a", {})]', 'return [Send("a", {})]'),
        ('return "b"', 'return "a"'),
    ],
)
def test_a_router_loses_the_code_that_chose_a_removed_node(script, before, after):
    graph_with(script, ROUTED, f'def route(state) -> Literal["a", "b", END]:\n{indent(before, "  ")}\n')
    script.edit(RemoveNode("b"))
    assert f'def route(state) -> Literal["a", END]:\n{indent(after, "  ")}\n\n' in script.text


def test_a_goto_to_a_removed_node_goes_and_its_update_stays(script):
    graph_with(script, "", 'def a(state) -> Command[Literal["b"]]:\n    return Command(update={"x": 1}, goto="b")')
    script.edit(RemoveNode("b"))
    assert 'def a(state) -> Command:\n    return Command(update={"x": 1})' in script.text
    assert "Literal" not in script.text


def test_a_router_goes_with_its_last_target(script):
    graph_with(script, 'g.add_conditional_edges("a", route, ["b"])', 'def route(state):\n    return [Send("b", {})]')
    assert script.edit(RemoveNode("b")) == ["-g.add_node(b)", '-g.add_conditional_edges("a", route, ["b"])']


def test_a_function_goes_on_request_with_the_imports_that_only_it_used(script):
    nodes = script.path.with_name("removed_nodes.py")
    nodes.write_text(
        "import json\nfrom os import (\n    name,\n    sep,\n)\n\n\n"
        "# About c.\ndef c(state):\n    return json, name\n\n\nX = sep\n"
    )
    graph_with(script, "g.add_node(c)", "from removed_nodes import X, c\nassert X")
    change = plan_edits(script.shape(), [RemoveNode("c", with_function=True)])
    change.apply()
    assert change.needs_review
    assert nodes.read_text() == "from os import (\n    sep,\n)\n\n\nX = sep\n"
    assert "from removed_nodes import X\n" in script.text


def test_a_function_that_is_still_used_is_not_removed(script):
    graph_with(script, 'g.add_node("c", b)')
    assert script.refusal(RemoveNode("b", with_function=True))[0] == 'g.add_node("c", b)'


def test_a_router_and_its_target_can_go_together_in_any_order(script):
    graph_with(script, ROUTED, 'def route(state) -> Literal["b"]:\n    return "b"')
    script.edit(RemoveNode("b"), RemoveEdge("a", "b"), AddEdge(START, END), RemoveNode("a"))
    assert script.text.endswith("g = StateGraph(State)\ng.add_edge(START, END)\ngraph = g.compile()\n")


def test_a_branch_that_is_never_taken_goes_from_the_path_map_alone(script):
    graph_with(script, MAPPED, 'def route(state):\n    return "stop"')
    assert script.edit(RemoveEdge("a", "b"))[1] == '+g.add_conditional_edges("a", route, {"stop": END})'


@pytest.mark.parametrize(("before", "after"), [('{"a": "1", "b": "2"}', '{"a": "1"}'), ('("a", "b")', '("a",)')])
def test_a_destination_goes_with_its_node(script, before, after):
    graph_with(script, f'g.add_node("c", a, destinations={before})')
    assert script.edit(RemoveNode("b"))[-1] == f'+g.add_node("c", a, destinations={after})'


def test_a_library_router_with_one_way_left_becomes_an_edge(script):
    wiring = 'g.add_node("tools", ToolNode([]))\ng.add_conditional_edges("a", tools_condition)'
    graph_with(script, wiring, "from langgraph.prebuilt import ToolNode, tools_condition")
    assert script.edit(RemoveNode("tools"))[-1] == '+g.add_edge("a", END)'


def test_even_the_only_entry_can_go(script):
    graph_with(script, "")
    assert '-g.add_edge(START, "a")' in plan_edits(script.shape(), [RemoveNode("a")]).diff()


def test_an_emptied_block_stays_valid(script):
    graph_with(script, 'with nullcontext():\n    g.add_edge("a", "b")', "from contextlib import nullcontext")
    assert script.edit(RemoveEdge("a", "b")) == ['-    g.add_edge("a", "b")', "+    pass"]


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("g.add_node(b)", "g.add_node('c', b)", "has changed"),
        ("g = ", "\ng = ", "has changed"),
        ("g = ", "g = = ", "Mend"),
    ],
)
def test_a_file_that_no_longer_matches_its_graph_is_not_edited(script, old, new, reason):
    graph_with(script, "")
    shape = script.shape()
    script.path.write_text(script.text.replace(old, new))
    with pytest.raises(StepgraphError, match=reason):
        plan_edits(shape, [RemoveNode("b")])


def test_a_compile_call_away_from_the_builder_is_mended_too(script):
    script.write("""
        def make():
            return StateGraph(State).add_node(a).add_node(b).add_edge(START, "a")

        graph = make().compile(interrupt_after=["b"])
    """)
    assert script.edit(RemoveNode("b"))[-1] == "+graph = make().compile()"


def test_another_builder_in_the_same_attribute_is_left_alone(script):
    script.write("""
        class App:
            def first(self):
                self.g = StateGraph(State)
                self.g.add_node("b", a)

            def second(self):
                self.g = StateGraph(State)
                self.g.add_node("b", b)
                return self.g.add_edge(START, END).compile()

        graph = App().second()
    """)
    assert script.edit(RemoveNode("b")) == ['-        self.g.add_node("b", b)']
