"""The functions that run for a node, which may be more than the one that it was given, and where they jump to."""

import ast
from collections.abc import Iterator

from engine.worker.protocol.shape import GraphShape, NodeShape, Place
from studio.source.reading.answer_tracing import Answer, AnswerReader
from studio.source.syntax.code import Code
from studio.source.syntax.document import Definition, Function, is_library
from studio.source.syntax.resolver import Resolver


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
        handler = call.argument(None, "error_handler")
        action = call.argument(1, "action") or call.argument(0, "node")
        others = [resolver.product(handler)] if handler else []
        if node.kind == "tools" and action:
            others += tools_of(resolver, resolver.product(action))
        elif action and not node.subgraph:
            wrapped = _wrapped(resolver, action)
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


def tools_of(resolver: Resolver, tool_node: Code) -> list[Code]:
    """The tools in a `ToolNode(...)` call, where they are listed."""
    given = tool_node.argument(0, "tools")
    return [resolver.product(each) for each in (given and resolver.product(given).items()) or ()]


def _adds(resolver: Resolver, call: Code, node: str) -> bool:
    if call.callee != "add_node" or (name := call.argument(0, "node")) is None:
        return False
    given = resolver.resolve(name).syntax
    return (resolver.text(name) or (given.name if isinstance(given, Definition) else None)) in (node, None)


def functions_of(shape: GraphShape, resolver: Resolver) -> list[Code]:
    """The user's own functions that are given the graph's state."""
    places = [place for node in shape.nodes if node.kind != "tools" for place in node_functions(node, resolver)]
    places += [router.defined_at for router in shape.routers if router.defined_at]
    return list(dict.fromkeys(filter(None, (resolver.function_at(each) for each in places if not is_library(each)))))
