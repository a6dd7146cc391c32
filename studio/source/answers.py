"""Where a router or a node says to go next, read from its body."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from engine.worker.shape import Place
from studio.source.document import Function, SourceError, first_line, read_document
from studio.source.names import Names, argument

Way = Literal["return", "send", "goto", "parent"]
"""A plain return goes through the router's path map. "parent" is a `goto` in the graph above."""


@dataclass(frozen=True)
class Answer:
    name: str | None
    """Nothing where the value is computed."""
    way: Way
    place: Place


class AnswerReader:
    """Reads each file once, however many functions are asked about."""

    def __init__(self, learned: dict[str, str] | None = None) -> None:
        self._learned = learned
        self._names: dict[str, Names | None] = {}
        self._functions: dict[Place, list[Function]] = {}

    def answers(self, defined_at: Place | None) -> list[Answer] | None:
        """Nothing where the function cannot be found."""
        found = self._find(defined_at)
        return list(_Tracer(found[0]).results(found[1], "return")) if found else None

    def hints(self, defined_at: Place | None) -> list[Answer]:
        """The names in the `Literal` of the function's return type."""
        if not (found := self._find(defined_at)) or not (hint := getattr(found[1], "returns", None)):
            return []
        names = found[0]
        return [
            Answer(names.text(choice), "return", names.document.place(choice))
            for part in ast.walk(names.definition(hint))
            if isinstance(part, ast.Subscript) and names.title(part.value) == "Literal"
            for choice in (part.slice.elts if isinstance(part.slice, ast.Tuple) else [part.slice])
        ]

    def _find(self, place: Place | None) -> tuple[Names, Function] | None:
        if place is None:
            return None
        if place.file not in self._names:
            try:
                self._names[place.file] = self._index(Names(read_document(place), self._learned))
            except SourceError:
                self._names[place.file] = None
        names, functions = self._names[place.file], self._functions.get(place, [])
        # Two lambdas on one line cannot be told apart.
        return (names, functions[0]) if names and len(functions) == 1 else None

    def _index(self, names: Names) -> Names:
        for scope in names.document.members:
            if isinstance(scope, Function):
                self._functions.setdefault(Place(str(names.document.path), first_line(scope)), []).append(scope)
        return names


class _Tracer:
    """Follows an expression back to every value that it can have."""

    def __init__(self, names: Names) -> None:
        self._names = names
        self._document = names.document
        self._visited: set[tuple[ast.AST, Way]] = set()

    def results(self, function: Function, way: Way) -> Iterator[Answer]:
        if isinstance(function, ast.Lambda):
            yield from self._trace(way, function.body)
        for node in self._document.members[function]:
            if isinstance(node, ast.Return | ast.Yield):
                yield from self._trace(way, node.value)

    def _trace(self, way: Way, *nodes: ast.expr | None) -> Iterator[Answer]:
        for node in nodes:
            if node is not None and (node, way) not in self._visited:
                self._visited.add((node, way))
                yield from self._values(node, way)

    def _values(self, node: ast.expr, way: Way) -> Iterator[Answer]:
        if (name := self._names.text(node)) is not None:
            yield Answer(name, way, self._document.place(node))
            return
        match node:
            case ast.Constant(value=None):
                pass
            case ast.IfExp():
                yield from self._trace(way, node.body, node.orelse)
            case ast.BoolOp(values=parts) | ast.List(elts=parts) | ast.Tuple(elts=parts):
                yield from self._trace(way, *parts)
            case ast.ListComp(elt=part) | ast.GeneratorExp(elt=part) | ast.Starred(value=part) | ast.Await(value=part):
                yield from self._trace(way, part)
            case ast.BinOp(op=ast.Add()) if isinstance(self._names.definition(node.left), ast.List | ast.ListComp):
                yield from self._trace(way, node.left, node.right)
            case ast.Name() if self._names.binders(node):
                yield from self._variable(node, way)
            case ast.Subscript(value=table) if choices := self._choices(table):
                yield from self._trace(way, *choices)
            case ast.Call(func=ast.Attribute(value=table, attr="get")) if choices := self._choices(table):
                yield from self._trace(way, *choices, *node.args[1:])
            case ast.Call():
                yield from self._call(node, way)
            case _:
                yield self._unknown(node, way)

    def _choices(self, table: ast.expr) -> list[ast.expr]:
        definition = self._names.definition(table)
        return definition.values if isinstance(definition, ast.Dict) else []

    def _call(self, call: ast.Call, way: Way) -> Iterator[Answer]:
        title, function = self._names.title(call.func), self._names.definition(call.func)
        if title == "Send":
            yield from self._trace("parent" if way == "parent" else "send", argument(call, 0, "node"))
        elif title == "Command":
            graph = argument(call, None, "graph")
            is_here = graph is None or ast.unparse(graph) == "None"
            yield from self._trace("goto" if is_here else "parent", argument(call, None, "goto"))
        elif isinstance(function, Function):
            yield from self.results(function, way)
        else:
            yield self._unknown(call, way)

    def _variable(self, name: ast.Name, way: Way) -> Iterator[Answer]:
        binders = self._names.binders(name)
        for binder in binders:
            match self._document.parents[binder]:
                case ast.Assign(value=value) | ast.AnnAssign(value=value) | ast.NamedExpr(value=value):
                    yield from self._trace(way, value)
                case ast.AugAssign(value=ast.List() | ast.ListComp() as more):
                    yield from self._trace(way, more)
                case (
                    ast.For(iter=ast.List() | ast.Tuple() as each)
                    | ast.comprehension(iter=ast.List() | ast.Tuple() as each)
                ):
                    yield from self._trace(way, each)
                case _:
                    yield self._unknown(name, way)
        for node in self._document.members[self._document.scopes[name]]:
            match node:
                case ast.Call(func=ast.Attribute(ast.Name(owner), "append" | "extend" | "insert")) if owner == name.id:
                    yield from self._trace(way, *node.args[-1:])

    def _unknown(self, node: ast.expr, way: Way) -> Answer:
        return Answer(None, way, self._document.place(node))
