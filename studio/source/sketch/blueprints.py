"""Gathers the builder calls that are sure to run before a graph is compiled, and notes where others may hide."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from engine.worker.protocol.shape import Gap, GraphShape, Place
from studio.source.reading.blueprints import Blueprint, find_blueprint
from studio.source.reading.builder import Builder, Loop
from studio.source.reading.calls import NODE_METHODS, PARAMETERS, BuilderCall
from studio.source.syntax.code import Code
from studio.source.syntax.document import Definition, Document, last_line
from studio.source.syntax.resolver import Resolver

_ADD_NOTHING = ("compile", "validate", "set_node_defaults")
_DEEPEST = 3
"""How many methods may lie between the one that is known to run and the one that adds to the builder."""
_HANDED_OVER = "The builder is handed to other code here. What that adds is drawn once the graph loads."
_ADDED_ELSEWHERE = "This is added away from where the graph is created. It is drawn once the graph loads."


class Gathered(NamedTuple):
    calls: list[BuilderCall]
    """Those that are sure to add something to the graph."""
    gaps: list[Gap]
    node_sources: list[Place]
    """The places of the gaps that may add nodes."""


def reported_place(call: Code) -> Place:
    """Python reports a method call at the line of its dot, which in a chain is not where the expression starts."""
    assert isinstance(call.syntax, ast.Call)
    return Place(call.place.file, last_line(call.syntax.func))


def gather_calls(resolver: Resolver, blueprint: Blueprint) -> Gathered:
    builder = Builder(GraphShape(declared_at=reported_place(blueprint.creation)))
    calls: list[BuilderCall] = []
    gaps = list(_stray_uses(resolver, blueprint, {call.place for call in builder.calls}))
    node_sources = [gap.place for gap in gaps]
    for call in builder.calls:
        if call.method not in _ADD_NOTHING and not _is_too_late(call, blueprint):
            if reason := _doubt(call.document, call.syntax, builder.creation):
                gaps.append(Gap(call.place, reason))
                if call.method in NODE_METHODS:
                    node_sources.append(call.place)
            else:
                calls.append(call)
    return Gathered(calls, gaps, node_sources)


def _doubt(document: Document, call: ast.Call, creation: ast.Call, depth: int = 0) -> str | None:
    """Why the call may not run exactly once for each builder that is created."""
    shared = set(document.ancestors(creation))
    for outer in (each for each in document.ancestors(call) if each not in shared):
        if isinstance(outer, Loop):
            return "This is built in a loop. It is drawn once the graph loads."
        if isinstance(outer, ast.If | ast.IfExp | ast.BoolOp | ast.Match | ast.ExceptHandler):
            return "This is built only under a condition. It is drawn once the graph loads."
        if isinstance(outer, Definition) and outer.name != "__init__":
            callers = (each for each in document.parents if isinstance(each, ast.Call))
            callers = (each for each in callers if getattr(each.func, "attr", None) == outer.name)
            is_called = depth < _DEEPEST and any(not _doubt(document, each, creation, depth + 1) for each in callers)
            return None if is_called else _ADDED_ELSEWHERE
    return None


def _is_too_late(call: BuilderCall, blueprint: Blueprint) -> bool:
    """A builder can go on growing after it has been compiled, for the sake of another graph."""
    if blueprint.compilation is None or not isinstance(compilation := blueprint.compilation.syntax, ast.Call):
        return False
    scopes = call.document.scopes
    return scopes.get(compilation) is scopes[call.syntax] and call.dot > call.document.end(compilation)


def _stray_uses(resolver: Resolver, blueprint: Blueprint, followed: set[Place]) -> Iterator[Gap]:
    """Looks for other code that has the builder, in the files where it is created and compiled."""

    def is_the_builder(code: Code) -> bool:
        return find_blueprint(resolver, code) == Blueprint(blueprint.creation, None)

    for names in dict.fromkeys(each.names for each in (blueprint.creation, blueprint.compilation) if each):
        for call in (each for each in names.document.parents if isinstance(each, ast.Call)):
            code, method = Code(names, call), getattr(call.func, "attr", None)
            if isinstance(call.func, ast.Attribute) and method in PARAMETERS:
                is_stray = method not in _ADD_NOTHING and reported_place(code) not in followed
                if is_stray and is_the_builder(code.at(call.func.value)):
                    yield Gap(reported_place(code), _ADDED_ELSEWHERE)
            elif names.title(call.func) != "print":
                given = (*call.args, *(each.value for each in call.keywords))
                if any(isinstance(each, ast.Name | ast.Attribute) and is_the_builder(code.at(each)) for each in given):
                    yield Gap(code.place, _HANDED_OVER)
