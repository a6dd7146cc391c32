"""Adds the edges that nothing declares, but that routers and nodes name in their bodies."""

import ast
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Literal

from engine.constants import END
from engine.worker.protocol.shape import EdgeShape, GraphShape, NodeShape, Place
from studio.source.reading.answer_tracing import Answer, AnswerReader
from studio.source.syntax.document import Function, is_library
from studio.source.syntax.names import argument
from studio.source.syntax.resolver import Code, Resolver


def with_inferred_edges(shape: GraphShape, reader: AnswerReader | None = None) -> GraphShape:
    """An inferred edge is `declared_at` the line that names its target."""
    reader = reader or AnswerReader()
    targets = {END, *(node.id for node in shape.nodes)}
    edges = list(shape.edges)
    drawn = {(edge.source, edge.target, edge.kind) for edge in edges}

    def draw(source: str, answers: Iterable[Answer], kind: Literal["router", "goto"]) -> None:
        for answer in answers:
            if answer.name in targets and answer.name and (source, answer.name, kind) not in drawn:
                drawn.add((source, answer.name, kind))
                edges.append(EdgeShape(source, answer.name, kind, declared_at=answer.place, inferred=True))

    def with_hints(answers: list[Answer], function: Place | None) -> list[Answer]:
        """A hint that LangGraph overlooks, as in a union, still says what a computed answer can be."""
        hints = [] if _are_known(answers) else [each for each in reader.hints(function) if each.name in targets]
        return [*(each for each in answers if each.name is not None), *hints] if hints else answers

    routers = []
    for router in shape.routers:
        answers = reader.answers(router.defined_at)
        if router.targets_known:
            # A `Send` does not go through the path map.
            draw(router.source, (each for each in answers or () if each.way == "send"), "router")
        elif answers is not None:
            draw(router.source, answers := with_hints(answers, router.defined_at), "router")
            router = replace(router, targets_known=_are_known(answers))
        routers.append(router)

    nodes = []
    declared = {edge.source for edge in shape.edges if edge.kind == "goto" and not edge.inferred}
    for node in shape.nodes:
        draw(node.id, answers := with_hints(list(gotos(node, reader)), node.defined_at), "goto")
        subgraph = node.subgraph and with_inferred_edges(node.subgraph, reader)
        nodes.append(replace(node, subgraph=subgraph, targets_known=node.id in declared or _are_known(answers)))
    return replace(shape, nodes=tuple(nodes), edges=tuple(edges), routers=tuple(routers))


def gotos(node: NodeShape, reader: AnswerReader) -> Iterator[Answer]:
    """Where a node jumps to in its own graph. A subgraph jumps when one of its nodes addresses the parent."""
    yield from (each for each in node_answers(node, reader) if each.way in ("goto", "send"))
    for inner in node.subgraph.nodes if node.subgraph else ():
        yield from (each for each in node_answers(inner, reader) if each.way == "parent")


def node_answers(node: NodeShape, reader: AnswerReader) -> Iterator[Answer]:
    for function in node_functions(node, reader.resolver):
        yield from reader.answers(function) or ()


def node_functions(node: NodeShape, resolver: Resolver) -> Iterator[Place]:
    """The functions that answer for a node: its own, those around or inside it, its error handler and its tools."""
    if node.defined_at:
        yield node.defined_at
    if function := resolver.function_at(node.defined_at):
        yield from _wrappers(resolver, function)
    calls = [call for call in resolver.calls_at(node.declared_at) if _adds(resolver, call, node.id)]
    for call in calls if len(calls) == 1 else ():
        assert isinstance(call.syntax, ast.Call)
        handler = argument(call.syntax, None, "error_handler")
        action = argument(call.syntax, 1, "action") or argument(call.syntax, 0, "node")
        others = [resolver.product(call.at(handler))] if handler else []
        if node.kind == "tools" and action:
            others += tools_of(resolver, resolver.product(call.at(action))) or ()
        elif action and not node.subgraph:
            wrapped = _wrapped(resolver, call.at(action))
            others += (each for each in wrapped if each.place != node.defined_at and not is_library(each.place))
        yield from (each.place for each in others if isinstance(each.syntax, Function))


def _wrapped(resolver: Resolver, action: Code) -> Iterator[Code]:
    """What the `act` of `logged(act)` or of `prepare | act` stands for."""
    made = resolver.resolve(action)
    match made.syntax:
        case ast.Call(args=parts):
            pass
        case ast.BinOp(op=ast.BitOr(), right=last):
            parts = [last]
        case _:
            return
    for part in parts:
        yield resolver.resolve(made.at(part))
        if isinstance(part, ast.Call):
            yield from _wrapped(resolver, made.at(part))


def _wrappers(resolver: Resolver, function: Code) -> Iterator[Place]:
    for each in getattr(function.syntax, "decorator_list", ()):
        decorator = resolver.resolve(function.at(each.func if isinstance(each, ast.Call) else each))
        if isinstance(decorator.syntax, Function) and not is_library(decorator.place):
            yield from (decorator.at(part).place for part in ast.walk(decorator.syntax) if isinstance(part, Function))


def tools_of(resolver: Resolver, tool_node: Code) -> list[Code] | None:
    """The tools in a `ToolNode(...)` call, where they are listed."""
    given = argument(tool_node.syntax, 0, "tools") if isinstance(tool_node.syntax, ast.Call) else None
    listed = given and resolver.product(tool_node.at(given))
    if not listed or not isinstance(listed.syntax, ast.List | ast.Tuple):
        return None
    return [resolver.product(listed.at(each)) for each in listed.syntax.elts]


def _adds(resolver: Resolver, call: Code, node: str) -> bool:
    match call.syntax:
        case ast.Call(func=ast.Attribute(attr="add_node")) if name := argument(call.syntax, 0, "node"):
            given = resolver.resolve(call.at(name))
            implied = getattr(given.syntax, "name", None) if isinstance(given.syntax, Function) else None
            return (resolver.text(call.at(name)) or implied) in (node, None)
    return False


def _are_known(answers: Iterable[Answer]) -> bool:
    return all(answer.name is not None for answer in answers)
