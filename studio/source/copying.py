"""Copies nodes, with the edges between them and the code that they need."""

from collections.abc import Collection

from engine.worker.shape import GraphShape
from studio.source.clip import Clip


def copy_nodes(shape: GraphShape, names: Collection[str]) -> Clip:
    raise NotImplementedError
