"""Follows nodes from one version of a graph to the next."""

from engine.constants import END, START
from engine.worker.protocol.shape import GraphShape, NodePath


def node_paths(shape: GraphShape, parent: NodePath = ()) -> set[NodePath]:
    """Every node at any depth, with each graph's START and END."""
    paths = {(*parent, name) for name in (START, END, *(node.id for node in shape.nodes))}
    return paths.union(*(node_paths(node.subgraph, (*parent, node.id)) for node in shape.nodes if node.subgraph))


def renamed_nodes(before: GraphShape, after: GraphShape) -> dict[NodePath, NodePath]:
    """Where one node went and one came in the same graph, takes that for a rename, of what it holds too."""
    old_paths, new_paths = node_paths(before), node_paths(after)
    gone, came = old_paths - new_paths, new_paths - old_paths
    old_roots, new_roots = ([path for path in paths if path[:-1] not in paths] for paths in (gone, came))
    if len(old_roots) != 1 or len(new_roots) != 1 or old_roots[0][:-1] != new_roots[0][:-1]:
        return {}
    return {path: (*new_roots[0], *path[len(old_roots[0]) :]) for path in gone}
