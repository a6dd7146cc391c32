"""Reads which state keys a node writes, and which keys have no reducer."""

import ast
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from engine.constants import START
from engine.worker.protocol.shape import GraphShape, NodeShape
from studio.analysis.reach import arrows_of, reached_from
from studio.source.reading.state import StateClass, schemas_given, state_classes
from studio.source.syntax.code import Code
from studio.source.syntax.resolver import Resolver
from studio.source.syntax.signatures import can_return_nothing, type_arguments

_NATURAL_REDUCERS = {"list": "operator.add", "dict": "operator.or_", "set": "operator.or_"}


@dataclass(frozen=True)
class Writes:
    sure: frozenset[str] = frozenset()
    possible: frozenset[str] = frozenset()
    """Includes the sure keys."""


class KeyReader:
    def __init__(self, resolver: Resolver, shape: GraphShape) -> None:
        self._resolver, self._shape = resolver, shape
        self._writes: dict[Code, Writes] = {}

    @cached_property
    def unreduced(self) -> dict[str, str | None]:
        """The keys that are known to have no reducer, each with the one that suits its type, if any does."""
        classes = state_classes(self._resolver, self._shape, self._schemas(self._shape).values())
        fields = (field for each in classes for field in each.fields.values())
        hints = [(field.name, self._resolver.resolve(field.code.at(field.inner))) for field in fields]
        # A key takes its reducer from any class that gives it one.
        reduced = {key for key, hint in hints if self._may_reduce(hint)}
        return {key: _natural_reducer(hint) for key, hint in hints if key not in reduced}

    def writes(self, node: NodeShape) -> Writes:
        if function := self._resolver.function_at(node.defined_at):
            return self._returned(function)
        return self._passed_up(node.subgraph) if node.subgraph and node.defined_at is None else Writes()

    def _passed_up(self, subgraph: GraphShape) -> Writes:
        """A subgraph writes every key of its output that has a value, even one that it has only read."""
        schemas = self._schemas(subgraph)
        output = schemas.get("output_schema") or schemas.get("output") or schemas.get("state_schema")
        fixed = arrows_of((edge.source, edge.target) for edge in subgraph.edges if edge.kind == "fixed")
        always = reached_from(START, fixed) - {START}
        keys: set[str] = set()
        for node in (each for each in subgraph.nodes if each.id in always):
            function = self._resolver.function_at(node.defined_at)
            keys.update(self.writes(node).sure, self._looked_up(function, _state_name(function)) if function else ())
        return _surely(keys.intersection(StateClass(self._resolver, output).fields if output else ()))

    def _returned(self, function: Code) -> Writes:
        if function not in self._writes:
            # Set first, for a function that calls itself.
            self._writes[function] = Writes()
            options = [self._keys_of(each) for each in function.results()]
            self._writes[function] = _either([*options, Writes()] if can_return_nothing(function) else options)
        return self._writes[function]

    def _keys_of(self, code: Code) -> Writes:
        match code.syntax:
            case ast.IfExp(body=body, orelse=otherwise):
                return _either([self._keys_of(code.at(body)), self._keys_of(code.at(otherwise))])
            case ast.Dict(keys=keys, values=values):
                spread = (self._keys_of(code.at(value)) for key, value in zip(keys, values, strict=True) if not key)
                return _both(_surely(self._resolver.text(code.at(key)) for key in keys if key), *spread)
            case ast.Await(value=value):
                return self._keys_of(code.at(value))
            case ast.Name():
                return self._keys_in_variable(code, code.syntax)
            case ast.Call() if code.callee == "Command":
                update = code.argument(None, "update")
                return self._keys_of(update) if update and not code.argument(None, "graph") else Writes()
            case ast.Call() if helper := self._resolver.helper_called(code):
                return self._returned(helper)
            case ast.Call(func=maker, keywords=keywords):
                if code.callee == "dict" or StateClass(self._resolver, code.at(maker)).fields:
                    return _surely(each.arg for each in keywords)
        return Writes()

    def _keys_in_variable(self, code: Code, name: ast.Name) -> Writes:
        function = code.at(code.document.scopes[name])
        looked_up = self._looked_up(function, name.id)
        if isinstance(origin := self._resolver.resolve(code).syntax, ast.arg):
            # Returning the state writes every key in it, and a key that is looked up must be there.
            return _surely(looked_up) if origin.arg == _state_name(function) else Writes()
        if not isinstance(origin, ast.Dict | ast.Call) or name.id in (
            getattr(each, "id", None) for each in ast.walk(origin)
        ):
            return Writes()
        return _both(self._keys_of(self._resolver.resolve(code)), Writes(possible=frozenset(looked_up)))

    def _looked_up(self, function: Code, variable: str | None) -> Iterator[str]:
        for each in function.members():
            match each:
                case ast.Subscript(value=ast.Name(id=name), slice=key) if name == variable:
                    yield from filter(None, [self._resolver.text(function.at(key))])

    def _schemas(self, shape: GraphShape) -> dict[str, Code]:
        calls = self._resolver.calls_at(shape.declared_at)
        return next((schemas_given(each) for each in calls if each.callee == "StateGraph"), {})

    def _may_reduce(self, hint: Code) -> bool:
        if marks := type_arguments(self._resolver, hint, "Annotated")[1:]:
            return not all(isinstance(mark.syntax, ast.Constant) for mark in marks)
        # Behind a quoted hint or a generic alias there may be an `Annotated`.
        if isinstance(hint.syntax, ast.Subscript):
            return isinstance(self._resolver.resolve(hint.at(hint.syntax.value)).syntax, ast.Subscript)
        return isinstance(hint.syntax, ast.Constant)


def _natural_reducer(hint: Code) -> str | None:
    return _NATURAL_REDUCERS.get((hint.names.title(hint.syntax) or "").lower())


def _state_name(function: Code) -> str | None:
    return next((each.arg for each in function.parameters()), None)


def _surely(keys: Iterable[str | None]) -> Writes:
    known = frozenset(filter(None, keys))
    return Writes(known, known)


def _both(*parts: Writes) -> Writes:
    return Writes(
        frozenset(key for each in parts for key in each.sure), frozenset(key for each in parts for key in each.possible)
    )


def _either(options: list[Writes]) -> Writes:
    sure = frozenset.intersection(*(each.sure for each in options)) if options else frozenset()
    return Writes(sure, _both(*options).possible)
