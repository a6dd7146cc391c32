from dataclasses import replace

import pytest

from engine.constants import END, START
from studio.source.edits import AddEdge, RemoveEdge
from studio.source.planning import plan_edits
from studio.source.reading.inferred_edges import with_inferred_edges
from studio.source.reading.locks import find_locks
from studio.source.sketch import graphs_in, sketch_graph
from studio.source.syntax.document import SourceError
from tests.built import built_shape, code_at, write

PARTS = '''
from enum import Enum

LAST = "last"

class Step(str, Enum):
    FIRST = "first"

def far(state) -> Command[Literal["last"]]:
    """Lives elsewhere."""
    return Command(goto=LAST)

def pick(state):
    return LAST if state else END

inner = StateGraph(State).add_node(a).add_edge(START, "a").compile(name="inner")
'''

STYLES = {
    "statements": """
        g = StateGraph(State)
        g.add_node("one", a, defer=True)
        g.add_node(node="two", action=b)
        g.add_node(c)
        g.set_entry_point("one")
        g.add_edge(start_key=START, end_key="two")
        g.add_edge(["one", "two"], c.__name__)
        g.set_finish_point("c")
        graph = g.compile()
    """,
    "a chain": """
        graph = (
            StateGraph(State)
            .add_sequence([a, ("second", b), c])
            .add_edge(
                START,
                "a",
            )
            .compile()
            .with_config(recursion_limit=5)
        )
    """,
    "a reused variable": """
        graph = StateGraph(State)
        graph.add_node(a).add_edge(START, "a")
        first = graph.compile()
        graph = StateGraph(State)
        graph.add_node("first", first).add_edge(START, "first")
        graph = graph.compile()
    """,
    "a builder that grows after compile": """
        g = StateGraph(State).add_node(a).add_edge(START, "a")
        graph = g.compile()
        g.add_node(b)
    """,
    "a factory": """
        def make_node(word):
            async def say(state):
                "Says a word."
            return say

        def make():
            g = StateGraph(State)
            g.add_node(make_node("hi"))
            g.add_node("part", partial(b))
            g.add_edge(START, "say")
            return g

        graph = make().compile()
    """,
    "methods": """
        class Base:
            def think(self, state): return {}

        class Tool:
            def __call__(self, state): return {}

        class Agent(Base):
            def __init__(self):
                self.builder = StateGraph(State)
                self.wire()
                self.graph = self.builder.compile()

            def wire(self):
                self.builder.add_node(self.think)
                self.builder.add_node(Tool())
                self.builder.add_conditional_edges(START, self.route)

            def route(self, state) -> Literal["think", "Tool"]:
                return state["x"]

        graph = Agent().graph
    """,
    "routers and gotos": """
        MAP = {True: "b", 2: "b", "stop": END}
        def hinted(state) -> Command[Literal["a", "b"]] | dict: return state["x"]
        def bare(state): return Command(goto="c")
        def lost(state): return Command(goto=state["x"])

        g = StateGraph(State).add_node(a).add_node(b).add_node(hinted).add_node(bare).add_node(lost)
        g.add_node(c, destinations={"a": "again"})
        g.set_conditional_entry_point(lambda state: "a")
        g.add_conditional_edges("a", b, MAP)
        g.add_conditional_edges("b", c, ["c", END])
        graph = g.compile()
    """,
    "tools": """
        def add(x: int) -> int:
            "Adds."

        g = StateGraph(MessagesState).add_node(a).add_node(ToolNode([add])).add_edge(START, "a")
        g.add_conditional_edges("a", tools_condition)
        graph = g.compile()
    """,
    "other files": """
        import kit.parts as parts
        from kit import far
        from kit.parts import LAST, Step, inner

        def calls_inner(state):
            return inner.invoke(state)

        g = StateGraph(State).add_node(far).add_node(inner).add_node(calls_inner)
        g.add_node(LAST, parts.b)
        g.add_node(Step.FIRST, a)
        g.add_edge(START, Step.FIRST.value)
        g.add_conditional_edges("far", parts.pick)
        graph = g.compile()
    """,
    "an imported graph": "from kit.parts import inner as graph",
}


def unordered(shape):
    nodes = tuple(replace(node, subgraph=node.subgraph and unordered(node.subgraph)) for node in shape.nodes)
    return replace(shape, nodes=nodes, edges=set(shape.edges), routers=set(shape.routers))


def pairs(shape):
    return {(edge.source, edge.target) for edge in shape.edges}


@pytest.fixture
def file(tmp_path):
    write(tmp_path / "kit" / "parts.py", PARTS)
    (tmp_path / "kit" / "__init__.py").write_text("from .parts import *\n")
    return tmp_path / "my graph.py"


def sketch(file, code, name="graph"):
    return sketch_graph(write(file, code), name, file.parent)


@pytest.mark.parametrize("style", STYLES)
def test_a_sketch_is_the_shape_that_the_worker_reports(file, style):
    assert unordered(sketch(file, STYLES[style])) == unordered(with_inferred_edges(built_shape(file)))


def test_a_graph_that_cannot_load_is_drawn_and_can_be_mended(file):
    code = """
        from absent_package import model
        open("ran", "w")
        g = StateGraph(State)
        g.add_node(a)
        g.add_node("model", model)
        g.add_edge("a", "modle")
        graph = g.compile()
    """
    shape = sketch(file, code)
    assert [node.id for node in shape.nodes] == ["a", "model"]
    assert not find_locks(shape).nodes
    plan_edits(shape, [RemoveEdge("a", "modle"), AddEdge(START, "a"), AddEdge("a", "model")]).apply()
    assert pairs(sketch_graph(file, "graph", file.parent)) == {(START, "a"), ("a", "model")}


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ('for name in "bc": g.add_node(name, b)', "in a loop"),
        ('if c: g.add_edge("a", END)', "under a condition"),
        ('g.add_node("b" * 2, b)', "computed"),
        ('g.add_conditional_edges("a", lambda state: END, {x: x for x in "a"})', "computed"),
        ('to = [END]; to.append("a"); g.add_conditional_edges("a", b, to)', "computed"),
        ("c(g)", "handed to other code"),
        ("def more(): g.add_node(b)", "away from"),
    ],
)
def test_what_cannot_be_read_is_said_and_not_drawn(file, code, reason):
    shape = sketch(file, f'g = StateGraph(State).add_node(a).add_edge(START, "a")\n{code}\ngraph = g.compile()')
    assert ([node.id for node in shape.nodes], pairs(shape)) == (["a"], {(START, "a")})
    [gap] = shape.gaps
    assert code_at(gap.place) == code
    assert reason in gap.reason


def test_nodes_added_in_a_loop_are_drawn_locked_where_edges_name_them(file):
    shape = sketch(
        file,
        'g = StateGraph(State)\nfor name, node in (("a", a), ("b", b)): g.add_node(name, node)\n'
        'graph = g.add_edge(START, "a").add_edge("a", "b").compile()',
    )
    assert ([node.id for node in shape.nodes], pairs(shape)) == (["a", "b"], {(START, "a"), ("a", "b")})
    assert ["loop" in lock.reason for lock in find_locks(shape).nodes.values()] == [True, True]


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("from langgraph.prebuilt import create_react_agent\ngraph = create_react_agent(a, [])", "by a library"),
        ("if a: graph = StateGraph(State)\nelse: graph = StateGraph(dict)", "when the code runs"),
        ("graph = other\nother = graph.compile()", "when the code runs"),
        ("grape = StateGraph(State)", "Did you mean 'grape'"),
        ("graph = (", "Mend this first"),
    ],
)
def test_a_graph_that_cannot_be_read_at_all_is_refused(file, code, reason):
    with pytest.raises(SourceError, match=reason):
        sketch(file, code)


@pytest.mark.parametrize("result", ["return g.compile()", "yield g.compile()", "return g"])
def test_an_entry_may_be_a_module_and_a_factory(tmp_path, result):
    code = f"async def make(config):\n    g = StateGraph(State).add_edge(START, END)\n    {result}"
    write(tmp_path / "src" / "pack" / "flow.py", code)
    assert pairs(sketch_graph("pack.flow", "make", tmp_path)) == {(START, END)}


def test_a_lone_files_graphs_leave_out_its_subgraphs(file):
    code = """
        part = StateGraph(State).add_node(a).compile()
        app = StateGraph(State).add_node("part", part).compile()
        spare = StateGraph(State).add_node(b).compile()
    """
    assert [node.id for node in sketch(file, code, None).nodes] == ["part"]
    assert graphs_in(file, file.parent) == ["app", "spare"]
    assert graphs_in(write(file, "draft = StateGraph(State)"), file.parent) == ["draft"]


def test_a_node_that_calls_its_own_graph_is_drawn_once(file):
    code = """
        def again(state): return graph.invoke(state)
        graph = StateGraph(State).add_node(again).add_edge(START, "again").compile()
    """
    assert sketch(file, code).nodes == built_shape(file).nodes


def test_a_method_that_may_not_be_called_is_not_drawn(file):
    code = """
        class Agent:
            def __init__(self, is_large):
                self.builder = StateGraph(State).add_node(a)
                if is_large:
                    self.grow()

            def grow(self):
                self.builder.add_node(b)

        graph = Agent(False).builder
    """
    shape = sketch(file, code)
    assert [node.id for node in shape.nodes] == ["a"]
    assert [code_at(gap.place) for gap in shape.gaps] == ["self.builder.add_node(b)"]


def test_a_long_chain_is_read_and_a_deeper_one_is_refused(script):
    def sketch_chain(length):
        links = "".join(f'.add_node("n{number}", a)' for number in range(length))
        script.write(f"graph = StateGraph(State){links}.compile()")
        return sketch_graph(script.path, "graph", script.path.parent)

    assert len(sketch_chain(400).nodes) == 400
    with pytest.raises(SourceError, match="nested too deeply"):
        sketch_chain(5000)
