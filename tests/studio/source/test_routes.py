import pytest

from engine.constants import END
from studio.layout.diagram import diagram_of, estimated_width
from studio.source.reading.inferred_edges import with_inferred_edges
from tests.built import built_shape, write


def inferred(shape):
    return {(edge.source, edge.target, edge.kind) for edge in shape.edges if edge.inferred}


@pytest.mark.parametrize(
    ("body", "targets", "is_known"),
    [
        ('return "b" if state["a"] == "a" else END', {"b", END}, True),
        ("return SECOND", {"b"}, True),
        ('return [Send("b", {"to": "a"}) for _ in range(2)]', {"b"}, True),
        ('to = "a"\n    if state:\n        to = END\n    return to', {"a", END}, True),
        ('sends = []\n    sends.append(Send(node="b", arg={}))\n    return sends', {"b"}, True),
        ('return {1: "a", 2: SECOND}.get(state["x"], END)', {"a", "b", END}, True),
        ('def inner():\n        return "a"\n    return "b"', {"b"}, True),
        ('return route(state) if state else "b"', {"b"}, True),
        ('return list(Send(name, {}) for name in ("a", "b"))', {"a", "b"}, True),
        ('def same(name):\n        return name\n    return same("a") if state else same(name=END)', {"a", END}, True),
        ("from elsewhere import FAR, choose\n    return FAR if state else choose(state)", {"b", END}, True),
        ('return "typo"', set(), True),
        ('if state:\n        return state["a"]\n    return END', {END}, False),
        ('SECOND = state["x"]\n    return SECOND', set(), False),
        ('return "a" + state["x"]', set(), False),
    ],
)
def test_a_routers_targets_are_read_from_its_body(script, body, targets, is_known):
    graph = 'StateGraph(State).add_node(a).add_node(b).add_edge(START, "a").add_conditional_edges("a", route)'
    script.path.with_name("elsewhere.py").write_text('FAR = "b"\ndef choose(state): return "__end__"')
    script.write(f'SECOND = "b"\ndef route(state):\n    {body}\ngraph = {graph}.compile()')
    shape = with_inferred_edges(script.shape())
    assert inferred(shape) == {("a", target, "router") for target in targets}
    assert shape.routers[0].targets_known == is_known
    assert with_inferred_edges(shape) == shape


def test_gotos_are_drawn_in_the_graph_that_they_address(script):
    script.write("""
        def jump(state):
            if state["x"]:
                return Command(goto="b", graph=Command.PARENT)
            return Command(update={"x": "b"}, goto=["a", END])

        def declared(state) -> Command[Literal["b"]]:
            return Command(goto="b" if state else END)

        inner = StateGraph(State).add_node(jump).add_node(a).add_node(b).add_edge(START, "jump").compile()
        g = StateGraph(State).add_node("inner", inner).add_node(b).add_node(declared)
        g.add_conditional_edges(START, lambda state: "inner")
        graph = g.compile()
    """)
    shape = with_inferred_edges(script.shape())
    assert inferred(shape) == {("inner", "b", "goto"), ("declared", END, "goto"), ("__start__", "inner", "router")}
    assert inferred(shape.nodes[0].subgraph) == {("jump", "a", "goto"), ("jump", END, "goto")}


def test_a_file_that_is_gone_adds_nothing(script):
    script.write("graph = StateGraph(State).add_conditional_edges(START, lambda state: END).compile()")
    shape = script.shape()
    script.path.unlink()
    assert with_inferred_edges(shape) == shape


@pytest.mark.parametrize(
    ("function", "targets", "is_known"),
    [
        ('(state): return Command(goto=state["x"])', set(), False),
        ("(state): return Command(**state)", set(), False),
        ('(state): return Command(goto=state["x"] or "b")', {"b"}, False),
        ("(state): return Command(update=state)", set(), True),
        ('(state): return state["x"]', set(), True),
        ('(state) -> Command[Literal["a"] | Literal["b"]]: return Command(goto=state["x"])', {"a", "b"}, True),
    ],
)
def test_a_goto_that_cannot_be_read_is_drawn_as_unknown(script, function, targets, is_known):
    graph = 'StateGraph(State).add_node(jump).add_node(a).add_node(b).add_edge(START, "jump").compile()'
    shape = with_inferred_edges(built_shape(write(script.path, f"def jump{function}\ngraph = {graph}")))
    assert inferred(shape) == {("jump", target, "goto") for target in targets}
    assert diagram_of(shape, estimated_width).cards["jump",].targets_unknown != is_known


def test_tools_error_handlers_and_sends_past_a_path_map_are_followed(script):
    code = """
        def hand_over() -> Command:
            "Hands over."
            return Command(goto="b")

        def rescue(state): return Command(goto="c")
        def route(state): return Send("c", {}) if state else "on"

        g = StateGraph(MessagesState).add_node(ToolNode([hand_over])).add_node(b).add_node(c)
        g.add_node(a, error_handler=rescue)
        g.add_conditional_edges(START, route, {"on": "a"})
        graph = g.compile()
    """
    shape = with_inferred_edges(built_shape(write(script.path, code)))
    assert inferred(shape) == {("tools", "b", "goto"), ("a", "c", "goto"), ("__start__", "c", "router")}


def test_modules_that_import_everything_from_each_other_are_read_once(script):
    script.path.with_name("ping.py").write_text("from pong import *\n")
    script.path.with_name("pong.py").write_text("from ping import *\n")
    script.write("""
        from ping import *

        def route(state):
            return str(state["x"]) if state["x"] else "a"

        graph = StateGraph(State).add_node(a).add_conditional_edges(START, route).compile()
    """)
    assert [edge.target for edge in with_inferred_edges(script.shape()).edges] == ["a"]
