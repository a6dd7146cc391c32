"""Describes a built graph as a shape: its nodes and edges, and the line behind each."""

from __future__ import annotations

import inspect
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from ...constants import START
from ...pregel.action import function_of, is_runnable, name_of
from ...pregel.graph import Pregel
from ...pregel.program import Node, Site
from ...pregel.routing import label_of
from ...pregel.subgraphs import subgraph_of
from ..failures import Refusal
from ..protocol.shape import EdgeShape, GraphShape, NodeShape, Place, RouterShape, caption_of, tools_caption


def shape_of(graph: Pregel, enclosing: tuple[Pregel, ...] = ()) -> GraphShape:
    nodes = [node for node in graph.nodes.values() if node.name != START]
    routers = [router for node in graph.nodes.values() for router in node.routers]
    builder = vars(graph).get("builder")
    return GraphShape(
        tuple(
            replace(_node_shape(graph, node, (*enclosing, graph)), deferred=node.name in graph.program.deferred)
            for node in nodes
        ),
        tuple(dict.fromkeys(edge for node in graph.nodes.values() for edge in _edges_from(node, builder))),
        tuple(
            RouterShape(
                each.source, each.name, each.targets is not None, _place(each.site), _defined_at(each.action.target)
            )
            for each in routers
        ),
        _place(builder and builder.site),
        _place(vars(graph).get("site")),
    )


def needs_event_loop(graph: Pregel, enclosing: tuple[Pregel, ...] = ()) -> bool:
    for node in graph.nodes.values():
        actions = [node.action, node.handler and node.handler.action, *(router.action for router in node.routers)]
        if any(action and action.is_only_async for action in actions):
            return True
    # A node with both forms, such as a supervisor's call of an agent, runs its graph in the form that it was run in.
    inner = (subgraph_of(node) for node in graph.nodes.values() if node.action and not node.action.is_only_sync)
    return any(needs_event_loop(each, (*enclosing, graph)) for each in inner if each and each not in enclosing)


def _node_shape(graph: Pregel, node: Node, enclosing: tuple[Pregel, ...]) -> NodeShape:
    target, declared_at = node.bound, _place(node.site)
    inner = graph.subgraph_at([node.name])
    if inner and all(inner.program is not outer.program for outer in enclosing):
        return NodeShape(node.name, "subgraph", "", declared_at, _defined_at(target), shape_of(inner, enclosing))
    if tools := getattr(target, "tools_by_name", None):
        return NodeShape(node.name, "tools", tools_caption(list(tools)), declared_at)
    if is_runnable(target):
        return NodeShape(node.name, "runnable", name_of(target), declared_at, _defined_at(target))
    return NodeShape(node.name, "function", _summary_of(function_of(target)), declared_at, _defined_at(target))


def _edges_from(node: Node, builder: Any) -> Iterator[EdgeShape]:
    if builder is None:
        yield from (EdgeShape(route.source, route.target) for route in node.edges)
        return
    for route in node.edges:
        if route.kind == "join":
            joins = builder.join_sites.items()
            site = next(site for (sources, target), site in joins if target == route.target and node.name in sources)
            yield EdgeShape(node.name, route.target, "join", None, _place(site))
        else:
            yield EdgeShape(node.name, route.target, "fixed", None, _place(builder.edge_sites[node.name, route.target]))
    for router in node.routers:
        for answer, target in (router.targets or {}).items():
            label, name = label_of(answer), label_of(target)
            yield EdgeShape(node.name, name, "router", None if label == name else label, _place(router.site))
    if node.name in builder.nodes:
        for target, label in builder.nodes[node.name].ends.items():
            yield EdgeShape(node.name, label_of(target), "goto", label, _place(node.site))


def _summary_of(function: Any) -> str:
    if not inspect.isroutine(function) or not function.__doc__ or function.__name__ == "__call__":
        return ""
    return caption_of(function.__doc__)


def _defined_at(target: Any) -> Place | None:
    function = function_of(target)
    code = getattr(_undecorated(function) if function else None, "__code__", None)
    return Place(code.co_filename, code.co_firstlineno) if code else None


def _undecorated(function: Any) -> Any:
    """A decorator without `functools.wraps` leaves the function in the closure of what now goes by its name."""
    wrapper = getattr(function, "__func__", function)
    held = [wrapper]
    for each in held:
        for cell in getattr(each, "__closure__", None) or ():
            # A cell is empty until its variable is assigned.
            with suppress(ValueError):
                if inspect.isfunction(inner := cell.cell_contents) and inner not in held:
                    held.append(inner)
    return inspect.unwrap(next((each for each in reversed(held[1:]) if _same_named(each) is wrapper), function))


def _same_named(function: Any) -> Any:
    first, *rest = function.__qualname__.split(".")
    found = function.__globals__.get(first)
    for name in rest:
        found = inspect.getattr_static(found, name, None)
    return found


def _place(site: Site | None) -> Place | None:
    return Place(*site) if site else None


def keys_of(graph: Pregel, enclosing: tuple[Pregel, ...] = ()) -> Iterator[str]:
    """The keys of the graph's state and of its subgraphs'."""
    yield from graph.channels
    for _, inner in graph.get_subgraphs():
        if all(inner.program is not outer.program for outer in (*enclosing, graph)):
            yield from keys_of(inner, (*enclosing, graph))


def graph_holding(root: Pregel, node: Sequence[str]) -> Pregel:
    graph = root.subgraph_at(node[:-1])
    if graph is None or node[-1] not in graph.nodes:
        raise Refusal(f"The graph has no node {node[-1]!r} any more.")
    return graph
