import socket
import sys
from xml.etree import ElementTree

import langchain_core.runnables.graph_ascii
import pygraphviz
import pytest
from langchain_core.runnables.graph import NodeStyles

from engine.drawing.picture import dot_source
from engine.graph import END, START, StateGraph

PNG = b"\x89PNG"
ODD = ["<b>bold</b>", 'say "hi"', "back\\N\\", "a &amp; b", "(x) [y] {z}", "*star*", "a-->b", "end", "记 忆", "#35;"]


def builder_of(*names, **actions):
    builder = StateGraph(dict).add_sequence([*((name, lambda state: {}) for name in names), *actions.items()])
    return builder.add_edge(START, next(iter(builder.nodes)))


def edges(builder, **options):
    return {
        f"{edge.source}{'~' if edge.conditional else '-'}{edge.data or ''}>{edge.target}".replace("__", "")
        for edge in builder.compile().get_graph(**options).edges
    }


def test_a_router_with_no_listed_targets_may_go_anywhere():
    builder = builder_of("a").add_node("b", print).add_edge("b", "a").add_conditional_edges("a", lambda state: "b")
    assert edges(builder) == {"start->a", "a~>b", "a~>end", "b->a"}


def test_edges_that_only_an_undeclared_goto_reaches_are_drawn():
    builder = builder_of("a").add_node("b", print).add_node("c", print).add_edge("b", "c")
    assert edges(builder) == {"start->a", "a->end", "b->c", "c->end"}


def test_a_loop_with_no_way_out_has_no_edge_to_the_end():
    assert edges(builder_of("a", "b").add_edge("b", "a")) == {"start->a", "a->b", "b->a"}


def test_every_way_between_two_nodes_is_drawn():
    builder = builder_of("a", "b").add_edge("a", END).add_conditional_edges("a", len, {1: "b", 2: "b"})
    assert edges(builder) == {"start->a", "a->b", "a~1, 2>b", "a->end", "b->end"}


def test_a_star_marks_every_node_as_interrupted():
    nodes = builder_of("a").compile(interrupt_after="*").get_graph().nodes
    assert [node.metadata for node in nodes.values()] == [None, {"__interrupt": "after"}, None]


def test_a_graph_that_calls_itself_stays_closed():
    graph = builder_of(again=lambda state: graph.invoke(state)).compile()
    assert list(graph.get_graph(xray=True).nodes) == [START, "again", END]


def test_subgraphs_of_one_name_get_their_own_boxes():
    middle = builder_of(inner=builder_of("p", "q").compile()).compile()
    lines = builder_of(x=middle, y=middle).compile().get_graph(xray=True).draw_mermaid().split("\n\t")
    boxes = ["subgraph x", "subgraph inner", "subgraph y", "subgraph n2_inner[inner]"]
    assert [line for line in lines if line.startswith("subgraph")] == boxes
    assert sum("-->" in line for line in lines) == 5


def test_names_stay_text_in_mermaid():
    builder = builder_of("end", "<b>x</b>", **{"my part": builder_of("a(1)").compile()})
    text = builder.add_conditional_edges("end", len, {"a --> b;": END}).compile().get_graph(xray=True).draw_mermaid()
    for written in ("n_end(end)", "(#60;b#62;x#60;#47;b#62;)", "[my part]", "(a#40;1#41;)", "a #45;#45;#62; b#59;"):
        assert written in text


def test_names_stay_text_in_pictures():
    builder = builder_of(*ODD, **{"<i>box</i>": builder_of("p").compile()})
    drawing = builder.add_conditional_edges("end", len, {"<u>\\l": END}).compile().get_graph(xray=True)
    svg = pygraphviz.AGraph(string=dot_source(drawing, NodeStyles(), "Helvetica", {}, "white", 0)).draw(
        None, "svg", "dot"
    )
    texts = {each.text.strip() for each in ElementTree.fromstring(svg).findall(".//{*}text")}
    assert texts == {*ODD, "<i>box</i>", "p", "<u>\\l", START, END}


def test_pictures_are_painted_offline(tmp_path, monkeypatch):
    monkeypatch.delattr(socket, "socket")
    graph = builder_of("a").compile()
    drawing = graph.get_graph()
    assert drawing.draw_mermaid_png(output_file_path=tmp_path / "m.png", max_retries=5).startswith(PNG)
    assert drawing.draw_png(tmp_path / "p.png") is None
    assert (tmp_path / "m.png").read_bytes() == graph._repr_mimebundle_()["image/png"]
    assert (tmp_path / "p.png").read_bytes() == drawing.draw_png() != drawing.draw_png(labels={"nodes": {"a": "A"}})


def test_without_pygraphviz_a_picture_names_it_and_a_notebook_gets_mermaid(monkeypatch):
    monkeypatch.setitem(sys.modules, "pygraphviz", None)
    graph = builder_of("a").compile()
    with pytest.raises(ImportError, match="pygraphviz"):
        graph.get_graph().draw_mermaid_png()
    assert set(graph._repr_mimebundle_()) == {"text/plain", "text/vnd.mermaid"}


def test_ascii_shows_loops_and_nodes_that_stand_apart(capsys):
    builder = builder_of("a", "b").add_node("apart", print).add_conditional_edges("b", len, ["a", "b", END])
    builder.compile().get_graph().print_ascii()
    printed = capsys.readouterr().out
    assert all(f"| {name} |" in printed for name in (START, "a", "b (loops)", "apart", END))


def test_without_grandalf_ascii_names_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "grandalf.graphs", None)
    monkeypatch.delitem(sys.modules, langchain_core.runnables.graph_ascii.__name__)
    with pytest.raises(ImportError, match="grandalf"):
        builder_of("a").compile().get_graph().draw_ascii()


def test_a_graph_is_drawn_as_part_of_a_chain():
    chain = builder_of("a", "b").compile() | (lambda state: state)
    assert {"a", "b"} <= chain.get_graph().nodes.keys()
