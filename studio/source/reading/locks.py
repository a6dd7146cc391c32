"""Which nodes and edges cannot be edited on the canvas, and why."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import TypeVar

from engine.worker.protocol.shape import GraphShape, NodePath, Place
from studio.source.reading.builder import Builder
from studio.source.syntax.document import SourceError

EdgeKey = tuple[NodePath, str, str]
"""The path of the subgraph (empty at the top), the source and the target."""

_Part = TypeVar("_Part")


@dataclass(frozen=True)
class Lock:
    reason: str
    place: Place | None

    @staticmethod
    def of(error: SourceError) -> "Lock":
        return Lock(error.reason, error.place)


@dataclass(frozen=True)
class Locks:
    """Holds only what is locked. An edit of anything else may still be refused for what it would leave behind."""

    nodes: Mapping[NodePath, Lock]
    edges: Mapping[EdgeKey, Lock]
    graphs: Mapping[NodePath, Lock]
    """Graphs to which nothing can be added either."""


def find_locks(shape: GraphShape) -> Locks:
    nodes: dict[NodePath, Lock] = {}
    edges: dict[EdgeKey, Lock] = {}
    graphs: dict[NodePath, Lock] = {}
    for path, graph in _graphs(shape, ()):
        try:
            builder = Builder(graph)
        except SourceError as error:
            graphs[path] = Lock.of(error)
        for node in graph.nodes:
            if lock := graphs.get(path) or _lock(builder.node_call, node):
                nodes[*path, node.id] = lock
        for edge in graph.edges:
            if lock := graphs.get(path) or _lock(builder.edge_call, edge):
                edges[path, edge.source, edge.target] = lock
    return Locks(nodes, edges, graphs)


def _graphs(shape: GraphShape, path: NodePath) -> Iterator[tuple[NodePath, GraphShape]]:
    yield path, shape
    for node in shape.nodes:
        if node.subgraph:
            yield from _graphs(node.subgraph, (*path, node.id))


def _lock(find_call: Callable[[_Part], object], part: _Part) -> Lock | None:
    try:
        find_call(part)
    except SourceError as error:
        return Lock.of(error)
    return None
