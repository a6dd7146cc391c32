"""Finds a built graph's builder in the source, and the call behind each node and edge.

A node or an edge is matched to a call by line and by content, both. So where the file has changed since the graph
was built, the edit is refused instead of landing on another call.
"""

import ast
from collections import defaultdict
from functools import cached_property

from engine.worker.protocol.shape import EdgeShape, GraphShape, NodeShape, Place, RouterShape
from studio.source.reading.call_finding import find_calls
from studio.source.reading.calls import EDGE_METHODS, NODE_METHODS, ROUTER_METHODS, BuilderCall
from studio.source.syntax.document import SourceError, is_library, last_line, read_document
from studio.source.syntax.names import Names, root_name
from studio.source.syntax.resolver import Resolver

IN_LIBRARY = "This is built inside a library, not in your code."
IN_LOOP = "This is built in a loop. Change it in the code."
CONDITIONAL = "This is built only under a condition. Change it in the code."
COMPUTED = "A name here is computed when the code runs. Change it in the code."
UNLISTED = "The targets are not written out in this file. Change them in the code."
_UNLISTED_SEQUENCE = "This add_sequence(...) call does not spell out all its nodes. Change it in the code."
_ELSEWHERE = "This is added away from where the graph is created, or the file has changed. Change it in the code."
_CROWDED = "This shares its line with another statement. Give it a line of its own."

Loop = ast.For | ast.AsyncFor | ast.While | ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
_Condition = ast.If | ast.IfExp | ast.BoolOp | ast.Try | ast.TryStar | ast.Match


class Builder:
    """Raises `SourceError` where the graph cannot be edited at all; its methods do so for one part."""

    def __init__(self, shape: GraphShape) -> None:
        if shape.declared_at is None:
            raise SourceError(None, "This graph is not built by a StateGraph(...) call in your code.")
        if is_library(shape.declared_at):
            raise SourceError(shape.declared_at, IN_LIBRARY)
        self.document = read_document(shape.declared_at)
        self.names = Names(self.document)
        self.creation = self._find_creation(shape.declared_at)
        self._around_creation = set(self.document.ancestors(self.creation))
        if any(isinstance(each, Loop) for each in self._around_creation):
            raise SourceError(shape.declared_at, IN_LOOP)
        self.calls = find_calls(self.names, self.creation)
        self._by_place: dict[Place | None, list[BuilderCall]] = defaultdict(list)
        for call in self.calls:
            for line in call.reported_lines:
                self._by_place[Place(shape.declared_at.file, line)].append(call)
        self.match(shape)

    def match(self, shape: GraphShape) -> None:
        """Pairs the calls with the nodes of a shape of this same builder."""
        self.shape = shape
        self._node_calls = self._match_nodes() | self._match_sequences()
        self._call_nodes = {call: name for name, call in self._node_calls.items()}

    @cached_property
    def resolver(self) -> Resolver:
        """For the files that the builder's own leads to. It knows the constants that the built graph has revealed."""
        return Resolver(home=self.names)

    def calls_at(self, place: Place | None, methods: tuple[str, ...]) -> list[BuilderCall]:
        return [call for call in self._by_place.get(place, ()) if call.method in methods]

    def node_of(self, call: BuilderCall) -> str | None:
        """Unlike `call.node`, also knows names that only the built graph reveals. Of a sequence, gives the last."""
        return self._call_nodes.get(call)

    def obstacle(self, call: BuilderCall) -> str | None:
        """Why the call's position keeps it from being edited."""
        around = [each for each in self.document.ancestors(call.syntax) if each not in self._around_creation]
        if any(isinstance(each, Loop) for each in around):
            return IN_LOOP
        if any(isinstance(each, _Condition) for each in around):
            return CONDITIONAL
        return None if self.document.has_own_lines(self.document.statement(call.syntax)) else _CROWDED

    def editable(self, call: BuilderCall) -> BuilderCall:
        if reason := self.obstacle(call):
            raise SourceError(call.place, reason)
        return call

    def node_call(self, node: NodeShape) -> BuilderCall:
        if call := self._node_calls.get(node.id):
            return self.editable(call)
        raise self._unmatched(node.declared_at, NODE_METHODS)

    def router_call(self, router: RouterShape) -> BuilderCall:
        for call in self.calls_at(router.declared_at, ROUTER_METHODS):
            if call.sources == [router.source]:
                return self.editable(call)
        raise self._unmatched(router.declared_at, ROUTER_METHODS)

    def named_call(self, name: str) -> BuilderCall:
        if (node := self.shape.node_at((name,))) is None:
            raise SourceError(self.shape.declared_at, f"There is no node named {name!r} in this graph.")
        return self.node_call(node)

    def edge_call(self, edge: EdgeShape) -> BuilderCall:
        if edge.conditional:
            return self._route_call(edge)
        call = self.call_naming(edge)
        if edge.kind == "join" and call.entries(call.argument("source")) is None:
            raise SourceError(call.place, "The join's sources are listed elsewhere. Change them in the code.")
        return self.editable(call)

    def call_naming(self, edge: EdgeShape) -> BuilderCall:
        """The call that spells out both ends of a fixed edge, even one that runs only at times."""
        methods = (*EDGE_METHODS, "add_sequence")
        for call in self.calls_at(edge.declared_at, methods):
            if (edge.source, edge.target) in call.edges and (call.method in EDGE_METHODS or self.node_of(call)):
                return call
        raise self._unmatched(edge.declared_at, methods)

    def _route_call(self, edge: EdgeShape) -> BuilderCall:
        owners: list[RouterShape] | list[NodeShape]
        if edge.kind == "router":
            owners = [router for router in self.shape.routers if router.source == edge.source]
        else:
            owners = [node for node in self.shape.nodes if node.id == edge.source]
        if not owners:
            raise SourceError(edge.declared_at, "This edge was seen in a run, but is not in the code.")
        owner = next((each for each in owners if each.declared_at == edge.declared_at), owners[0])
        call = self.router_call(owner) if isinstance(owner, RouterShape) else self.node_call(owner)
        if call.path_map and not any(entry.name == edge.target for entry in call.routes or ()):
            raise SourceError(call.place, UNLISTED)
        return call

    def _unmatched(self, place: Place | None, methods: tuple[str, ...]) -> SourceError:
        for call in self.calls_at(place, methods):
            if call.method == "add_sequence":
                return SourceError(call.place, self.obstacle(call) or _UNLISTED_SEQUENCE)
            ends = [*call.sources, call.target] if call.method in EDGE_METHODS else call.sources or [call.node]
            if None in ends:
                return SourceError(call.place, self.obstacle(call) or COMPUTED)
        return SourceError(place or self.shape.declared_at, IN_LIBRARY if place and is_library(place) else _ELSEWHERE)

    def _find_creation(self, place: Place) -> ast.Call:
        found = [
            node
            for node in self.document.parents
            if isinstance(node, ast.Call)
            and node.lineno <= place.line <= last_line(node.func)
            and self.names.title(node.func) == "StateGraph"
        ]
        if len(found) != 1:
            reason = "Expected one StateGraph(...) call here: other code builds this graph, or the file has changed."
            raise SourceError(place, reason)
        return found[0]

    def _match_nodes(self) -> dict[str, BuilderCall]:
        named = {(call.node, line): call for call in self.calls if call.node for line in call.reported_lines}
        unnamed = {call for call in self.calls if call.method == "add_node" and call.node is None}
        ids = {node.id for node in self.shape.nodes}
        matched = {}
        for node in self.shape.nodes:
            here = self.calls_at(node.declared_at, ("add_node",))
            if here and node.declared_at and (call := named.get((node.id, node.declared_at.line))):
                matched[node.id] = call
            elif (call := next((each for each in here if each in unnamed), None)) and not self.obstacle(call):
                unnamed.remove(call)
                name = call.argument("node")
                if name and call.has_implicit_name:
                    # An imported function that has another node's name means that the lines have moved.
                    if (title := self.names.title(name)) == node.id or title not in ids:
                        matched[node.id] = call
                elif name and self._is_imported(name):
                    self.names.learned[ast.unparse(name)] = node.id
                    matched[node.id] = call
        return matched

    def _match_sequences(self) -> dict[str, BuilderCall]:
        """A sequence is matched whole or not at all, since an edit may have to write all of it again."""
        found: dict[BuilderCall, set[str]] = defaultdict(set)
        for node in self.shape.nodes:
            for call in self.calls_at(node.declared_at, ("add_sequence",)):
                found[call].add(node.id)
        whole = (call for call, here in found.items() if all(item.name in here for item in call.sequence))
        return {item.name: call for call in whole for item in call.sequence if item.name}

    def _is_imported(self, node: ast.expr) -> bool:
        root = root_name(node)
        return root is not None and isinstance(self.names.definition(root), ast.alias)
