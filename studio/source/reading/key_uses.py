"""Finds where a graph's nodes and routers read a key of the state, and where they write it."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass

from studio.source.syntax.code import Code
from studio.source.syntax.document import Function
from studio.source.syntax.names import argument
from studio.source.syntax.resolver import Resolver

_BY_KEY = ("get", "pop", "setdefault")


@dataclass(frozen=True)
class KeyUse:
    code: Code
    """A string, an attribute or a keyword argument."""
    is_update: bool
    """An entry of a result, which could be left out of it."""


class KeyFinder:
    def __init__(self, resolver: Resolver, key: str) -> None:
        self._resolver = resolver
        self._key = key
        self._seen: set[ast.AST] = set()

    def uses_in(self, function: Code) -> Iterator[KeyUse]:
        for parameter in function.parameters()[:1]:
            yield from self._accesses(function.at(parameter))
        for result in function.results():
            yield from self._updates(result)

    def uses_around(self, field: Code) -> Iterator[KeyUse]:
        """In the methods and validators of the class that declares the key."""
        for each in ast.walk(field.document.parents[field.syntax]):
            match each:
                case ast.Attribute(value=ast.Name(id="self"), attr=name) if name == self._key:
                    yield KeyUse(field.at(each), is_update=False)
                case ast.Call(func=ast.Name(id="field_validator" | "field_serializer" | "validator"), args=names):
                    yield from (KeyUse(field.at(name), is_update=False) for name in names if self._is_key(field, name))

    def _is_key(self, file: Code, syntax: ast.AST | None) -> bool:
        return syntax is not None and self._resolver.text(file.at(syntax)) == self._key

    def _references(self, binder: Code) -> Iterator[ast.Name]:
        name = binder.syntax.arg if isinstance(binder.syntax, ast.arg) else ast.unparse(binder.syntax)
        for each in ast.walk(binder.document.scopes[binder.syntax]):
            if isinstance(each, ast.Name) and each.id == name and binder.syntax in binder.names.binders(each):
                yield each

    def _accesses(self, binder: Code) -> Iterator[KeyUse]:
        """Uses of the key through a variable that holds the state, or an update of it."""
        if binder.syntax in self._seen:
            return
        self._seen.add(binder.syntax)
        parents = binder.document.parents
        for use in self._references(binder):
            parent = parents[use]
            call = parents[parent]
            match parent:
                case ast.Subscript(slice=key) | ast.Compare(left=key, ops=[ast.In() | ast.NotIn()]) if self._is_key(
                    binder, key
                ):
                    yield KeyUse(binder.at(key), is_update=False)
                case ast.Attribute(attr=method) if isinstance(call, ast.Call) and call.func is parent:
                    if method in _BY_KEY and self._is_key(binder, argument(call, 0, "key")):
                        yield KeyUse(binder.at(call.args[0]), is_update=False)
                    elif method in ("update", "model_copy"):
                        yield from self._entries(binder, [*call.args, *call.keywords])
                case ast.Attribute(attr=name) if name == self._key:
                    yield KeyUse(binder.at(parent), is_update=False)
                case ast.Call(func=ast.Name(id="getattr" | "hasattr"), args=[_, key, *_]) if self._is_key(binder, key):
                    yield KeyUse(binder.at(key), is_update=False)
                case ast.Assign(targets=[ast.Name() as alias], value=value) if value is use:
                    yield from self._accesses(binder.at(alias))
                case ast.Call(args=given) if use in given and (
                    helper := self._resolver.helper_called(binder.at(parent))
                ):
                    for parameter in helper.parameters()[given.index(use) :][:1]:
                        yield from self._accesses(helper.at(parameter))
                case ast.keyword(arg=name) if helper := self._resolver.helper_called(binder.at(call)):
                    for parameter in (each for each in helper.parameters() if each.arg == name):
                        yield from self._accesses(helper.at(parameter))

    def _updates(self, code: Code) -> Iterator[KeyUse]:
        """Uses of the key in a value that becomes state: a node's result, or what it sends."""
        if code.syntax in self._seen:
            return
        self._seen.add(code.syntax)
        match syntax := code.syntax:
            case ast.Dict(keys=keys, values=values):
                yield from (KeyUse(code.at(key), is_update=True) for key in keys if key and self._is_key(code, key))
                yield from self._entries(code, [value for key, value in zip(keys, values, strict=True) if key is None])
            case ast.IfExp(body=one, orelse=other) | ast.BinOp(left=one, right=other):
                yield from self._entries(code, [one, other])
            case ast.List(elts=parts) | ast.Tuple(elts=parts):
                yield from self._entries(code, [*parts])
            case ast.ListComp(elt=part) | ast.Await(value=part) | ast.Starred(value=part):
                yield from self._updates(code.at(part))
            case ast.Name():
                for binder in code.names.binders(syntax):
                    if isinstance(code.document.scopes[binder], Function) and (value := code.names.assigned(binder)):
                        yield from self._updates(code.at(value))
                        yield from self._accesses(code.at(binder))
                        yield from self._appended(code.at(binder))
            case ast.Call():
                yield from self._call(code, syntax)

    def _appended(self, binder: Code) -> Iterator[KeyUse]:
        parents = binder.document.parents
        for use in self._references(binder):
            match parents[parents[use]]:
                case ast.Call(func=ast.Attribute(attr="append" | "extend") as method, args=added) if (
                    method.value is use
                ):
                    yield from self._entries(binder, [*added])

    def _call(self, code: Code, call: ast.Call) -> Iterator[KeyUse]:
        title = code.names.title(call.func)
        if title == "Command":
            yield from self._entries(code, [argument(call, None, "update"), argument(call, None, "goto")])
        elif title == "Send":
            yield from self._entries(code, [argument(call, 1, "arg")])
        elif helper := self._resolver.helper_called(code):
            for result in helper.results():
                yield from self._updates(result)
        elif title in ("dict", "cast", "replace") or isinstance(
            self._resolver.resolve(code.at(call.func)).syntax, ast.ClassDef
        ):
            yield from self._entries(code, [*call.args, *call.keywords])

    def _entries(self, file: Code, parts: list[ast.expr | ast.keyword | None]) -> Iterator[KeyUse]:
        for part in filter(None, parts):
            if not isinstance(part, ast.keyword):
                yield from self._updates(file.at(part))
            elif part.arg == self._key:
                yield KeyUse(file.at(part), is_update=True)
            elif part.arg in (None, "update"):
                yield from self._updates(file.at(part.value))
