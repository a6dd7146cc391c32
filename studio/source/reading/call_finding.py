"""Finds the calls on one builder, from its `StateGraph(...)` call onwards.

Uses of variables are taken in the order in which they run. A variable holds the builder from when it is assigned a
chain of calls that starts with it, until it is assigned anything else.
"""

import ast
from collections.abc import Iterator
from functools import partial

from studio.source.reading.calls import PARAMETERS, BuilderCall
from studio.source.syntax.document import Document
from studio.source.syntax.names import Names, root_name

_Variable = ast.Name | ast.Attribute


def find_calls(names: Names, creation: ast.Call) -> list[BuilderCall]:
    """In the order of the text."""
    document, turn = names.document, partial(_turn, names.document)
    scope = document.scopes[creation]
    holders: set[str] = set()
    calls: list[BuilderCall] = []
    handovers: set[ast.expr] = set()

    def follow(receiver: ast.expr) -> None:
        chain = list(chained_calls(names, receiver))
        calls.extend(chain)
        if not chain or chain[-1].method != "compile":
            targets = _targets(document.parents[chain[-1].syntax if chain else receiver])
            handovers.update(targets)
            holders.update(map(ast.unparse, targets))

    follow(creation)
    variables = [each for each in document.members[scope] if isinstance(each, _Variable) and root_name(each)]
    for use in sorted(variables, key=turn):
        if turn(use) >= document.end(creation) and use not in handovers and ast.unparse(use) in holders:
            if isinstance(use.ctx, ast.Load):
                follow(use)
            else:
                holders.remove(ast.unparse(use))
    return sorted([*calls, *_calls_in_other_methods(names, creation, holders)], key=lambda call: call.dot)


def chained_calls(names: Names, receiver: ast.expr) -> Iterator[BuilderCall]:
    """The builder calls that are chained onto an expression, in order."""
    parents = names.document.parents
    while isinstance(attribute := parents[receiver], ast.Attribute) and attribute.attr in PARAMETERS:
        call = parents[attribute]
        if not isinstance(call, ast.Call) or call.func is not attribute:
            return
        yield BuilderCall(names, call, attribute)
        if attribute.attr == "compile":
            return
        receiver = call


def _turn(document: Document, use: _Variable) -> int:
    """Orders uses as they run: an assignment's target comes after its value."""
    if isinstance(use.ctx, ast.Load):
        return document.start(use)
    return document.end(document.statement(use))


def _calls_in_other_methods(names: Names, creation: ast.Call, holders: set[str]) -> list[BuilderCall]:
    """A builder that is kept on `self` is often filled in by the rest of the class."""
    scopes = names.document.scopes
    method = scopes[creation]
    if not isinstance(owner := scopes.get(method), ast.ClassDef):
        return []
    uses = [each for each in ast.walk(owner) if isinstance(each, ast.Attribute) and scopes[each] is not method]
    uses = [each for each in uses if root_name(each) and ast.unparse(each) in holders]
    if any(isinstance(use.ctx, ast.Store) and isinstance(names.assigned(use), ast.Call) for use in uses):
        # The attribute holds another builder at times, and only running the code would tell when.
        return []
    return [call for use in uses for call in chained_calls(names, use)]


def _targets(statement: ast.AST) -> list[ast.expr]:
    match statement:
        case ast.Assign(targets=targets):
            return targets
        case ast.AnnAssign(target=target):
            return [target]
    return []
