"""The class of compiled graphs, under the name by which programs import it."""

from ..absent import absent
from .graph import Pregel

__all__ = ["NodeBuilder", "Pregel"]

NodeBuilder = absent("NodeBuilder", "Build the graph with StateGraph or @entrypoint.")
