"""Sorts a drawing's nodes and edges into the subgraphs that hold them, which their ids name: `outer:inner:node`."""

from __future__ import annotations

from dataclasses import dataclass, field
from itertools import takewhile

from langchain_core.runnables.graph import Edge, Graph, Node


@dataclass
class Box:
    nodes: list[Node] = field(default_factory=list)
    edges: list[Edge] = field(default_factory=list)
    boxes: dict[str, Box] = field(default_factory=dict)

    def at(self, path: list[str]) -> Box:
        return self.boxes.setdefault(path[0], Box()).at(path[1:]) if path else self


def nest(graph: Graph) -> Box:
    root = Box()
    for node in graph.nodes.values():
        root.at(_holders(node.id)).nodes.append(node)
    for edge in graph.edges:
        pairs = zip(_holders(edge.source), _holders(edge.target), strict=False)
        root.at([name for name, _ in takewhile(lambda pair: pair[0] == pair[1], pairs)]).edges.append(edge)
    return root


def notes_on(node: Node) -> list[str]:
    """The lines under a node's name: its metadata, as far as that is plain."""
    notes = []
    for key, value in (node.metadata or {}).items():
        parts = value if isinstance(value, (list, tuple)) else [value]
        if all(isinstance(part, (str, int, float)) for part in parts):
            notes.append(f"{key} = {', '.join(map(str, parts))}")
    return notes


def _holders(id: str) -> list[str]:
    return id.split(":")[:-1]
