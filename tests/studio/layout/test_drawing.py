from dataclasses import replace
from itertools import combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.constants import END, START
from engine.worker.protocol.shape import EdgeShape, GraphShape, NodeShape
from studio.layout.diagram import diagram_of, estimated_width
from studio.layout.drawing import draw
from studio.layout.geometry import Point
from studio.layout.graphviz import Graphviz, GraphvizStopped
from studio.layout.placing import place, place_near
from studio.layout.ranking import skeleton_of
from tests.studio.layout.graphs import SUPPORT, fans, graph, tangle


@pytest.fixture(scope="module")
def graphviz():
    with Graphviz(600) as running:
        yield running


def drawn(shape, graphviz=None, known=None, direction="down"):
    diagram = diagram_of(shape, estimated_width, direction=direction)
    return draw(diagram, place(diagram, known or {}, graphviz))


def assert_tidy(drawing):
    for (path, box), (other, other_box) in combinations(drawing.boxes.items(), 2):
        assert path[:-1] != other[:-1] or not box.overlaps(other_box), f"{path} overlaps {other}"
    for (source, target), route in drawing.routes.items():
        points = [curve.at(step / 40) for curve in route.curves for step in range(41)]
        for path, box in drawing.boxes.items():
            if path[:-1] == source[:-1]:
                assert not any(map(box.grown(-1).holds, points)), f"{source} to {target} crosses {path}"
                assert not (route.label and route.label.overlaps(box))
    labels = [route.label for route in drawing.routes.values() if route.label]
    assert not any(first.overlaps(second) for first, second in combinations(labels, 2))


def assert_start_on_top_and_end_at_the_bottom(drawing):
    linked = {path for source, target in drawing.routes if source != target for path in (source, target)}
    boxes = {path: drawing.boxes[path] for path in {*linked, (START,), (END,)} if len(path) == 1}
    start, end = boxes.pop((START,)), boxes.pop((END,))
    assert start.bottom < end.top
    last = [boxes.get(source) for source, target in drawing.routes if target == (END,)]
    is_beside_a_hub = any(box and box.top < end.top < box.bottom for box in last)
    assert all(start.bottom < box.top and (box.bottom < end.top or is_beside_a_hub) for box in boxes.values())


@st.composite
def shapes(draw, depth=1):
    names = [f"n{index}" + "x" * draw(st.sampled_from([0, 0, 25])) for index in range(draw(st.integers(0, 8)))]
    inside = st.one_of(st.none(), st.none(), st.none(), shapes(depth - 1)) if depth else st.none()
    edge = st.builds(
        EdgeShape,
        st.sampled_from([START, *names]),
        st.sampled_from([*names, END]),
        st.sampled_from(["fixed", "router"]),
        st.sampled_from([None, "yes", "a much longer answer"]),
    )
    nodes = tuple(NodeShape(name, subgraph=draw(inside)) for name in names)
    return GraphShape(nodes, tuple(draw(st.lists(edge, max_size=16))))


@settings(max_examples=60)
@given(shape=shapes(), plain=st.booleans())
def test_any_graph_is_drawn_tidily(graphviz, shape, plain):
    drawing = drawn(shape, None if plain else graphviz)
    assert_tidy(drawing)
    assert_start_on_top_and_end_at_the_bottom(drawing)


@settings(max_examples=60)
@given(shape=shapes(), plain=st.booleans())
def test_any_graph_is_drawn_tidily_from_left_to_right(graphviz, shape, plain):
    drawing = drawn(shape, None if plain else graphviz, direction="right")
    assert_tidy(drawing)
    assert drawing.boxes[START,].right < drawing.boxes[END,].left


@pytest.mark.parametrize("direction", ["down", "right"])
def test_a_node_put_on_an_edge_gets_room_between_its_ends(direction):
    before = place(diagram_of(graph("START a", "a b", "b END"), estimated_width, direction=direction), {})
    diagram = diagram_of(graph("START a", "a new", "new b", "b END"), estimated_width, direction=direction)
    between = Point(*((a + b) / 2 for a, b in zip(before["a",], before["b",], strict=True)))
    drawing = draw(diagram, place_near(diagram, before, ("new",), between, (("a",), ("b",))))
    assert_tidy(drawing)
    along = [drawing.boxes[name,].centre[direction == "down"] for name in (START, "a", "new", "b", END)]
    assert along == sorted(set(along))


def test_a_node_put_into_a_tight_loop_joins_its_row(graphviz):
    edges = "START agent", "agent END", "tools agent"
    before = place(diagram_of(graph(*edges, "agent tools"), estimated_width), {}, graphviz)
    diagram = diagram_of(graph(*edges, "agent new", "new tools"), estimated_width)
    drawing = draw(diagram, place_near(diagram, before, ("new",), before["tools",], (("agent",), ("tools",))))
    assert_tidy(drawing)
    agent, new, tools = (drawing.boxes[name,] for name in ("agent", "new", "tools"))
    assert agent.top == new.top == tools.top and agent.right < new.left < tools.left


@pytest.mark.parametrize("shape", [SUPPORT, tangle(40, seed=2), fans(14)])
def test_larger_graphs_are_drawn_tidily(graphviz, shape):
    assert_tidy(drawn(shape, graphviz))


@settings(max_examples=30)
@given(st.permutations([Point(230 * column, 95 * row) for column in range(4) for row in range(4)]))
def test_edges_avoid_cards_wherever_those_are_put(spots):
    diagram = diagram_of(tangle(12, seed=3), estimated_width)
    before = draw(diagram, place(diagram, {}))
    assert_tidy(draw(diagram, dict(zip(diagram.cards, spots, strict=False)), before))


def test_a_tight_loop_lies_side_by_side(graphviz):
    boxes = drawn(SUPPORT, graphviz).boxes
    assert boxes["agent",].top == boxes["tools",].top
    assert 0 < boxes["tools",].left - boxes["agent",].right < 150


def test_a_frame_holds_its_nodes_and_rows_go_on_beside_it(graphviz):
    boxes = drawn(SUPPORT, graphviz).boxes
    frame = boxes["research",]
    assert all(frame.holds(box.centre) for path, box in boxes.items() if len(path) == 2)
    assert frame.top == boxes["agent",].top
    assert boxes["review",].bottom < frame.bottom


def test_a_node_with_no_edges_waits_beside_the_graph(graphviz):
    boxes = drawn(graph("START a", "a END", nodes=[NodeShape("lonely")]), graphviz).boxes
    assert boxes["lonely",].left > boxes["a",].right


def test_nodes_that_only_an_unknown_router_can_reach_go_below_it(graphviz):
    drawing = drawn(graph("START a", "b END", nodes=[NodeShape("c")], unknown=["a"]), graphviz)
    assert drawing.boxes["b",].top == drawing.boxes["c",].top > drawing.stubs["a",].mark.bottom
    assert (("a",), ("b",)) not in drawing.routes


def test_edges_between_the_same_nodes_share_a_line_and_keep_every_label():
    route = drawn(graph("a ? b yes", "a ? b maybe")).routes[("a",), ("b",)]
    assert (route.link.label, route.link.style) == ("yes, maybe", "dashed")


def test_big_fans_are_left_out_of_the_ranking():
    assert len(skeleton_of(diagram_of(fans(100), estimated_width)).edges) == 101


def test_the_time_limit_stops_graphviz():
    dense = ";".join(f"{source} -> {source * step % 397}" for source in range(397) for step in range(2, 12))
    with Graphviz(0.3) as graphviz, pytest.raises(GraphvizStopped):
        graphviz.render(f"digraph {{{dense}}}", "dot", "plain")


def test_a_graph_is_arranged_plainly_once_time_is_up():
    with Graphviz(0) as graphviz:
        drawing = drawn(SUPPORT, graphviz)
    assert drawing == drawn(SUPPORT)
    assert_tidy(drawing)


def test_known_nodes_stay_and_new_ones_find_a_free_spot():
    known = place(diagram_of(graph("START a", "a b", "b END"), estimated_width), {})
    grown = graph("START a", "a b", "b END", "a c", nodes=[NodeShape("d")])
    assert known.items() <= place(diagram_of(grown, estimated_width), known).items()
    assert_tidy(drawn(grown, known=known))


def test_a_new_node_has_room_for_the_summary_that_comes_once_it_loads():
    edges = "START a", "a b", "b c", "c d", "d END", "b new"
    known = place(diagram_of(graph(*edges[:-1]), estimated_width), {})
    known = place(diagram_of(graph(*edges), estimated_width), known)
    shape = graph(*edges)
    nodes = tuple(replace(node, summary="long " * 20) if node.id == "new" else node for node in shape.nodes)
    assert_tidy(drawn(replace(shape, nodes=nodes), known=known))


def test_opening_a_subgraph_pushes_its_neighbours_away(graphviz):
    known = place(diagram_of(SUPPORT, estimated_width, closed={("research",)}), {}, graphviz)
    assert_tidy(drawn(SUPPORT, graphviz, known))


def test_a_hurried_drawing_is_finished_by_the_next():
    diagram = diagram_of(tangle(30, seed=4), estimated_width)
    positions = place(diagram, {})
    hurried = draw(diagram, positions, hurry=lambda: True)
    assert hurried.routes.keys() == diagram.links.keys()
    assert_tidy(draw(diagram, positions, hurried))
