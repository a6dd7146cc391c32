import pytest

from engine.worker.shape import END, START
from studio.errors import StepgraphError
from studio.source.edits import AddEdge, RemoveEdge, RemoveNode
from studio.source.rewrite import plan_edits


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


@pytest.mark.parametrize(
    ("function", "wiring", "culprit"),
    [
        ('def route(state):\n    return "b"', ROUTED, 'return "b"'),
        ('def route(state) -> Literal["b", END]:\n    return END', ROUTED, "def route(state) -> Literal"),
        ('def route(state):\n    return "go"', MAPPED, 'return "go"'),
        ('def route(state):\n    return state["x"]', MAPPED, 'return state["x"]'),
        ('def route(state):\n    return [Send("b", {})]', MAPPED, "return [Send"),
        ('def a(state):\n    return Command(goto="b")', "", "return Command"),
        ('def a(state) -> Command[Literal["b"]]:\n    return Command()', "", "def a(state) ->"),
        ("", 'for name in ["b"]:\n    g.add_edge("a", name)', 'g.add_edge("a", name)'),
        ("", 'if False:\n    g.add_edge("a", "b")', 'g.add_edge("a", "b")'),
        ('PAUSES = ["b"]', "g.compile(interrupt_before=PAUSES)", "PAUSES ="),
        ('TO = ["b", END]', 'g.add_conditional_edges("a", lambda state: END, TO)', "g.add_conditional_edges"),
    ],
)
def test_a_node_stays_while_something_left_behind_needs_it(script, function, wiring, culprit):
    graph_with(script, wiring, function)
    assert script.refusal(RemoveNode("b"))[0].startswith(culprit)


def test_a_router_and_its_target_can_go_together_in_any_order(script):
    graph_with(script, ROUTED, 'def route(state) -> Literal["b"]:\n    return "b"')
    script.edit(RemoveNode("b"), RemoveEdge("a", "b"), AddEdge(START, END), RemoveNode("a"))
    assert script.text.endswith("g = StateGraph(State)\ng.add_edge(START, END)\ngraph = g.compile()\n")


def test_a_conditional_edge_goes_only_if_its_router_never_takes_it(script):
    graph_with(script, MAPPED, 'def route(state):\n    return "stop"')
    assert script.refusal(RemoveEdge("a", END))[0] == 'return "stop"'
    assert script.edit(RemoveEdge("a", "b"))[1] == '+g.add_conditional_edges("a", route, {"stop": END})'


@pytest.mark.parametrize(("before", "after"), [('{"a": "1", "b": "2"}', '{"a": "1"}'), ('("a", "b")', '("a",)')])
def test_a_destination_goes_with_its_node(script, before, after):
    graph_with(script, f'g.add_node("c", a, destinations={before})')
    assert script.edit(RemoveNode("b"))[-1] == f'+g.add_node("c", a, destinations={after})'


def test_a_library_router_is_blamed_at_the_users_call(script):
    wiring = 'g.add_node("tools", ToolNode([]))\ng.add_conditional_edges("a", tools_condition)'
    graph_with(script, wiring, "from langgraph.prebuilt import ToolNode, tools_condition")
    assert script.refusal(RemoveNode("tools"))[0] == 'g.add_conditional_edges("a", tools_condition)'


def test_the_only_entry_stays(script):
    graph_with(script, "")
    assert script.refusal(RemoveNode("a"))[0] == 'g.add_edge(START, "a")'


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


def test_a_compile_call_away_from_the_builder_is_checked_too(script):
    script.write("""
        def make():
            return StateGraph(State).add_node(a).add_node(b).add_edge(START, "a")

        graph = make().compile(interrupt_after=["b"])
    """)
    assert script.refusal(RemoveNode("b"))[0].startswith("graph = make()")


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
