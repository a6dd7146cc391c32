"""The class of compiled graphs, under the name by which programs import it."""

from ..unsupported import unsupported_class
from .graph import Pregel

__all__ = ["NodeBuilder", "Pregel"]

NodeBuilder = unsupported_class("NodeBuilder", "Build the graph with StateGraph or @entrypoint.")
