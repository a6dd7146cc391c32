"""The builder: records nodes and edges as the user's code declares them, and the line of each call."""

from __future__ import annotations

import sys
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from ..channels import BaseChannel, LastValue
from ..constants import END, START
from ..errors import did_you_mean
from ..pregel.action import Action, name_of
from ..pregel.program import Router, Site
from ..pregel.state import View
from ..types import ensure_valid_checkpointer
from ..typing import StateT
from .compiled import CompiledStateGraph, check_graph, compile_program
from .schemas import function_hints, goto_targets, literal_values, read_schema

__all__ = ["END", "START", "CompiledStateGraph", "StateGraph"]

Builder = TypeVar("Builder", bound="StateGraph[Any]")

_OUR_PACKAGE = __name__.rsplit(".", 2)[0]


@dataclass
class NodeSpec:
    action: Action
    view: View
    site: Site
    ends: Mapping[str, str | None] = field(default_factory=dict)
    """Where its commands may go, each with a label for drawings."""
    metadata: Mapping[str, Any] | None = None
    defer: bool = False
    policies: dict[str, Any] = field(default_factory=dict)

    @property
    def runnable(self) -> Any:
        return self.action.target


class StateGraph(Generic[StateT]):
    def __class_getitem__(cls, arguments: Any) -> Any:
        # LangGraph's class takes up to four type arguments.
        return super().__class_getitem__(arguments[0] if isinstance(arguments, tuple) else arguments)  # type: ignore[misc]

    def __init__(
        self,
        state_schema: type[StateT],
        context_schema: Any = None,
        *,
        input_schema: Any = None,
        output_schema: Any = None,
        config_schema: Any = None,
        input: Any = None,
        output: Any = None,
    ) -> None:
        self.site = calling_site()
        self.nodes: dict[str, NodeSpec] = {}
        self.edge_sites: dict[tuple[str, str], Site] = {}
        self.join_sites: dict[tuple[tuple[str, ...], str], Site] = {}
        self.branches: dict[str, dict[str, Router]] = {}
        self.channels: dict[str, BaseChannel[Any, Any, Any]] = {}
        self.views: dict[Any, View] = {}
        self.defaults: dict[str, Any] = {}
        self.state_schema, self.context_schema = state_schema, context_schema or config_schema
        self.input_schema = input_schema or input or state_schema
        self.output_schema = output_schema or output or state_schema
        for schema in (state_schema, self.input_schema, self.output_schema):
            self._view_of(schema)

    @property
    def edges(self) -> set[tuple[str, str]]:
        return set(self.edge_sites)

    @property
    def waiting_edges(self) -> set[tuple[tuple[str, ...], str]]:
        return set(self.join_sites)

    @property
    def schemas(self) -> dict[Any, dict[str, Any]]:
        """The channel or managed value of each key, for each schema in use."""
        return {
            schema: {**{key: self.channels[key] for key in view.keys}, **dict(view.managed)}
            for schema, view in self.views.items()
        }

    def add_node(
        self: Builder,
        node: Any,
        action: Any = None,
        *,
        defer: bool = False,
        metadata: Mapping[str, Any] | None = None,
        input_schema: Any = None,
        retry_policy: Any = None,
        cache_policy: Any = None,
        error_handler: Any = None,
        destinations: Mapping[str, str] | Sequence[str] | None = None,
        timeout: Any = None,
        trace_policy: Any = None,
        input: Any = None,
        retry: Any = None,
    ) -> Builder:
        name, action = (str.__str__(node), action) if isinstance(node, str) else (name_of(node), node)
        if action is None:
            raise RuntimeError(f"The node {name!r} needs a function: add_node({name!r}, function).")
        if name in self.nodes:
            raise ValueError(f"Node `{name}` already present. Give the second one another name.")
        if name in (START, END):
            raise ValueError(f"Node `{name}` is reserved.")
        for mark in {"|", ":"}.intersection(name):
            raise ValueError(f"'{mark}' is a reserved character and is not allowed in the node names, as in {name!r}.")
        runs = Action(action, name)
        wanted, returned = function_hints(runs.target)
        ends = destinations if destinations is not None else goto_targets(returned)
        self.nodes[name] = NodeSpec(
            runs,
            self._view_of(input_schema or input or wanted or self.state_schema),
            calling_site(),
            ends if isinstance(ends, Mapping) else dict.fromkeys(ends),
            metadata,
            defer,
            _given(
                retry=retry_policy or retry,
                cache=cache_policy,
                handler=error_handler,
                timeout=timeout,
                trace=trace_policy,
            ),
        )
        return self

    def set_node_defaults(
        self: Builder,
        *,
        retry_policy: Any = None,
        cache_policy: Any = None,
        error_handler: Any = None,
        timeout: Any = None,
    ) -> Builder:
        self.defaults.update(_given(retry=retry_policy, cache=cache_policy, handler=error_handler, timeout=timeout))
        return self

    def add_edge(self: Builder, start_key: str | Sequence[str], end_key: str) -> Builder:
        """With several sources, the edge is a join: its target waits for all of them."""
        sources = [start_key] if isinstance(start_key, str) else list(start_key)
        if END in sources:
            raise ValueError("END cannot be a start node: no edge leaves it.")
        if end_key == START:
            raise ValueError("START cannot be an end node: no edge enters it.")
        if isinstance(start_key, str):
            self.edge_sites[_plain(start_key), _plain(end_key)] = calling_site()
            return self
        for name in (*sources, end_key):
            if name not in self.nodes and name != END:
                raise ValueError(f"Need to add_node `{name}` first. {did_you_mean(name, self.nodes)}")
        self.join_sites[tuple(map(_plain, sources)), _plain(end_key)] = calling_site()
        return self

    def add_conditional_edges(
        self: Builder, source: str, path: Any, path_map: Mapping[Hashable, str] | Sequence[str] | None = None
    ) -> Builder:
        name, routers = name_of(path), self.branches.setdefault(_plain(source), {})
        name = "condition" if name == "<lambda>" else name
        if name in routers:
            raise ValueError(f"Branch with name `{name}` already exists for node `{source}`.")
        wanted, returned = function_hints(path)
        listed = path_map if path_map is not None else literal_values(returned) or None
        targets = (
            None if listed is None else dict(listed) if isinstance(listed, Mapping) else {end: end for end in listed}
        )
        view = self._view_of(wanted) if wanted else None
        routers[name] = Router(_plain(source), name, Action(path, name), view, targets, calling_site())
        return self

    def add_sequence(self: Builder, nodes: Sequence[Any]) -> Builder:
        if not nodes:
            raise ValueError("Sequence requires at least one node.")
        previous = None
        for node in nodes:
            name, action = node if isinstance(node, tuple) else (name_of(node), node)
            self.add_node(name, action)
            if previous is not None:
                self.add_edge(previous, name)
            previous = name
        return self

    def set_entry_point(self: Builder, key: str) -> Builder:
        return self.add_edge(START, key)

    def set_conditional_entry_point(
        self: Builder, path: Any, path_map: Mapping[Hashable, str] | Sequence[str] | None = None
    ) -> Builder:
        return self.add_conditional_edges(START, path, path_map)

    def set_finish_point(self: Builder, key: str) -> Builder:
        return self.add_edge(key, END)

    def validate(self: Builder, interrupt: Sequence[str] | None = None) -> Builder:
        check_graph(self, interrupt or ())
        return self

    def compile(
        self,
        checkpointer: Any = None,
        *,
        cache: Any = None,
        store: Any = None,
        interrupt_before: Any = None,
        interrupt_after: Any = None,
        debug: bool = False,
        name: str | None = None,
        transformers: Any = None,
    ) -> CompiledStateGraph:
        """`transformers` act only on version 3 streams, which a graph refuses to open."""
        self.validate([node for nodes in (interrupt_before, interrupt_after) if nodes != "*" for node in nodes or ()])
        graph = CompiledStateGraph(
            compile_program(self),
            checkpointer=ensure_valid_checkpointer(checkpointer),
            store=store,
            cache=cache,
            interrupt_before=interrupt_before,
            interrupt_after=interrupt_after,
            debug=debug,
            name=name,
        )
        graph.builder, graph.site = self, calling_site()
        return graph

    def _view_of(self, schema: Any) -> View:
        if schema not in self.views:
            self.views[schema], channels = read_schema(schema)
            for key, channel in channels.items():
                known = self.channels.get(key)
                if known is None or type(known) is LastValue:
                    self.channels[key] = channel
                elif type(channel) is not LastValue and channel != known:
                    raise ValueError(f"Channel {key!r} already exists with a different type: its reducers differ.")
        return self.views[schema]


def calling_site() -> Site:
    """The nearest line on the stack that is not the engine's."""
    frame = sys._getframe(1)
    while frame.f_back and frame.f_globals.get("__name__", "").startswith((f"{_OUR_PACKAGE}.graph.", "typing")):
        frame = frame.f_back
    return Site(frame.f_code.co_filename, frame.f_lineno)


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _plain(name: Any) -> Any:
    """A node's name as plain text, where it is a member of a string enum."""
    return str.__str__(name) if isinstance(name, str) else name
