"""A digest of the project's own code that a tool can reach, so that its record serves only while that is unchanged.

Names are followed through the source, not through their values. So a cache that fills as the program runs changes
nothing, a module that a function imports counts before it has been imported, and the rest of a file does not count.
Only what the source cannot tell is taken from live objects: the arguments of a factory, and the fields of an instance.
"""

from __future__ import annotations

import ast
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache, partial
from hashlib import blake2b
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import resolve_name
from types import FunctionType, MethodType
from typing import Any
from weakref import finalize

from ...constants import CONF
from ...secret_names import SECRET_NAME
from ..failures import is_library_file
from ..parsing import parse
from ..secrets import without_secrets

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_MOST_OBJECTS = 5_000

_digests: dict[int, str | None] = {}


def digest_of(tool: Any) -> str | None:
    """None if it has no code of the project's. It is taken before the tool first runs, which may change its fields."""
    if id(tool) not in _digests:
        code = _ReachableCode()
        functions = [getattr(tool, name, None) for name in ("func", "coroutine")]
        code.follow_objects([*filter(None, functions)] or [tool])
        text = "\n".join(sorted(code.texts)).encode("utf-8", "replace")
        _digests[id(tool)] = blake2b(text, digest_size=6).hexdigest() if code.has_code else None
        finalize(tool, _digests.pop, id(tool), None)
    return _digests[id(tool)]


class _Scope:
    """A module or a function, and for each name the statements in it that bind the name or change its value."""

    def __init__(self, body: list[ast.stmt], package: str, outer: _Scope | None = None) -> None:
        self.body, self.package, self.outer = body, package, outer
        self.statements: dict[str, list[ast.stmt]] = {}
        for statement in body:
            if not (isinstance(statement, ast.If) and "__name__" in ast.unparse(statement.test)):
                for name in set(_names_changed_by(statement)):
                    self.statements.setdefault(name, []).append(statement)


class _ReachableCode:
    def __init__(self) -> None:
        self.texts: set[str] = set()
        self.has_code = False
        self._seen: set[tuple[int, str]] = set()
        self._kept: list[_Scope] = []

    def follow_objects(self, roots: list[Any]) -> None:
        # Each is an object, and the name under which it counts if it is a constant.
        waiting, seen = [(root, "") for root in roots], set[int]()
        for value, name in waiting:
            if type(value) in (str, int, float, bool):
                self.texts.update(
                    [without_secrets(f"{name} = {value!r}")] if name and not SECRET_NAME.search(name) else []
                )
            elif id(value) not in seen and len(seen) < _MOST_OBJECTS:
                seen.add(id(value))
                waiting += self._parts_of(value, name)

    def _parts_of(self, value: Any, name: str) -> Iterable[tuple[Any, str]]:
        cls = type(value)
        if cls is FunctionType:
            return self._follow_function(value)
        if cls is MethodType:
            return [(value.__func__, ""), (value.__self__, "")]
        if cls is partial:
            return [(value.func, ""), (value.args, "args"), *((each, key) for key, each in value.keywords.items())]
        if cls.__name__.endswith("Runtime") or (cls is dict and CONF in value):
            # These lead to the run, and from there to the whole graph.
            return ()
        if cls in (tuple, list, dict):
            # What can be changed in place may hold other data in each run.
            items = list(value.values() if cls is dict else value)
            return [(item, f"{name}[{at}]" if name and cls is tuple else "") for at, item in enumerate(items)]
        if isinstance(value, (type, type(sys))):
            return ()
        fields = dict(getattr(value, "__dict__", None) or {})
        if module := _module_named(cls.__module__):
            self.has_code = True
            self._follow_name(module, cls.__qualname__.partition(".")[0], ())
            return [(each, key) for key, each in fields.items()]
        # A graph, a runnable or a decorator's object leads back to the project's functions.
        is_holder = cls.__module__.startswith(
            ("langchain_core.", "langgraph.", "functools", __name__.partition(".")[0])
        )
        return [(each, "") for each in fields.values()] if is_holder else ()

    def _follow_function(self, function: FunctionType) -> Iterator[tuple[Any, str]]:
        code, is_own = function.__code__, False
        if (module := _module_of(function)) and (found := _definition(module.body, code.co_firstlineno, [])):
            *around, definition = found
            for each in around:
                module = _Scope(each.body, module.package, module) if isinstance(each.body, list) else module
                self._kept.append(module)
            self.has_code = is_own = True
            self._follow_code(module, definition)
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            with suppress(ValueError):
                yield cell.cell_contents, name if is_own else ""

    def _follow_code(self, scope: _Scope, code: ast.AST) -> None:
        self.texts.add(ast.unparse(code))
        nodes = list(_nodes_that_run(code))
        attributes = tuple(sorted({node.attr for node in nodes if isinstance(node, ast.Attribute)}))
        for node in nodes:
            if isinstance(node, (ast.Import, ast.ImportFrom)):
                for alias in node.names:
                    self._follow_import(scope, node, alias, alias.name, attributes)
        own = _locals_of(code) if isinstance(code, _FUNCTIONS) else set()
        for name in {node.id for node in nodes if isinstance(node, ast.Name)} - own:
            self._follow_name(scope, name, attributes)

    def _follow_name(self, scope: _Scope, name: str, attributes: tuple[str, ...]) -> None:
        """`attributes` are those that may be taken from it, should it be a module."""
        while name not in scope.statements and scope.outer:
            scope = scope.outer
        for statement in scope.statements.get(name) or scope.statements.get("*", []):
            if isinstance(statement, (ast.Import, ast.ImportFrom)):
                for alias in statement.names:
                    if _bound_by(alias) in (name, "*") and self._is_new(alias, f"{name} {attributes}"):
                        self._follow_import(scope, statement, alias, name, attributes)
            elif self._is_new(statement, ""):
                self._follow_code(scope, statement)

    def _follow_import(
        self,
        scope: _Scope,
        statement: ast.Import | ast.ImportFrom,
        alias: ast.alias,
        name: str,
        attributes: tuple[str, ...],
    ) -> None:
        path = alias.name
        if isinstance(statement, ast.ImportFrom):
            try:
                holder = resolve_name("." * statement.level + (statement.module or ""), scope.package)
            except ImportError:
                return
            if module := _module_named(holder):
                self._follow_name(module, name if path == "*" else path, attributes)
            path = f"{holder}.{path}"
        if module := _module_named(path):
            for attribute in attributes:
                self._follow_name(module, attribute, attributes)

    def _is_new(self, node: ast.AST, use: str) -> bool:
        is_new = (id(node), use) not in self._seen
        self._seen.add((id(node), use))
        return is_new


def _module_of(function: FunctionType) -> _Scope | None:
    file, loader = function.__code__.co_filename, function.__globals__.get("__loader__")
    is_as_loaded = isinstance(loader, SourceFileLoader) and loader.path == file
    return _read(loader, function.__globals__.get("__package__") or "") if is_as_loaded else None


@cache
def _module_named(name: str) -> _Scope | None:
    spec = _spec_of(name)
    return _read(spec.loader, spec.parent or "") if spec and isinstance(spec.loader, SourceFileLoader) else None


def _spec_of(name: str) -> ModuleSpec | None:
    """It imports nothing."""
    if name in sys.modules:
        return getattr(sys.modules[name], "__spec__", None)
    if "." not in name:
        return PathFinder.find_spec(name)
    parent = _spec_of(name.rpartition(".")[0])
    with suppress(KeyError):
        return PathFinder.find_spec(name, list(parent.submodule_search_locations or ())) if parent else None
    return None


@cache
def _read(loader: Any, package: str) -> _Scope | None:
    with suppress(ImportError, SyntaxError):
        return None if is_library_file(loader.path) else _Scope(parse(loader.get_source(loader.name)).body, package)
    return None


def _definition(nodes: Iterable[ast.AST], line: int, around: list[Any]) -> list[Any]:
    """The function that starts on the line, after the functions that it lies in."""
    for node in nodes:
        first = min(
            (each.lineno for each in getattr(node, "decorator_list", ())), default=getattr(node, "lineno", line)
        )
        if first <= line <= (getattr(node, "end_lineno", None) or line):
            is_function = isinstance(node, _FUNCTIONS)
            if is_function and first == line:
                return [*around, node]
            if found := _definition(ast.iter_child_nodes(node), line, [*around, node] if is_function else around):
                return found
    return []


def _nodes_that_run(node: ast.AST) -> Iterator[ast.AST]:
    """A function's hints are left out: a tool that is given the state does not depend on all of its schema."""
    yield node
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.arg) and child is not getattr(node, "returns", None):
            yield from _nodes_that_run(child)


def _locals_of(function: Any) -> set[str]:
    arguments = {node.arg for node in ast.walk(function.args) if isinstance(node, ast.arg)}
    statements = function.body if isinstance(function.body, list) else []
    targets = (target for each in statements if isinstance(each, ast.Assign) for target in each.targets)
    shared = {name for each in statements if isinstance(each, (ast.Global, ast.Nonlocal)) for name in each.names}
    return (arguments | {target.id for target in targets if isinstance(target, ast.Name)}) - shared


def _names_changed_by(node: ast.AST) -> Iterator[str]:
    if isinstance(node, _DEFINITIONS):
        yield node.name
        # As with `@registry.add`.
        yield from (_root_of(each) for each in node.decorator_list if _is_method_call(each))
        yield from (name for each in ast.walk(node) if isinstance(each, ast.Global) for name in each.names)
        return
    if isinstance(node, ast.alias):
        yield _bound_by(node)
    elif isinstance(getattr(node, "ctx", None), ast.Store):
        yield _root_of(node)
    elif isinstance(node, ast.Expr) and isinstance(call := node.value, ast.Call):
        yield from [_root_of(call)] if _is_method_call(call) else map(_root_of, call.args)
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, (ast.comprehension, ast.Lambda)):
            yield from _names_changed_by(child)


def _is_method_call(node: ast.AST) -> bool:
    return isinstance(node.func if isinstance(node, ast.Call) else node, ast.Attribute)


def _root_of(node: Any) -> str:
    while isinstance(node, (ast.Attribute, ast.Subscript, ast.Call)):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else ""


def _bound_by(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]
