"""The graph that edits will give, worked out from the shape alone, so the canvas need not wait for the source."""

from collections.abc import Sequence

from engine.worker.shape import GraphShape
from studio.source.edits import Edit


def foreseen(shape: GraphShape, edits: Sequence[Edit]) -> GraphShape:
    """Raises `StepgraphError` for an edit that makes no sense in this graph. New parts have no places."""
    raise NotImplementedError
