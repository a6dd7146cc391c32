"""Where a router or a node says to go next, read from its body.

The trace starts at each `return` and works backwards: through conditionals, lists, variables, lookups in a dict and
calls of the project's helpers, until it comes to a string. That is an answer, and it keeps the expression that spells
it, so an edit can change it. Anything else at the end of a trail is an answer with no name, which tells the caller
that the list is not complete. Tests are never weighed: every value that could come out is taken to come out.
"""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Literal

from engine.worker.protocol.shape import Place
from studio.source.syntax.code import Code
from studio.source.syntax.names import argument
from studio.source.syntax.resolver import Resolver
from studio.source.syntax.signatures import can_return_nothing, return_hint, type_arguments

Way = Literal["return", "send", "goto", "parent"]
"""A plain return goes through the router's path map. "parent" is a `goto` in the graph above."""


@dataclass(frozen=True)
class Answer:
    name: str | None
    """Nothing where the value is computed."""
    way: Way
    place: Place
    slot: tuple[ast.expr, int] | None = None
    """Its list and position there. Answers at different positions of one list are given together."""
    repeats: bool = False
    """Given once for each item of a loop."""
    screens: tuple[Code, ...] = ()
    """What a variable that holds it is compared with. With any, it may never come out."""
    code: Code = field(kw_only=True, compare=False)
    """The expression that gives the name, for an edit to change."""


@dataclass(frozen=True)
class Reading:
    answers: list[Answer]
    can_be_silent: bool
    """Whether the function can end with no answer at all."""


class AnswerReader:
    """Reads each file and function once, however often it is asked about."""

    def __init__(self, resolver: Resolver) -> None:
        self.resolver = resolver
        self._readings: dict[Place | None, Reading | None] = {}

    def read(self, defined_at: Place | None) -> Reading | None:
        """Nothing where the function cannot be found."""
        if defined_at not in self._readings:
            function = self.resolver.function_at(defined_at)
            self._readings[defined_at] = _Tracer(self.resolver).read(function) if function else None
        return self._readings[defined_at]

    def answers(self, defined_at: Place | None) -> list[Answer] | None:
        reading = self.read(defined_at)
        return reading.answers if reading else None

    def hints(self, defined_at: Place | None) -> list[Answer]:
        """The names in the `Literal` of the function's return type."""
        function = self.resolver.function_at(defined_at)
        if not function or not (hint := return_hint(self.resolver, function)):
            return []
        return [
            Answer(self.resolver.text(choice), "return", choice.place, code=choice)
            for part in ast.walk(hint.syntax)
            for choice in type_arguments(self.resolver, hint.at(part), "Literal")
        ]


@dataclass(frozen=True)
class _Trail:
    """How the trace came to an expression."""

    way: Way = "return"
    slot: tuple[ast.expr, int] | None = None
    repeats: bool = False
    screens: tuple[Code, ...] = ()
    call: Code | None = None
    """The call of the helper that the expression is in."""


class _Tracer:
    """Follows an expression back to every value that it can have."""

    def __init__(self, resolver: Resolver) -> None:
        self._resolver = resolver
        self._visited: set[tuple[ast.AST, Way, Code | None]] = set()
        self._can_be_silent = False

    def read(self, function: Code) -> Reading:
        answers = list(self._results(function, _Trail()))
        return Reading(answers, self._can_be_silent)

    def _results(self, function: Code, trail: _Trail) -> Iterator[Answer]:
        self._can_be_silent |= can_return_nothing(function)
        for result in function.results():
            yield from self._trace(function, trail, result.syntax)

    def _trace(self, file: Code, trail: _Trail, *nodes: ast.AST | None) -> Iterator[Answer]:
        for node in nodes:
            if node is None:
                self._can_be_silent = True
            elif (key := (node, trail.way, trail.call)) not in self._visited:
                self._visited.add(key)
                yield from self._values(file.at(node), trail)

    def _values(self, code: Code, trail: _Trail) -> Iterator[Answer]:
        if (name := self._resolver.text(code)) is not None:
            yield _answer(name, code, trail)
            return
        match node := code.syntax:
            case ast.Constant(value=None) | ast.List(elts=[]) | ast.Tuple(elts=[]):
                self._can_be_silent = True
            case ast.IfExp():
                yield from self._trace(code, trail, node.body, node.orelse)
            case ast.BoolOp(values=parts):
                yield from self._trace(code, trail, *parts)
            case ast.List(elts=parts) | ast.Tuple(elts=parts):
                for position, part in enumerate(parts):
                    yield from self._trace(code, replace(trail, slot=(node, position)), part)
            case ast.ListComp(elt=part) | ast.GeneratorExp(elt=part):
                self._can_be_silent = True
                yield from self._trace(code, replace(trail, repeats=True), part)
            case ast.Starred(value=part) | ast.Await(value=part) | ast.NamedExpr(value=part):
                yield from self._trace(code, trail, part)
            case ast.BinOp(op=ast.Add()) if isinstance(code.names.definition(node.left), ast.List | ast.ListComp):
                yield from self._trace(code, trail, node.left, node.right)
            case ast.Name() if code.names.binders(node):
                yield from self._variable(code, node, trail)
            case ast.Subscript(value=table) if choices := self._choices(code.at(table), trail):
                yield from choices
            case ast.Call(func=ast.Attribute(value=table, attr="get")) if choices := self._choices(
                code.at(table), trail
            ):
                yield from choices
                yield from self._trace(code, trail, argument(node, 1, "default"))
            case ast.Call():
                yield from self._call(code, node, trail)
            case _:
                yield _answer(None, code, trail)

    def _choices(self, table: Code, trail: _Trail) -> list[Answer]:
        """The values of a dict that is written out."""
        table = self._resolver.resolve(table)
        if not isinstance(table.syntax, ast.Dict):
            return []
        return list(self._trace(table, trail, *table.syntax.values))

    def _call(self, code: Code, call: ast.Call, trail: _Trail) -> Iterator[Answer]:
        title = code.names.title(call.func)
        if title == "Send":
            target = argument(call, 0, "node")
            # A loop over the names of nodes sends to each of them once.
            repeats = trail.repeats and target is not None and self._resolver.text(code.at(target)) is not None
            way: Way = "parent" if trail.way == "parent" else "send"
            yield from self._trace(code, replace(trail, way=way, repeats=repeats), target)
        elif title == "Command":
            graph = argument(call, None, "graph")
            trail = replace(trail, way="goto" if graph is None or ast.unparse(graph) == "None" else "parent")
            yield from self._trace(code, trail, argument(call, None, "goto") or argument(call, None, None))
        elif title in ("cast", "list", "tuple", "sorted") and call.args:
            yield from self._trace(code, trail, call.args[-1])
        elif helper := self._resolver.helper_called(code):
            yield from self._results(helper, replace(trail, call=code))
        else:
            yield _answer(None, code, trail)

    def _variable(self, code: Code, name: ast.Name, trail: _Trail) -> Iterator[Answer]:
        document = code.document
        uses = [each for each in document.members[document.scopes[name]] if _is_named(each, name.id)]
        screens = (code.at(each) for use in uses for each in _compared(document.parents[use]))
        trail = replace(trail, screens=(*trail.screens, *screens))
        for binder in code.names.binders(name):
            match document.parents[binder]:
                case ast.AnnAssign(value=None):
                    pass
                case ast.Assign(value=value) | ast.AnnAssign(value=value) | ast.NamedExpr(value=value):
                    yield from self._trace(code, trail, value)
                case ast.AugAssign(value=ast.List() | ast.ListComp() as more):
                    yield from self._trace(code, trail, more)
                case ast.For(iter=source) | ast.comprehension(iter=source) if isinstance(
                    (listed := self._resolver.resolve(code.at(source))).syntax, ast.List | ast.Tuple
                ):
                    yield from self._trace(listed, trail, *listed.syntax.elts)
                case ast.arguments() if trail.call and (given := self._given(trail.call, code.at(binder))):
                    yield from self._trace(given, replace(trail, call=None), given.syntax)
                case _:
                    yield _answer(None, code, trail)
        for use in uses:
            method = document.parents[use]
            if isinstance(method, ast.Attribute) and method.attr in ("append", "extend", "insert"):
                repeats = any(isinstance(each, ast.For | ast.AsyncFor) for each in document.ancestors(use))
                added = getattr(document.parents[method], "args", [])[-1:]
                yield from self._trace(code, replace(trail, repeats=repeats), *added)

    def _given(self, call: Code, parameter: Code) -> Code | None:
        """The argument that a call passes for a parameter of the helper that it calls."""
        assert isinstance(parameter.syntax, ast.arg)
        helper = self._resolver.helper_called(call)
        function = parameter.document.scopes[parameter.syntax]
        if helper is None or helper.syntax is not function:
            return None
        positional = helper.parameters()
        position = positional.index(parameter.syntax) if parameter.syntax in positional else None
        return call.argument(position, parameter.syntax.arg)


def _compared(test: ast.AST) -> list[ast.expr]:
    match test:
        case ast.Compare(left=left, comparators=others):
            return [member for side in (left, *others) for member in getattr(side, "elts", [side])]
        case ast.Match(subject=subject, cases=cases):
            patterns = (each for case in cases for each in ast.walk(case.pattern))
            return [subject, *(each.value for each in patterns if isinstance(each, ast.MatchValue))]
    return []


def _is_named(syntax: ast.AST, name: str) -> bool:
    return isinstance(syntax, ast.Name) and syntax.id == name


def _answer(name: str | None, code: Code, trail: _Trail) -> Answer:
    return Answer(name, trail.way, code.place, trail.slot, trail.repeats, trail.screens, code=code)
