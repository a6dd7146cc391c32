"""Finds where code reads a key of the state, and where it writes it.

Values are followed in two directions. The state is followed forwards from where it arrives, through variables, copies
and helpers, to each lookup. An update is followed backwards from where it is returned, to each dict that it is made
of. A string that is met in neither way is left alone, however it is spelled.
"""

import ast
from collections.abc import Iterator
from dataclasses import dataclass

from studio.source.syntax.code import Code
from studio.source.syntax.names import argument
from studio.source.syntax.resolver import Resolver

_BY_KEY = ("get", "pop", "setdefault")
_COPIERS = ("cast", "dict", "copy", "deepcopy", "model_copy", "model_dump")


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
        """In a node or a router."""
        for parameter in function.parameters()[:1]:
            yield from self._accesses(function.at(parameter))
        for result in function.results():
            yield from self._updates(result)

    def uses_at(self, call: Code) -> Iterator[KeyUse]:
        """In what a call on the graph is given, and in what becomes of its result."""
        is_update = (call.callee or "").endswith("update_state")
        if given := call.argument(1, "values") if is_update else call.argument(0, "input"):
            yield from self._updates(given)
        if call.callee in ("invoke", "ainvoke"):
            yield from self._lookups(call)

    def uses_by(self, cls: Code) -> Iterator[KeyUse]:
        """In a value that this mention of the state's class makes, or is the type of."""
        match parent := cls.document.parents[cls.syntax]:
            case ast.arg():
                yield from self._accesses(cls.at(parent))
            case ast.AnnAssign(target=ast.Name() as variable, annotation=hint, value=value) if hint is cls.syntax:
                if not isinstance(cls.document.scopes[parent], ast.ClassDef):
                    yield from self._accesses(cls.at(variable))
                    yield from self._entries(cls, [value])
            case ast.Call(func=maker) if maker is cls.syntax:
                yield from self._updates(cls.at(parent))
                yield from self._lookups(cls.at(parent))

    def uses_around(self, field: Code) -> Iterator[KeyUse]:
        """In the methods and validators of the class that declares the key."""
        for each in ast.walk(field.document.parents[field.syntax]):
            match each:
                case ast.Attribute(value=ast.Name(id="self"), attr=name) if name == self._key:
                    yield KeyUse(field.at(each), is_update=False)
                case ast.Call(func=ast.Name(id="field_validator" | "field_serializer" | "validator"), args=names):
                    yield from (use for name in names for use in self._named(field.at(name)))

    def _named(self, string: Code, *, is_update: bool = False) -> list[KeyUse]:
        return [KeyUse(string, is_update)] if self._resolver.text(string) == self._key else []

    def _references(self, binder: Code) -> Iterator[ast.Name]:
        name = binder.syntax.arg if isinstance(binder.syntax, ast.arg) else ast.unparse(binder.syntax)
        for each in ast.walk(binder.document.scopes[binder.syntax]):
            if isinstance(each, ast.Name) and each.id == name and binder.syntax in binder.names.binders(each):
                yield each

    def _accesses(self, binder: Code) -> Iterator[KeyUse]:
        """Uses of the key through a variable that holds the state, or an update of it."""
        if binder.syntax not in self._seen:
            self._seen.add(binder.syntax)
            for use in self._references(binder):
                yield from self._lookups(binder.at(use))

    def _lookups(self, state: Code) -> Iterator[KeyUse]:
        """Uses of the key in what is done with one expression that gives the state."""
        outer = state.at(parent := state.document.parents[state.syntax])
        call = state.document.parents.get(parent)
        match parent:
            case ast.Subscript(slice=key) | ast.Compare(left=key, ops=[ast.In() | ast.NotIn()]):
                yield from self._named(state.at(key))
            case ast.Attribute(attr=method) if isinstance(call, ast.Call) and call.func is parent:
                if method in _BY_KEY and call.args:
                    yield from self._named(state.at(call.args[0]))
                if method in ("update", "model_copy"):
                    yield from self._entries(state, [*call.args, *call.keywords])
                if method in _COPIERS:
                    yield from self._lookups(state.at(call))
            case ast.Attribute(attr=name) if name == self._key:
                yield KeyUse(outer, is_update=False)
            case ast.Call(func=ast.Name(id="getattr" | "hasattr"), args=[_, key, *_]):
                yield from self._named(state.at(key))
            case ast.Assign(targets=[ast.Name() as alias]) | ast.AnnAssign(target=ast.Name() as alias):
                yield from self._accesses(state.at(alias))
            case ast.Await() | ast.Dict() | ast.Call() if _is_copy(outer, state.syntax):
                yield from self._updates(outer) if isinstance(parent, ast.Dict) else ()
                yield from self._lookups(outer)
            case ast.Call(args=given) if state.syntax in given and (helper := self._resolver.helper_called(outer)):
                for parameter in helper.parameters()[given.index(state.syntax) :][:1]:
                    yield from self._accesses(helper.at(parameter))
            case ast.keyword(arg=name) if call and (helper := self._resolver.helper_called(state.at(call))):
                for parameter in (each for each in helper.parameters() if each.arg == name):
                    yield from self._accesses(helper.at(parameter))

    def _updates(self, code: Code) -> Iterator[KeyUse]:
        """Uses of the key in a value that becomes state: a node's result, or what it sends."""
        if code.syntax in self._seen:
            return
        self._seen.add(code.syntax)
        match syntax := code.syntax:
            case ast.Dict(keys=keys, values=values):
                yield from (use for key in keys if key for use in self._named(code.at(key), is_update=True))
                yield from self._entries(code, [value for key, value in zip(keys, values, strict=True) if key is None])
            case ast.IfExp(body=one, orelse=other) | ast.BinOp(left=one, right=other):
                yield from self._entries(code, [one, other])
            case ast.List(elts=parts) | ast.Tuple(elts=parts):
                yield from self._entries(code, [*parts])
            case ast.ListComp(elt=part) | ast.Await(value=part) | ast.Starred(value=part):
                yield from self._updates(code.at(part))
            case ast.Name():
                for binder in code.names.binders(syntax):
                    if value := code.names.assigned(binder):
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


def _is_copy(outer: Code, state: ast.AST) -> bool:
    """Whether an expression has the keys of the state inside it."""
    if isinstance(outer.syntax, ast.Dict):
        return any(
            not key and value is state for key, value in zip(outer.syntax.keys, outer.syntax.values, strict=True)
        )
    return isinstance(outer.syntax, ast.Await) or outer.callee in _COPIERS
