"""Turns a builder's calls into the shape that running them would give."""

import ast
from itertools import pairwise

from engine.constants import END, START
from engine.worker.protocol.shape import (
    EdgeShape,
    Gap,
    GraphShape,
    NodeShape,
    Place,
    RouterShape,
    caption_of,
    tools_caption,
)
from studio.source.reading.blueprints import Blueprint
from studio.source.reading.calls import EDGE_METHODS, NODE_METHODS, ROUTER_METHODS, BuilderCall
from studio.source.reading.node_functions import tools_of
from studio.source.sketch.actions import Action
from studio.source.sketch.blueprints import gather_calls, reported_place
from studio.source.syntax.code import Code
from studio.source.syntax.document import SourceError
from studio.source.syntax.names import argument
from studio.source.syntax.resolver import Resolver


def draw(resolver: Resolver, blueprint: Blueprint, enclosing: tuple[Code, ...] = ()) -> GraphShape:
    """`enclosing` holds the creations of the graphs around this one, since a node may call any of them."""
    declared_at = reported_place(blueprint.creation)
    try:
        calls, gaps, node_sources = gather_calls(resolver, blueprint)
    except SourceError as error:
        calls, gaps, node_sources = [], [Gap(error.place or declared_at, error.reason)], []
    sheet = _Sheet(resolver, (*enclosing, blueprint.creation))
    for call in calls:
        try:
            sheet.add(call)
        except _Computed:
            gaps.append(Gap(call.place, "Part of this call is computed when the code runs, and drawn once it loads."))
            if call.method in NODE_METHODS:
                node_sources.append(call.place)
    if node_sources:
        sheet.add_nodes_that_edges_name(node_sources[0])
    return GraphShape(
        tuple(sheet.nodes.values()),
        tuple(dict.fromkeys([*sheet.fixed.values(), *sheet.edges])),
        tuple(sheet.routers),
        declared_at,
        reported_place(blueprint.compilation) if blueprint.compilation else None,
        tuple(sorted(set(gaps), key=lambda gap: (gap.place.file, gap.place.line))),
    )


class _Computed(Exception):
    """The rest of a call cannot be read. What has been drawn of it stays."""


class _Sheet:
    def __init__(self, resolver: Resolver, enclosing: tuple[Code, ...]) -> None:
        self._resolver = resolver
        self._enclosing = enclosing
        self.nodes: dict[str, NodeShape] = {}
        self.fixed: dict[tuple[str, str], EdgeShape] = {}
        self.edges: list[EdgeShape] = []
        self.routers: list[RouterShape] = []

    def add(self, call: BuilderCall) -> None:
        if call.method in EDGE_METHODS:
            self._add_edge(call)
        elif call.method in ROUTER_METHODS:
            self._add_router(call)
        elif call.method == "add_sequence":
            self._add_sequence(call)
        elif call.method == "add_node":
            first = self._argument(call, "node")
            parts = (None, first) if call.has_implicit_name else (first, self._argument(call, "action"))
            self._add_node(call, *parts)

    def add_nodes_that_edges_name(self, place: Place) -> None:
        """Nodes are often added in a loop and then joined by name. Without them, no edge could be drawn."""
        ends = [end for edge in (*self.fixed.values(), *self.edges) for end in (edge.source, edge.target)]
        for name in (*ends, *(router.source for router in self.routers)):
            if name not in (START, END):
                self.nodes.setdefault(name, NodeShape(name, declared_at=place))

    def _add_edge(self, call: BuilderCall) -> None:
        target = END if call.method == "set_finish_point" else self._name(self._argument(call, "target"))
        if call.method == "set_entry_point":
            self._connect(START, target, call.place)
        elif (source := self._resolver.text(given := self._argument(call, "source"))) is not None:
            self._connect(source, target, call.place)
        else:
            sources = [self._name(each) for each in self._items(given)]
            self.edges += [EdgeShape(each, target, "join", declared_at=call.place) for each in sources]

    def _add_sequence(self, call: BuilderCall) -> None:
        names = []
        for item in self._items(self._argument(call, "nodes")):
            match item.syntax:
                case ast.Tuple(elts=[name, action]):
                    names.append(self._add_node(call, item.at(name), item.at(action)))
                case _:
                    names.append(self._add_node(call, None, item))
        for source, target in pairwise(names):
            self._connect(source, target, call.place)

    def _add_node(self, call: BuilderCall, named: Code | None, given: Code) -> str:
        action = Action(self._resolver, given)
        if (name := self._name(named) if named else action.name) is None:
            raise _Computed
        defer = argument(call.syntax, None, "defer")
        deferred = defer is not None and ast.unparse(call.names.definition(defer)) != "False"
        self.nodes.setdefault(name, self._node(name, action, call.place, deferred))
        ends = self._declared(call, action.hinted_gotos())
        self.edges += [EdgeShape(name, target, "goto", label, call.place) for target, label in ends]
        return name

    def _node(self, name: str, action: Action, place: Place, deferred: bool) -> NodeShape:
        defined_at = action.function.place if action.function else None
        if (inner := action.graph()) and inner.creation not in self._enclosing:
            subgraph = draw(self._resolver, inner, self._enclosing)
            return NodeShape(name, "subgraph", "", place, defined_at, subgraph, deferred)
        if action.maker == "ToolNode":
            tools = [getattr(each.syntax, "name", None) for each in tools_of(self._resolver, action.value)]
            summary = tools_caption(list(map(str, tools))) if tools and all(tools) else ""
            return NodeShape(name, "tools", summary, place, deferred=deferred)
        if action.function and action.maker != "RunnableLambda":
            return NodeShape(name, "function", caption_of(action.docstring), place, defined_at, deferred=deferred)
        if isinstance(action.value.syntax, ast.Call | ast.BinOp):
            summary = action.name or action.maker or ""
            return NodeShape(name, "runnable", summary, place, defined_at, deferred=deferred)
        return NodeShape(name, declared_at=place, deferred=deferred)

    def _add_router(self, call: BuilderCall) -> None:
        source = START if call.method == "set_conditional_entry_point" else self._name(self._argument(call, "source"))
        action = Action(self._resolver, given := self._argument(call, "router"))
        name = (action.name or call.names.title(given.syntax) or "router").replace("<lambda>", "condition")
        branches = []
        try:
            branches = self._declared(call, action.hinted_answers())
        finally:
            # With a path map that cannot be read, the function's answers are not the names of nodes.
            function = action.function if branches or call.path_map is None else None
            self.routers.append(
                RouterShape(source, name, bool(branches), call.place, function.place if function else None)
            )
        for answer, target in branches:
            label = None if target in (None, answer) else answer
            self.edges.append(EdgeShape(source, target or answer, "router", label, call.place))

    def _connect(self, source: str, target: str, place: Place) -> None:
        self.fixed[source, target] = EdgeShape(source, target, declared_at=place)

    def _argument(self, call: BuilderCall, meaning: str) -> Code:
        if (given := call.argument(meaning)) is None:
            raise _Computed
        return Code(call.names, given)

    def _name(self, code: Code) -> str:
        if (name := self._resolver.text(code)) is not None:
            return name
        # A router may answer with a number or a truth value, which labels its edge.
        if isinstance(value := self._resolver.resolve(code).syntax, ast.Constant):
            return str(value.value)
        raise _Computed

    def _items(self, collection: Code) -> list[Code]:
        if (items := self._written_out(collection).items()) is None:
            raise _Computed
        return items

    def _declared(self, call: BuilderCall, hinted: list[Code]) -> list[tuple[str, str | None]]:
        """The keys and values of the call's path map or, failing that, the items of its list or of the hint."""
        if call.path_map is None:
            return [(self._name(each), None) for each in hinted]
        table = self._written_out(Code(call.names, call.path_map))
        if not isinstance(table.syntax, ast.Dict):
            return [(self._name(each), None) for each in self._items(table)]
        if None in table.syntax.keys:
            raise _Computed
        pairs = zip(table.syntax.keys, table.syntax.values, strict=True)
        return [(self._name(table.at(key)), self._name(table.at(value))) for key, value in pairs if key]

    def _written_out(self, collection: Code) -> Code:
        """The literal behind a variable, provided that nothing adds to it."""
        if isinstance(variable := collection.syntax, ast.Name):
            for each in collection.document.parents:
                match each:
                    case (
                        ast.Subscript(value=ast.Name(id=name), ctx=ast.Store())
                        | ast.Attribute(value=ast.Name(id=name), attr="append" | "extend" | "insert" | "update")
                    ) if name == variable.id:
                        raise _Computed
        return self._resolver.resolve(collection)
