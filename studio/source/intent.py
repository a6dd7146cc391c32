"""Sums a sequence of edits into one difference from the graph, and checks that it makes sense."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from engine.worker.shape import END, START, GraphShape
from studio.source.document import SourceError
from studio.source.edits import AddEdge, AddNode, Edit, RemoveEdge, RemoveNode
from studio.source.templates import NODE_TEMPLATES, NodeTemplate

Pair = tuple[str, str]

# LangGraph rejects these as node names, along with many that begin with two underscores.
_RESERVED = {"checkpoint_id", "checkpoint_map", "checkpoint_ns", "configurable"}


@dataclass
class Intent:
    added_nodes: dict[str, NodeTemplate] = field(default_factory=dict)
    added_edges: list[Pair] = field(default_factory=list)
    removed_nodes: set[str] = field(default_factory=set)
    removed_edges: set[Pair] = field(default_factory=set)
    """Those of the removed nodes included."""


def sum_edits(shape: GraphShape, edits: Sequence[Edit]) -> Intent:
    tally = _Tally(shape)
    for edit in edits:
        match edit:
            case AddNode():
                tally.add_node(edit.name, edit.template)
            case RemoveNode():
                tally.remove_node(edit.name)
            case AddEdge():
                tally.add_edge(edit.source, edit.target)
            case RemoveEdge():
                tally.remove_edge((edit.source, edit.target))
    tally.check_entry()
    return tally.intent


class _Tally:
    def __init__(self, shape: GraphShape) -> None:
        self.intent = Intent()
        self._shape = shape
        self._nodes = {node.id for node in shape.nodes}
        self._edges = {(edge.source, edge.target) for edge in shape.edges}

    def add_node(self, name: str, template: str) -> None:
        templates = {each.key: each for each in NODE_TEMPLATES}
        if not name.strip():
            raise self._error("A node needs a name.")
        if name in _RESERVED or name.startswith("__"):
            raise self._error(f"The name {name!r} is reserved. Choose another.")
        if ":" in name or "|" in name:
            raise self._error(f"A node's name cannot hold ':' or '|', as {name!r} does. Choose another.")
        if name in self._nodes:
            raise self._error(f"There is already a node named {name!r}. Choose another name.")
        if template not in templates:
            raise self._error(f"There is no node template {template!r}. Choose from: {', '.join(templates)}.")
        self._nodes.add(name)
        self.intent.added_nodes[name] = templates[template]

    def remove_node(self, name: str) -> None:
        if name in (START, END):
            raise self._error(f"Every graph has {name!r}, so it cannot be removed.")
        self._require_node(name)
        self._nodes.remove(name)
        if self.intent.added_nodes.pop(name, None) is None:
            self.intent.removed_nodes.add(name)
        for pair in [pair for pair in self._edges if name in pair]:
            self.remove_edge(pair)

    def add_edge(self, source: str, target: str) -> None:
        if source == END or target == START:
            raise self._error("An edge cannot leave END or lead to START. Draw it the other way.")
        for name in (source, target):
            if name not in (START, END):
                self._require_node(name)
        if (source, target) in self._edges:
            raise self._error(f"There is already an edge from {source!r} to {target!r}.")
        self._edges.add((source, target))
        self.intent.added_edges.append((source, target))

    def remove_edge(self, pair: Pair) -> None:
        if pair in self.intent.added_edges:
            self.intent.added_edges.remove(pair)
        elif pair in self._edges or pair in self.intent.removed_edges:
            # A selection may hold both a node and its edges, in any order.
            self.intent.removed_edges.add(pair)
        else:
            raise self._error(f"There is no edge from {pair[0]!r} to {pair[1]!r}.")
        self._edges.discard(pair)

    def check_entry(self) -> None:
        entries = [edge for edge in self._shape.edges if edge.source == START]
        is_routed = any(router.source == START for router in self._shape.routers)
        if entries and not is_routed and all(source != START for source, _ in self._edges):
            reason = "This is the only way into the graph, which needs one. Connect START to another node first."
            raise SourceError(entries[0].declared_at, reason)

    def _require_node(self, name: str) -> None:
        if name not in self._nodes:
            raise self._error(f"There is no node named {name!r} in this graph.")

    def _error(self, reason: str) -> SourceError:
        return SourceError(self._shape.declared_at, reason)
