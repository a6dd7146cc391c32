"""Follows a graph back through `compile()` to the `StateGraph(...)` call that it came from."""

import ast
from dataclasses import dataclass

from studio.source.reading.calls import PARAMETERS
from studio.source.syntax.code import Code
from studio.source.syntax.document import is_library
from studio.source.syntax.resolver import Resolver

_KEEP_THE_GRAPH = ("with_config", "copy")


@dataclass(frozen=True)
class Blueprint:
    creation: Code
    compilation: Code | None


def find_blueprint(resolver: Resolver, code: Code) -> Blueprint | None:
    """Nothing where the value is not a graph or a builder of the project's own."""
    compilation, seen = None, set()
    while (code := resolver.product(code)) not in seen:
        seen.add(code)
        match code.syntax:
            case ast.Call() if code.callee == "StateGraph" and not is_library(code.place):
                return Blueprint(code, compilation)
            case ast.Call(func=ast.Attribute(value=receiver, attr=method)) if method in (*PARAMETERS, *_KEEP_THE_GRAPH):
                compilation = code if method == "compile" else compilation
                code = code.at(receiver)
    return None
