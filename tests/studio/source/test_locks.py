import subprocess
import sys

from engine.constants import START
from studio.source.edits import AddEdge, AddNode
from studio.source.reading.locks import find_locks
from tests.command import CHECKOUT


def test_each_lock_gives_its_reason_and_line(script):
    script.write("""
        def route(state) -> Literal["a"]:
            return "a"

        def extend(other):
            other.add_node("far", a)

        inner = StateGraph(State)
        for name in ("one", "two"):
            inner.add_node(name, a)
        inner.add_edge(START, "one")

        g = StateGraph(State)
        g.add_node(a)
        g.add_node("inner", inner.compile())
        g.add_node("b".upper(), b)
        if True:
            g.add_node("maybe", b)
        g.add_sequence([("s1", a), ("S2".lower(), b)])
        extend(g)
        g.add_edge(START, "a")
        g.add_conditional_edges("inner", route)
        g.add_conditional_edges("a", route, dict(a="inner"))
        graph = g.compile()
    """)
    locks = find_locks(script.shape())
    expected = {
        ("inner", "one"): ("loop", "inner.add_node(name, a)"),
        ("inner", "two"): ("loop", "inner.add_node(name, a)"),
        ("B",): ("computed", 'g.add_node("b".upper(), b)'),
        ("maybe",): ("condition", 'g.add_node("maybe", b)'),
        ("s1",): ("add_sequence", 'g.add_sequence([("s1", a), ("S2".lower(), b)])'),
        ("s2",): ("add_sequence", 'g.add_sequence([("s1", a), ("S2".lower(), b)])'),
        ("far",): ("away from", 'other.add_node("far", a)'),
    }
    assert locks.nodes.keys() == expected.keys()
    for path, (word, line) in expected.items():
        assert word in locks.nodes[path].reason
        assert script.line(locks.nodes[path].place.line) == line
    assert locks.edges.keys() == {((), "s1", "s2"), ((), "a", "inner")}
    assert "not written out" in locks.edges[(), "a", "inner"].reason
    assert not locks.graphs
    assert "condition" in script.refusal(AddEdge("a", "maybe"))[1]


def test_a_graph_in_a_library_is_locked_whole(script):
    script.path = script.path.parent / "site-packages" / "agent.py"
    script.path.parent.mkdir()
    script.write('graph = StateGraph(State).add_node(a).add_edge(START, "a").compile()')
    locks = find_locks(script.shape())
    assert "library" in locks.graphs[()].reason
    assert locks.nodes["a",] == locks.edges[(), START, "a"] == locks.graphs[()]
    assert "library" in script.refusal(AddNode("c"))[1]


def test_reading_does_not_import_libcst():
    readers = ("change", "edits.foresee", "reading.locks", "reading.node_options", "reading.state", "sketch")
    modules = ", ".join(f"studio.source.{name}" for name in readers)
    code = f"import sys, {modules}; sys.exit('libcst' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], cwd=CHECKOUT).returncode == 0
