"""Checks a builder, and fixes it as a program that the run loop can follow."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ..checkpoint.records import Route
from ..constants import END, START
from ..errors import did_you_mean
from ..pregel.action import Action
from ..pregel.graph import Pregel
from ..pregel.policies import RetryPolicy, as_timeout
from ..pregel.program import Node, Program, Site
from ..pregel.state import State

if TYPE_CHECKING:
    from .state import NodeSpec, StateGraph


class CompiledStateGraph(Pregel):
    builder: StateGraph[Any]
    site: Site


def check_graph(builder: StateGraph[Any], interrupts: Sequence[str]) -> None:
    def require(name: Any, allowed: str, site: Site, fault: str) -> None:
        if name not in builder.nodes and name != allowed:
            raise ValueError(f"{site.file}:{site.line}: {fault} `{name}`. {did_you_mean(name, builder.nodes)}")

    routers = [router for routers in builder.branches.values() for router in routers.values()]
    for (source, target), site in builder.edge_sites.items():
        require(source, START, site, "Found edge starting at unknown node")
        require(target, END, site, "Found edge ending at unknown node")
    for router in routers:
        require(router.source, START, router.site, "Found edge starting at unknown node")
        for target in (router.targets or {}).values():
            require(target, END, router.site, f"At {router.source!r}, the router {router.name} found unknown target")
    for name, spec in builder.nodes.items():
        for target in spec.ends:
            require(target, END, spec.site, f"Found edge from {name!r} ending at unknown node")
    if START not in builder.branches and all(source != START for source, _ in builder.edge_sites):
        raise ValueError("Graph must have an entrypoint: add at least one edge from START to another node.")
    for name in interrupts:
        if name not in builder.nodes:
            raise ValueError(f"Interrupt node `{name}` not found. {did_you_mean(name, builder.nodes)}")


def compile_program(builder: StateGraph[Any]) -> Program:
    views = builder.views
    nodes = {START: Node(START, None, views[builder.state_schema], triggers=(START,), site=builder.site)}
    nodes.update((name, _compile_node(name, spec, builder.defaults)) for name, spec in builder.nodes.items())
    edges: dict[str, list[Route]] = {name: [] for name in nodes}
    for source, target in builder.edge_sites:
        edges[source].append(Route(source, target))
    joins = {}
    for sources, target in builder.join_sites:
        name = f"join:{'+'.join(sources)}:{target}"
        joins[name] = frozenset(sources)
        for source in sources:
            edges[source].append(Route(source, target, "join", name))
        if target != END:
            nodes[target].triggers += (name,)
    for name, node in nodes.items():
        node.edges = tuple(edges[name])
        routers = builder.branches.get(name, {}).values()
        node.routers = [replace(router, routes={}) for router in routers]
    deferred = frozenset(name for name, spec in builder.nodes.items() if spec.defer)
    input, output = views[builder.input_schema], views[builder.output_schema]
    return Program(nodes, State(builder.channels), input, output, joins, deferred, builder.context_schema)


def _compile_node(name: str, spec: NodeSpec, defaults: dict[str, Any]) -> Node:
    policies = {**defaults, **spec.policies}
    node = _node_with_policies(name, spec.action, spec, policies)
    node.cache = policies.get("cache")
    if "handler" in policies:
        handler = f"__error_handler__{name}" if "handler" in spec.policies else "__default_error_handler__"
        node.handler = _node_with_policies(handler, Action(policies["handler"], handler), spec, defaults)
    return node


def _node_with_policies(name: str, action: Action, spec: NodeSpec, policies: dict[str, Any]) -> Node:
    retry, timeout = policies.get("retry", ()), policies.get("timeout")
    if timeout is not None and action.is_only_sync:
        raise ValueError(f"Node timeouts are only supported for async nodes, which can be cancelled. {name!r} is sync.")
    return Node(
        name,
        action,
        spec.view,
        metadata=spec.metadata or {},
        triggers=(f"branch:to:{name}",),
        subgraph=action.target if isinstance(action.target, Pregel) else None,
        retry=[retry] if isinstance(retry, RetryPolicy) else retry,
        timeout=as_timeout(timeout),
        trace=policies.get("trace"),
        site=spec.site,
    )
