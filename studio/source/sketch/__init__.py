"""Reads a graph from its source without running it, for one that does not compile or cannot be imported.

A sketch has the places that the worker would report, so it can be edited like any other shape. Whatever only a
run would reveal is left out and listed in the shape's `gaps`.
"""

from studio.source.sketch.entries import graphs_in, main_graph_in, sketch_graph

__all__ = ["graphs_in", "main_graph_in", "sketch_graph"]
