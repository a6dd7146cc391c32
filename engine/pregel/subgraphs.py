"""Finds the graph that a node's function calls, by looking at what the function refers to."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from inspect import getattr_static
from types import CodeType, FunctionType, ModuleType
from typing import TYPE_CHECKING, Any

from .action import function_of
from .program import Node

if TYPE_CHECKING:
    from .graph import Pregel


def subgraph_of(node: Node) -> Pregel | None:
    if node.subgraph or node.action is None:
        return node.subgraph
    if node.called_graph is None:
        from .graph import Pregel

        graphs = (each for each in _referred_to(node.bound) if issubclass(type(each), Pregel))
        node.called_graph = next((graph for graph in graphs if graph.checkpointer is not False), False)
    return node.called_graph or None


def _referred_to(target: Any) -> Iterator[Any]:
    # A chain's steps, a binding's runnable, a partial's arguments.
    parts = vars(target) if hasattr(target, "__dict__") else {}
    yield from (parts.get("first"), *(parts.get("middle") or ()), parts.get("last"), parts.get("bound"))
    yield from getattr(target, "keywords", {}).values()
    method = function_of(target)
    function = getattr(method, "__func__", method)
    if not isinstance(function, FunctionType):
        return
    names = list(names_in(function.__code__))
    values = [function.__globals__[name] for name in names if name in function.__globals__]
    for cell in function.__closure__ or ():
        with suppress(ValueError):
            values.append(cell.cell_contents)
    yield from values
    for holder in (getattr(method, "__self__", None), *(each for each in values if isinstance(each, ModuleType))):
        yield from (getattr_static(holder, name, None) for name in names)


def names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from names_in(constant)
