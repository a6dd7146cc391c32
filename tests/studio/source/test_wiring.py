import pytest

from engine.constants import END, START
from studio.source import edits as e
from studio.source.reading.node_options import read_options

ROUTE = 'def route(state) -> Literal["b", "__end__"]:\n    return "b" if state["x"] else END\n'


def graph_with(script, wiring, functions=""):
    nodes = (
        'g = StateGraph(State)\ng.add_node("a", a)\ng.add_node("b", b)\ng.add_node("c", b)\ng.add_edge(START, "a")\n'
    )
    script.write(f"{functions}\n{nodes}{wiring}\ngraph = g.compile()\n")


def added(lines):
    return [line[1:] for line in lines if line[0] == "+"]


@pytest.mark.parametrize(
    ("wiring", "edit", "expected"),
    [
        ('g.add_edge("a", "b")  # why', e.ReconnectEdge("a", "b", "c", "b"), ['g.add_edge("c", "b")  # why']),
        ('g.set_finish_point("a")', e.ReconnectEdge("a", END, "a", "b"), ['g.add_edge("a", "b")']),
        ('g.add_edge("a", "b")', e.InsertNode("c", "a", "b"), ['g.add_edge("a", "c")', 'g.add_edge("c", "b")']),
        ('g.add_edge("a", "c")\ng.add_edge("b", "c")', e.MakeJoin(("a", "b"), "c"), ['g.add_edge(["a", "b"], "c")']),
        ('g.add_edge(["a", "b"], "c")', e.SplitJoin("c"), ['g.add_edge("a", "c")', 'g.add_edge("b", "c")']),
        ("", e.SetEntryPoint("b"), ['g.add_edge(START, "b")']),
    ],
)
def test_a_call_is_changed_where_it_stands(script, wiring, edit, expected):
    graph_with(script, wiring)
    assert added(script.edit(edit)) == expected


def test_a_new_router_is_typed_and_takes_the_place_of_fixed_edges(script):
    graph_with(script, 'g.add_edge("a", "b")')
    changed = script.edit(e.AddRouter("a", ("b", "c")))
    assert '+def route_a(state: State) -> Literal["b", "c"]:' in changed
    assert changed[-2:] == ['-g.add_edge("a", "b")', '+g.add_conditional_edges("a", route_a)']
    assert [name for step in script.graph().stream({"x": 1}) for name in step] == ["a", "b"]


@pytest.mark.parametrize(
    ("edit", "hint", "answer", "path_map"),
    [
        (e.AddBranch("a", "c"), '"b", "__end__", "c"', "b", ""),
        (e.AddBranch("a", "c", "new"), '"b", "__end__", "new"', "b", ', {"b": "b", END: END, "new": "c"}'),
        (e.RelabelBranch("a", "b", None, "yes"), '"yes", "__end__"', "yes", ', {"yes": "b", END: END}'),
        (e.RetargetBranch("a", "b", None, "c"), '"c", "__end__"', "c", ""),
    ],
)
def test_a_branch_changes_in_the_hint_the_body_and_the_path_map(script, edit, hint, answer, path_map):
    graph_with(script, 'g.add_conditional_edges("a", route)', ROUTE)
    script.edit(edit)
    assert f'-> Literal[{hint}]:\n    return "{answer}" if' in script.text
    assert f'g.add_conditional_edges("a", route{path_map})' in script.text


def test_a_goto_is_reconnected_in_its_function(script):
    graph_with(script, "", 'def a(state) -> Command[Literal["b"]]:\n    return Command(goto="b")')
    changed = added(script.edit(e.ReconnectEdge("a", "b", "a", END)))
    assert changed == ['def a(state) -> Command[Literal["__end__"]]:', "    return Command(goto=END)"]


def test_options_are_written_read_and_taken_out_again(script):
    graph_with(script, "")
    script.edit(e.SetRetry("a", 5), e.SetCache("a", True, 60), e.SetDefer("a", True))
    assert 'g.add_node(\n    "a",\n    a,\n    retry_policy=RetryPolicy(max_attempts=5),\n' in script.text
    options = read_options(script.shape(), "a")
    assert (options.attempts, options.cached, options.cache_seconds, options.deferred) == (5, True, 60, True)
    assert script.graph().cache is not None
    script.edit(e.SetRetry("a", None), e.SetCache("a", False), e.SetDefer("a", False))
    assert "Policy" not in script.text


def test_a_shared_policy_is_left_to_the_other_nodes(script):
    policy = "from langgraph.types import RetryPolicy\nSLOW = RetryPolicy(initial_interval=2)"
    graph_with(script, 'g.add_node("d", a, retry_policy=SLOW, defer=len("x") > 0)', policy)
    options = read_options(script.shape(), "d")
    assert (options.attempts, list(options.locks)) == (3, ["defer"])
    assert "retry_policy=RetryPolicy(initial_interval=2, max_attempts=9)" in script.edit(e.SetRetry("d", 9))[-1]
    assert policy in script.text


@pytest.mark.parametrize(
    ("edit", "reason"),
    [
        (e.MakeJoin(("a",), "c"), "two or more"),
        (e.SplitJoin("c"), "No join"),
        (e.AddRouter("a", ("c",)), "already has a router"),
        (e.AddBranch("b", "c"), "has no router"),
        (e.AddBranch("a", "c", "b"), "already leads to"),
        (e.RenameNode(START, "z"), "same in every graph"),
        (e.SetRetry("a", 0), "1 or more"),
    ],
)
def test_senseless_edits_are_refused(script, edit, reason):
    graph_with(script, 'g.add_conditional_edges("a", route)', ROUTE)
    assert reason in script.refusal(edit)[1]


def test_an_edit_that_changes_nothing_does_not_disturb_the_next(script):
    script.write("""
        g = StateGraph(State).add_node(a).add_node(b).add_edge(START, "a")
        g.add_conditional_edges("a", lambda state: "b", ["b"])
        graph = g.compile()
    """)
    changed = script.edit(e.RetargetBranch("a", "b", None, "b"), e.RemoveRouter("a"))
    assert changed == ['-g.add_conditional_edges("a", lambda state: "b", ["b"])']
