"""Guards against a node's name that is used in a way that cannot be followed.

With `return state["next"]`, or a `goto` that a factory was given, the name is spelled somewhere else. Changing that
would be a guess, and leaving it would end runs early with no error, so the edit is refused.
"""

import ast
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from studio.source.reading.builder import CONDITIONAL
from studio.source.reading.calls import PARAMETERS
from studio.source.syntax.code import Code
from studio.source.syntax.document import Function, SourceError, is_library
from studio.source.writing.edges.routing_functions import RoutingFunction, routing_functions
from studio.source.writing.nodes.pauses import pause_mentions
from studio.source.writing.workbench import Workbench


def refuse_untraced(work: Workbench, nodes: Collection[str], going: Collection[str] = ()) -> None:
    """What the sources in `going` choose no longer matters."""
    if not nodes:
        return
    everyone = list(routing_functions(work))
    _refuse_dormant(work, nodes, everyone)
    if (routing := next((each for each in everyone if each.is_open and each.source not in going), None)) is None:
        return
    mentions = [code for each in everyone for code in each.spellings(each.answers + each.hints)]
    followed = {part for each in mentions + pause_mentions(work, nodes) for part in ast.walk(each.syntax)}
    for code in _expressions(work, everyone):
        if (name := work.resolver.text(code)) in nodes and code.syntax not in followed and _can_travel(code):
            raise SourceError(
                code.place,
                f"{routing.title} computes where to go, and this {name!r} may be how it gets there. "
                "List its targets in a path map, or make the change in the code.",
            )


def _refuse_dormant(work: Workbench, nodes: Collection[str], everyone: Sequence[RoutingFunction]) -> None:
    """The shape knows nothing of a node or a router under an `if` that did not run."""
    ran = {each.call for each in everyone}
    for call in work.builder.calls:
        if call.function and call not in ran and work.builder.obstacle(call) == CONDITIONAL:
            function = work.resolver.resolve(Code(call.names, call.function))
            answers = work.reader.answers(function.place) if isinstance(function.syntax, Function) else None
            if any(each.name in nodes for each in call.routes or ()) or any(a.name in nodes for a in answers or ()):
                raise SourceError(call.place, CONDITIONAL)


def _expressions(work: Workbench, everyone: Sequence[RoutingFunction]) -> Iterator[Code]:
    """In the builder's file, and in those of the nodes' and routers' functions."""
    places = (each.owner.defined_at for each in everyone)
    functions = (work.resolver.function_at(place) for place in places if place and not is_library(place))
    paths: set[Path] = {work.home.document.path, *(each.document.path for each in functions if each)}
    for file in map(work.resolver.file, sorted(paths)):
        for each in file.document.parents:
            if isinstance(each, ast.Constant) or isinstance(getattr(each, "ctx", None), ast.Load):
                yield file.at(each)


def _can_travel(code: Code) -> bool:
    """Not so a key, a piece of text, a name that a builder is given, or a constant, whose uses count instead."""
    document, syntax = code.document, code.syntax
    match document.parents[syntax]:
        case ast.Dict(keys=keys) if syntax in keys:
            return False
        case ast.Call(func=ast.Attribute(attr="get"), args=[key, *_]) if key is syntax:
            return False
        case ast.Subscript(value=owner):
            return code.names.title(owner) == "Literal"
        case ast.Expr() | ast.JoinedStr() | ast.FormattedValue() | ast.Attribute():
            return False
        case ast.Assign() | ast.AnnAssign() if not isinstance(document.scopes[syntax], Function):
            return False
    rows = ast.List | ast.Tuple | ast.Dict | ast.keyword
    holder = next(each for each in document.ancestors(syntax) if not isinstance(each, rows))
    return code.at(holder).callee not in PARAMETERS
