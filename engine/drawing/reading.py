"""Reads the nodes and edges of a compiled graph. Nothing is run: what is drawn is what was declared."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from math import inf
from typing import Any

from langchain_core.runnables import Runnable, RunnableLambda, RunnablePassthrough
from langchain_core.runnables.graph import Edge, Node

from ..constants import END, START
from ..pregel import program
from ..pregel.routing import label_of
from .graph import DrawableGraph


def read_graph(graph: Any, xray: int | bool) -> DrawableGraph:
    return _read(graph, inf if xray is True else xray, ())


def _read(graph: Any, depth: float, holders: tuple[Any, ...]) -> DrawableGraph:
    drawing = DrawableGraph({node.id: node for node in _nodes_of(graph)}, _edges_of(graph))
    holders = (*holders, graph)
    if depth <= 0:
        return drawing
    for name in graph.nodes:
        inner = graph.subgraph_at([name])
        # A graph may call itself.
        if inner and inner not in holders:
            _open(drawing, name, _read(inner, depth - 1, holders))
    return drawing


def _nodes_of(graph: Any) -> Iterator[Node]:
    stops = {"before": graph.interrupt_before_nodes, "after": graph.interrupt_after_nodes}
    for name, node in graph.nodes.items():
        if node.handler:
            yield Node(node.handler.name, node.handler.name, _runnable_of(node.handler), None)
        metadata = dict(node.metadata)
        if name in graph.program.deferred:
            metadata["defer"] = True
        if when := [side for side, names in stops.items() if _is_among(name, names)]:
            metadata["__interrupt"] = ",".join(when)
        yield Node(name, name, _runnable_of(node), metadata or None)
    yield Node(END, END, None, None)


def _is_among(name: str, names: Any) -> bool:
    return name != START if names == "*" else name in names


def _runnable_of(node: program.Node) -> Runnable[Any, Any] | None:
    if node.action is None:
        return RunnablePassthrough()
    if isinstance(node.bound, Runnable):
        return node.bound
    return RunnableLambda(node.bound, name=node.name) if callable(node.bound) else None


def _edges_of(graph: Any) -> list[Edge]:
    leaving = {name: _edges_from(graph, node) for name, node in graph.nodes.items()}
    edges = [edge for each in leaving.values() for edge in each]
    entered = {edge.target for edge in edges}
    edges += [Edge(name, END) for name, each in leaving.items() if not each and name in entered]
    return sorted(edges, key=lambda edge: (edge.target == END and not edge.conditional, edge.source, edge.target))


def _edges_from(graph: Any, node: program.Node) -> list[Edge]:
    labels: dict[str, list[str]] = defaultdict(list)
    for target, label in _choices_of(graph, node):
        labels[str.__str__(target)].append(label or target)
    fixed = [Edge(node.name, target) for target in dict.fromkeys(route.target for route in node.edges)]
    texts = {target: ", ".join(dict.fromkeys(each)) for target, each in labels.items()}
    return fixed + [Edge(node.name, target, None if text == target else text, True) for target, text in texts.items()]


def _choices_of(graph: Any, node: program.Node) -> Iterator[tuple[str, str | None]]:
    """Where the node's commands and routers may go, with the label of each way."""
    if node.name != START:
        yield from graph.builder.nodes[node.name].ends.items()
    for router in node.routers:
        if router.targets is None:
            yield from ((name, None) for name in (*graph.nodes, END) if name not in (START, node.name))
        else:
            yield from ((target, label_of(answer)) for answer, target in router.targets.items())


def _open(drawing: DrawableGraph, name: str, inner: DrawableGraph) -> None:
    """Puts a subgraph's own nodes in the place of the node that runs it."""
    first = _trim(inner, START, near="source", far="target")
    last = _trim(inner, END, near="target", far="source")
    del drawing.nodes[name]
    drawing.nodes.update({f"{name}:{id}": node.copy(id=f"{name}:{id}") for id, node in inner.nodes.items()})
    drawing.edges = [
        edge.copy(
            source=f"{name}:{last}" if edge.source == name else None,
            target=f"{name}:{first}" if edge.target == name else None,
        )
        for edge in drawing.edges
    ]
    drawing.edges += [edge.copy(source=f"{name}:{edge.source}", target=f"{name}:{edge.target}") for edge in inner.edges]


def _trim(inner: DrawableGraph, terminal: str, near: str, far: str) -> str:
    """Drops START or END where one neighbour can stand for it, and names the node that is then at that end."""
    neighbours: list[str] = [getattr(edge, far) for edge in inner.edges if getattr(edge, near) == terminal]
    if len(neighbours) != 1 or sum(getattr(edge, far) == neighbours[0] for edge in inner.edges) != 1:
        return terminal
    inner.remove_node(inner.nodes[terminal])
    return neighbours[0]
