import json
import re
import struct
from xml.etree import ElementTree

import pytest

from engine.worker.protocol.shape import EdgeShape, GraphShape, NodeShape
from studio.errors import StepgraphError
from studio.layout.export import export_graph
from studio.layout.graphviz import Graphviz
from tests.studio.layout.graphs import SUPPORT

AWKWARD = ['say "hi"', "<b>x</b> &amp; y", "ends in \\", "\\N \\G \\n", "a]]>b", "end", "`_a_`", "分类 {a|b};", "it's"]
AWKWARD_GRAPH = GraphShape(
    tuple(NodeShape(name) for name in [*AWKWARD, "two\nlines\0", ""]),
    tuple(EdgeShape("__start__", name, "router", f"to {name}") for name in AWKWARD),
)
AWKWARD_TEXTS = {*AWKWARD, *(f"to {name}" for name in AWKWARD), "two\\nlines\\x00"}


@pytest.fixture
def exported(tmp_path):
    def export(shape, suffix, editable=()):
        path = tmp_path / f"my graph{suffix}"
        export_graph(shape, path, editable)
        return path.read_bytes()

    return export


def texts_in(svg):
    return {element.text for element in ElementTree.fromstring(svg).findall(".//{*}text")}


def test_json_lists_nodes_and_edges_with_subgraphs_closed(exported):
    content = json.loads(exported(SUPPORT, ".json", editable={"agent"}))
    names = ["__start__", "triage", "research", "agent", "tools", "review", "reply", "__end__"]
    assert content["nodes"] == [{"id": name, "editable": name == "agent"} for name in names]
    assert content["edges"][:2] == [
        {"source": "__start__", "target": "triage", "conditional": False, "label": None},
        {"source": "triage", "target": "research", "conditional": True, "label": "question"},
    ]


def test_svg_shows_names_and_labels_with_subgraphs_closed(exported):
    texts = texts_in(exported(SUPPORT, ".svg"))
    assert {"START", "research", "needs approval", "END"} <= texts
    assert "summarise" not in texts


def test_png_is_a_picture_of_a_useful_size(exported):
    content = exported(SUPPORT, ".PNG")
    assert content.startswith(b"\x89PNG")
    assert all(600 < side < 3000 for side in struct.unpack(">II", content[16:24]))


def test_names_stay_text_in_svg(exported):
    assert texts_in(exported(AWKWARD_GRAPH, ".svg")) >= AWKWARD_TEXTS


def test_names_stay_text_in_dot(exported):
    with Graphviz(60) as graphviz:
        assert texts_in(graphviz.render(exported(AWKWARD_GRAPH, ".dot").decode(), "dot", "svg")) >= AWKWARD_TEXTS


def test_names_stay_text_in_mermaid(exported):
    quoted = re.findall(r'"(.*?)"', exported(AWKWARD_GRAPH, ".mmd").decode())
    assert all(re.fullmatch(r"([\w ,]|#\d+;)+", text) for text in quoted)
    assert {re.sub(r"#(\d+);", lambda code: chr(int(code[1])), text) for text in quoted} >= AWKWARD_TEXTS


def test_mermaid_tells_routers_from_fixed_edges(exported):
    lines = [line.strip() for line in exported(SUPPORT, ".mmd").decode().splitlines()]
    assert {"flowchart TD", "__start__ --> n1", 'n1 -.->|"question"| n2', 'n2[["research"]]'} <= set(lines)


@pytest.mark.parametrize(("name", "cause"), [("graph.pdf", r"\.svg, \.png"), ("absent/g.dot", "cannot be written")])
def test_a_bad_destination_is_explained(tmp_path, name, cause):
    with pytest.raises(StepgraphError, match=cause):
        export_graph(SUPPORT, tmp_path / name, ())
    assert list(tmp_path.iterdir()) == []
