"""A node's name that gets to a router or a `goto` by a detour is followed, or the edit is refused."""

import pytest

from studio.source.edits import RemoveNode, RenameNode

NODES = 'g = StateGraph(State)\ng.add_node("a", a)\ng.add_node("b", b)\ng.add_edge(START, "a")\n'
OTHER = 'other = StateGraph(State).add_node("b", b).add_edge(START, "b")\n'
COMPILE = "\ngraph = g.compile()"


@pytest.mark.parametrize("edit", [RenameNode("b", "z"), RemoveNode("b")])
@pytest.mark.parametrize(
    ("code", "culprit"),
    [
        ('def c(s):\n    return {"x": "b"}\ng.add_node(c)\ng.add_conditional_edges("c", lambda s: s["x"])', "return {"),
        ('def jump(to):\n    return lambda s: Command(goto=to)\ng.add_node("c", jump("b"))', 'g.add_node("c"'),
        ('if not g:\n    g.add_conditional_edges("a", lambda s: "b")', "g.add_conditional_edges"),
        ('def wire(h):\n    h.add_conditional_edges("a", lambda s: "b", ["b"])\nwire(g)', "h.add_conditional_edges"),
        (
            f'def go():\n    return Command(goto="b")\ng.add_node("c", lambda s: go())\n{OTHER}'
            'other.add_node("d", lambda s: go())',
            'other.add_node("d"',
        ),
    ],
)
def test_a_name_that_would_be_left_behind_or_taken_from_another_graph_is_refused(script, edit, code, culprit):
    script.write(NODES + code + COMPILE)
    assert script.refusal(edit)[0].startswith(culprit)


def test_a_computed_router_is_no_obstacle_where_the_name_is_only_a_key(script):
    script.write(NODES + 'g.add_conditional_edges("a", lambda s: s["b"] or s.get("b"))' + COMPILE)
    assert script.edit(RenameNode("b", "z")) == ['-g.add_node("b", b)', '+g.add_node("z", b)']


def test_a_list_of_pauses_that_another_graph_shares_stays(script):
    pausing = ".compile(interrupt_before=PAUSES)\n"
    script.write(f'PAUSES = ["b"]\n{OTHER}other{pausing}{NODES}graph = g{pausing}')
    assert script.refusal(RenameNode("b", "z"))[0].startswith("other.compile")


def test_a_router_that_a_distant_graph_shares_gets_a_path_map(script):
    root = script.path.parent
    (root / "langgraph.json").write_text("{}")
    (root / "far_routes.py").write_text('def route(state):\n    return "b"\n')
    (root / "far").mkdir()
    (root / "far" / "other.py").write_text('from far_routes import route\nh.add_conditional_edges("a", route)\n')
    script.write(f'from far_routes import route\n{NODES}g.add_conditional_edges("a", route){COMPILE}')
    assert script.edit(RenameNode("b", "z"))[-1] == '+g.add_conditional_edges("a", route, {"b": "z"})'


@pytest.mark.parametrize(
    "template",
    [
        'def c(s):\n    to = NAME if s else "a"\n    if to in (NAME, END):\n        return Command(goto=to)\n'
        "g.add_node(c)",
        "def logged(f):\n    return lambda s: f(s)\ndef c(s):\n    return Command(goto=NAME)\n"
        'g.add_node("c", logged(c))',
        "def main():\n    graph.invoke({}, interrupt_after=[NAME])\n    graph.update_state({}, {}, as_node=NAME)",
    ],
)
def test_a_rename_follows_comparisons_wrapped_functions_and_calls_on_the_graph(script, template):
    script.write(NODES + template.replace("NAME", '"b"') + COMPILE)
    script.edit(RenameNode("b", "z"))
    assert template.replace("NAME", '"z"') in script.text


def test_a_pruned_router_loses_the_variables_that_only_the_branch_read(script):
    router = """
def route(state):
    unused = state["x"]
    noted = print(state)
    x = state.get("x")
    size = len(x)
    if size and noted:
        return "b"
    return END
"""
    script.write(f'{router}{NODES}g.add_conditional_edges("a", route){COMPILE}')
    script.edit(RemoveNode("b"))
    assert '    unused = state["x"]\n    noted = print(state)\n    return END\n' in script.text


def test_a_loop_that_only_sends_to_a_removed_node_goes(script):
    router = """
def route(state):
    sends = []
    for each in state["x"]:
        sends.append(Send("b", each))
    sends += [Send("a", state)]
    return sends
"""
    script.write(f'{router}{NODES}g.add_conditional_edges("a", route){COMPILE}')
    script.edit(RemoveNode("b"))
    assert '    sends = []\n    sends += [Send("a", state)]\n' in script.text
