"""One call on a graph builder, with its arguments found by meaning, not by position."""

import ast
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from engine.constants import END, START
from engine.worker.protocol.shape import Place
from studio.source.syntax.document import Definition, Document, last_line, without_comments
from studio.source.syntax.names import Names, argument

# For each method, what its positional parameters mean and what they are called.
PARAMETERS = {
    "add_node": {"node": "node", "action": "action"},
    "add_sequence": {"nodes": "nodes"},
    "add_edge": {"source": "start_key", "target": "end_key"},
    "set_entry_point": {"target": "key"},
    "set_finish_point": {"source": "key"},
    "add_conditional_edges": {"source": "source", "router": "path", "map": "path_map"},
    "set_conditional_entry_point": {"router": "path", "map": "path_map"},
    "set_node_defaults": {},
    "validate": {},
    "compile": {},
}
NODE_METHODS = ("add_node", "add_sequence")
EDGE_METHODS = ("add_edge", "set_entry_point", "set_finish_point")
ROUTER_METHODS = ("add_conditional_edges", "set_conditional_entry_point")


@dataclass(frozen=True)
class Entry:
    """One item of a list, tuple or dict of node names. In a list, an item is its own key."""

    syntax: ast.expr
    key: str | None
    name: str | None
    key_syntax: ast.expr | None = None


@dataclass(frozen=True)
class SequenceItem:
    """One node of an `add_sequence` call. Without `name_syntax`, it is named after its function."""

    name: str | None
    name_syntax: ast.expr | None
    function: ast.expr


@dataclass(frozen=True, eq=False)
class BuilderCall:
    names: Names
    syntax: ast.Call
    attribute: ast.Attribute

    @property
    def document(self) -> Document:
        return self.names.document

    @property
    def method(self) -> str:
        return self.attribute.attr

    @property
    def place(self) -> Place:
        return Place(str(self.document.path), last_line(self.attribute))

    @property
    def gap(self) -> str:
        """The text between the receiver and the dot."""
        start = self.document.end(self.attribute.value)
        between = self.document.text[start : self.document.end(self.attribute)]
        return between[: without_comments(between).index(".")]

    @property
    def dot(self) -> int:
        return self.document.end(self.attribute.value) + len(self.gap)

    @property
    def starts_line(self) -> bool:
        line = self.place.line
        return self.dot == self.document.line_start(line) + len(self.document.indent(line))

    @property
    def follows_backslash(self) -> bool:
        return self.gap.strip() == "\\"

    @property
    def reported_lines(self) -> set[int]:
        """The lines at which a frame may report this call: Python 3.10 can give the first of a whole chain."""
        return {self.place.line, self.syntax.lineno}

    def argument(self, meaning: str) -> ast.expr | None:
        parameters = PARAMETERS[self.method]
        if meaning not in parameters:
            return None
        return argument(self.syntax, list(parameters).index(meaning), parameters[meaning])

    @property
    def has_implicit_name(self) -> bool:
        return self.method == "add_node" and self.argument("action") is None

    @property
    def function(self) -> ast.expr | None:
        """What a node or a router runs."""
        return self.argument("router") or self.argument("action") or self.argument("node")

    @property
    def functions(self) -> list[ast.expr]:
        return [self.function] if self.function else [item.function for item in self.sequence]

    @cached_property
    def sequence(self) -> list[SequenceItem]:
        """The nodes of an `add_sequence` call, where it lists them itself."""
        listed = self.argument("nodes")
        return [self._sequence_item(item) for item in listed.elts] if isinstance(listed, ast.List | ast.Tuple) else []

    @cached_property
    def edges(self) -> set[tuple[str | None, str | None]]:
        """The fixed edges that it adds, each as its source and its target."""
        if self.method in EDGE_METHODS:
            return {(source, self.target) for source in self.sources}
        return set(pairwise(item.name for item in self.sequence))

    @property
    def node(self) -> str | None:
        if (name := self.argument("node")) is None:
            return None
        if self.has_implicit_name and not self.names.text(name):
            is_function = isinstance(self.names.definition(name), Definition)
            return self.names.title(name) if is_function else None
        return self.names.text(name)

    @property
    def sources(self) -> list[str | None]:
        """More than one for a join."""
        if self.method in ("set_entry_point", "set_conditional_entry_point"):
            return [START]
        if (source := self.argument("source")) is None:
            return []
        members = self.entries(self.names.definition(source))
        return [self.names.text(source)] if members is None else [member.name for member in members]

    @property
    def target(self) -> str | None:
        if self.method == "set_finish_point":
            return END
        return self.names.text(target) if (target := self.argument("target")) else None

    @property
    def path_map(self) -> ast.expr | None:
        """A router's path map or a node's `destinations`."""
        listed = self.argument("map") or argument(self.syntax, None, "destinations")
        return None if isinstance(listed, ast.Constant) else listed

    @property
    def routes(self) -> list[Entry] | None:
        """The entries of `path_map`, where it is written out in the call or in a variable of this file."""
        entries = self.entries(self.path_map and self.names.definition(self.path_map))
        if entries and self.method == "add_node":
            # As a dict, `destinations` maps nodes to labels, the reverse of a path map.
            return [Entry(entry.key_syntax or entry.syntax, entry.key, entry.key) for entry in entries]
        return entries

    def entries(self, collection: ast.AST | None) -> list[Entry] | None:
        text = self.names.text
        match collection:
            case ast.List(elts=items) | ast.Tuple(elts=items):
                return [Entry(item, text(item), text(item)) for item in items]
            case ast.Dict(keys=keys, values=values):
                pairs = zip(keys, values, strict=True)
                return [Entry(value, text(key) if key else None, text(value), key) for key, value in pairs]
        return None

    def _sequence_item(self, item: ast.expr) -> SequenceItem:
        match item:
            case ast.Tuple(elts=[name, function]):
                return SequenceItem(self.names.text(name), name, function)
        return SequenceItem(self.names.title(item), None, item)
