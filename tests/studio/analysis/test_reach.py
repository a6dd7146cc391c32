"""networkx is the oracle."""

import networkx as nx
from hypothesis import given
from hypothesis import strategies as st

from studio.analysis.reach import arrows_of, circles, components, reached_from


@given(st.lists(st.tuples(st.integers(0, 7), st.integers(0, 7)), min_size=1, max_size=16))
def test_components_circles_and_reach(pairs):
    arrows, graph, start = arrows_of(pairs), nx.DiGraph(pairs), pairs[0][0]
    found = components(arrows)
    ranks = {each: rank for rank, group in enumerate(found) for each in group}
    assert sorted(map(sorted, found)) == sorted(map(sorted, nx.strongly_connected_components(graph)))
    assert all(ranks[source] <= ranks[target] for source, target in pairs)
    assert set().union(*circles(arrows)) == set().union(*nx.simple_cycles(graph))
    assert reached_from(start, arrows) == {start, *nx.descendants(graph, start)}


def test_a_long_ring_is_one_circle():
    assert circles({number: [(number + 1) % 10_000] for number in range(10_000)}) == [set(range(10_000))]
