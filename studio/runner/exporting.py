"""Exports a loaded graph, saying which of its nodes the source lets us edit."""

from pathlib import Path

from engine.worker.protocol.shape import GraphShape
from studio.layout.export import export_graph
from studio.source.reading.locks import find_locks


def export_shape(shape: GraphShape, file: Path) -> None:
    locked = find_locks(shape).nodes
    export_graph(shape, file, [node.id for node in shape.nodes if (node.id,) not in locked])
