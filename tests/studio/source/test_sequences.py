import pytest

from engine.constants import END, START
from studio.source import edits as e
from studio.source.reading.locks import find_locks

GRAPH = """
    g = StateGraph(State)
    g.add_sequence([
        a,  # first
        ("second", b),
    ])
    g.add_edge(START, "a")
    graph = g.compile()
"""


def test_the_nodes_and_edges_of_a_sequence_are_not_locked(script):
    script.write(GRAPH)
    locks = find_locks(script.shape())
    assert not locks.nodes
    assert not locks.edges


@pytest.mark.parametrize(
    ("edit", "added"),
    [
        (e.RenameNode("a", "one"), ['    ("one", a),  # first', 'g.add_edge(START, "one")']),
        (e.RenameNode("second", "two"), ['    ("two", b),']),
        (e.AddEdge("second", END), ['g.add_edge("second", END)']),
    ],
)
def test_a_sequence_stays_where_it_can(script, edit, added):
    script.write(GRAPH)
    assert [line[1:] for line in script.edit(edit) if line[0] == "+"] == added


def test_a_sequence_is_written_out_with_its_comments_when_it_is_broken(script):
    script.write(GRAPH)
    script.edit(e.AddNode("mid"), e.InsertNode("mid", "a", "second"))
    assert {(edge.source, edge.target) for edge in script.shape().edges} == {
        (START, "a"),
        ("a", "mid"),
        ("mid", "second"),
    }
    assert '# first\ng.add_node("a", a)\ng.add_node("second", b)\n' in script.text
    assert "add_sequence" not in script.text


def test_a_sequence_that_is_listed_elsewhere_is_refused(script):
    script.write('steps = [a, b]\ngraph = StateGraph(State).add_sequence(steps).add_edge(START, "a").compile()')
    assert "does not spell out" in script.refusal(e.RemoveNode("b"))[1]
