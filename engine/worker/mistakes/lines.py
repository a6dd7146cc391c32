"""Finds the line of the user's code behind a mistake. Source is read only once one has been seen."""

from __future__ import annotations

import ast
import inspect
import linecache
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

from ...pregel.action import function_of
from ...pregel.program import Node
from ..parsing import parse
from ..protocol.shape import Place

_READERS = {*dir(tuple), *dir(frozenset), "get", "keys", "values", "items", "fromkeys"}
_MUTATORS = {*dir(list), *dir(dict), *dir(set)} - _READERS


def start_of(node: Node) -> Place | None:
    """The node's function, or the call that added the node where it has none."""
    found = _definition_of(node)
    return Place(found[0], found[1].lineno) if found else site_of(node)


def site_of(node: Node) -> Place | None:
    return Place(*node.site) if node.site else None


def line_that_writes(node: Node, key: str) -> Place | None:
    def writes(part: ast.AST) -> Iterator[Any]:
        if isinstance(part, ast.Dict):
            yield from (each for each in part.keys if isinstance(each, ast.Constant) and each.value == key)
        elif isinstance(part, ast.Subscript):
            if isinstance(part.ctx, ast.Store) and _names(part.slice, key):
                yield part
        elif isinstance(part, ast.keyword) and part.arg == key:
            yield part

    return _first(node, writes)


def line_that_changes(node: Node, key: str) -> Place | None:
    """An assignment into the key's value or a call that alters it, directly or through a local name for it."""
    aliases: set[str] = set()

    def is_within(part: ast.AST) -> bool:
        return _names(part, key) or any(isinstance(each, ast.Name) and each.id in aliases for each in ast.walk(part))

    def changes(part: ast.AST) -> Iterator[Any]:
        if isinstance(part, (ast.Assign, ast.For)):
            targets, source = (part.targets, part.value) if isinstance(part, ast.Assign) else ([part.target], part.iter)
            aliases.update(each.id for each in targets if isinstance(each, ast.Name) and is_within(source))
        elif isinstance(part, ast.AugAssign) and is_within(part.target):
            yield part
        elif isinstance(part, (ast.Subscript, ast.Attribute)) and is_within(part):
            is_mutator = isinstance(part, ast.Attribute) and part.attr in _MUTATORS
            if is_mutator or not isinstance(part.ctx, ast.Load):
                yield part

    return _first(node, changes)


def line_of_field(schema: type, key: str) -> Place | None:
    for cls in schema.__mro__:
        try:
            lines, first = inspect.getsourcelines(cls)
        except (OSError, TypeError):
            continue
        for number, line in enumerate(lines, first):
            if line.partition(":")[0].strip() == key:
                return Place(inspect.getfile(cls), number)
    return None


def _names(part: ast.AST, key: str) -> bool:
    return any(key in (getattr(each, "value", None), getattr(each, "attr", None)) for each in ast.walk(part))


def _first(node: Node, matches: Callable[[ast.AST], Iterator[Any]]) -> Place | None:
    if not (found := _definition_of(node)):
        return None
    parts = sorted(ast.walk(found[1]), key=lambda part: getattr(part, "lineno", 0))
    return next((Place(found[0], each.lineno) for part in parts for each in matches(part)), None)


def _definition_of(node: Node) -> tuple[str, Any] | None:
    if not node.action or node.subgraph:
        return None
    code = getattr(inspect.unwrap(function_of(node.bound)), "__code__", None)
    definition = code and _definitions_in(code.co_filename).get(code.co_firstlineno)
    return (code.co_filename, definition) if code and definition else None


@cache
def _definitions_in(file: str) -> dict[int, ast.AST]:
    """The functions of a file by their first line, decorators included."""
    return {
        min(each.lineno for each in (part, *getattr(part, "decorator_list", ()))): part
        for part in ast.walk(parse("".join(linecache.getlines(file))))
        if isinstance(part, (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda))
    }
