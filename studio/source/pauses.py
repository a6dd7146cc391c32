"""The places where `compile()` is told to pause before or after a node."""

import ast
from collections.abc import Collection, Iterator

from studio.source.origins import Code
from studio.source.workspace import Workspace


def compile_calls(work: Workspace) -> list[Code]:
    """A builder that is returned or imported is compiled where its calls are not followed, so ask the shape too."""
    builder = work.builder
    calls = {call.syntax: Code(builder.names, call.syntax) for call in builder.calls if call.method == "compile"}
    for each in work.origins.calls_at(work.shape.compiled_at):
        if isinstance(each.syntax, ast.Call) and each.names.title(each.syntax.func) == "compile":
            calls.setdefault(each.syntax, each)
    return list(calls.values())


def pause_mentions(work: Workspace, nodes: Collection[str]) -> list[Code]:
    found: dict[ast.AST, Code] = {}
    for call in compile_calls(work):
        assert isinstance(call.syntax, ast.Call)
        # `**options` included, since it may hold them.
        for keyword in call.syntax.keywords:
            if keyword.arg in ("interrupt_before", "interrupt_after", None):
                found |= {each.syntax: each for each in _mentions(work, call.at(keyword.value), nodes, set())}
    return list(found.values())


def _mentions(work: Workspace, code: Code, nodes: Collection[str], seen: set[ast.AST]) -> Iterator[Code]:
    if (text := work.origins.text(code)) is not None:
        if text in nodes:
            yield code
    elif (origin := work.origins.origin(code)).syntax not in seen and isinstance(origin.syntax, ast.expr | ast.keyword):
        seen.add(origin.syntax)
        for part in ast.iter_child_nodes(origin.syntax):
            yield from _mentions(work, origin.at(part), nodes, seen)
