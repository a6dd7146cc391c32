"""Paints a drawing as a PNG with Graphviz, in this process."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from itertools import count
from typing import Any

from langchain_core.runnables.graph import Graph, NodeStyles

from .nesting import Box, nest, notes_on

_POINTS_PER_INCH = 72


def png_of(
    graph: Graph,
    styles: NodeStyles,
    *,
    font: str | None = None,
    labels: Mapping[str, Any] | None = None,
    background: str = "white",
    padding: int = 10,
) -> bytes:
    try:
        from pygraphviz import AGraph
    except ImportError as error:
        raise ImportError("Drawing a PNG needs the pygraphviz package: `pip install pygraphviz`.") from error
    source = dot_source(graph, styles, font or "Helvetica", labels or {}, background, padding)
    with AGraph(string=source) as painter:
        png: bytes = painter.draw(format="png", prog="dot")
    return png


def dot_source(
    graph: Graph, styles: NodeStyles, font: str, labels: Mapping[str, Any], background: str, padding: int
) -> str:
    # Numbered, so that a name appears only as a label.
    ids = {id: f"n{number}" for number, id in enumerate(graph.nodes)}
    ends = (graph.first_node(), styles.first), (graph.last_node(), styles.last)
    fills = {node.id: style for node, style in ends if node}
    clusters = count()

    def statements(box: Box) -> Iterator[str]:
        for node in box.nodes:
            text = "\n".join([labels.get("nodes", {}).get(node.id, node.name), *notes_on(node)])
            yield f"{ids[node.id]} [label={_quoted(text)} fillcolor={_fill_in(fills.get(node.id, styles.default))}]"
        for name, inner in box.boxes.items():
            yield f"subgraph cluster{next(clusters)} {{ label={_quoted(name)}"
            yield from statements(inner)
            yield "}"

    lines = [
        f"graph [bgcolor={_quoted(background)} pad={padding / _POINTS_PER_INCH:f} fontname={_quoted(font)}]",
        # Without newrank, a loop through a subgraph can put that subgraph above START.
        'graph [newrank=true style=rounded color="#aaaaaa" labeljust=l]',
        f'node [shape=box style="rounded,filled" color="#9370db" fontname={_quoted(font)}]',
        f'edge [color="#333333" arrowsize=0.7 fontsize=12 fontname={_quoted(font)}]',
        *statements(nest(graph)),
    ]
    for edge in graph.edges:
        text = "" if edge.data is None else f" {labels.get('edges', {}).get(str(edge.data), edge.data)} "
        style = "dashed" if edge.conditional else "solid"
        lines.append(f"{ids[edge.source]} -> {ids[edge.target]} [label={_quoted(text)} style={style}]")
    return "digraph {\n" + "\n".join(lines) + "\n}\n"


def _fill_in(style: str) -> str:
    """The fill colour in one of Mermaid's CSS styles."""
    found = re.search(r"fill:\s*(#?\w+)", style)
    return _quoted(found[1] if found else "transparent")


def _quoted(text: str) -> str:
    """Graphviz reads backslashes and HTML entities even in a plain label."""
    shown = "".join(each if each.isprintable() or each == "\n" else " " for each in text)
    escaped = shown.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;").replace("\n", "\\n")
    return f'"{escaped}"'
