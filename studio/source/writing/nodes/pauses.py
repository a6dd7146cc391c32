"""The places where a graph is told to pause before or after a node, or to resume as one."""

import ast
from collections.abc import Collection, Iterator

from studio.source.syntax.document import SourceError
from studio.source.syntax.resolver import Code
from studio.source.writing.dependents import foreign_use
from studio.source.writing.workbench import Workbench

_KEYWORDS = ("interrupt_before", "interrupt_after", "as_node")


def compile_calls(work: Workbench) -> list[Code]:
    """A builder that is returned or imported is compiled where its calls are not followed, so ask the shape too."""
    builder = work.builder
    calls = {call.syntax: Code(builder.names, call.syntax) for call in builder.calls if call.method == "compile"}
    for each in work.resolver.calls_at(work.shape.compiled_at):
        if isinstance(each.syntax, ast.Call) and each.names.title(each.syntax.func) == "compile":
            calls.setdefault(each.syntax, each)
    return list(calls.values())


def pause_mentions(work: Workbench, nodes: Collection[str]) -> list[Code]:
    found: dict[ast.AST, Code] = {}
    compiles = compile_calls(work)
    calls = [*compiles, *_calls_on_compiled(work, compiles)]
    for call in calls:
        assert isinstance(call.syntax, ast.Call)
        # `**options` included, since it may hold them.
        for keyword in call.syntax.keywords:
            if keyword.arg in _KEYWORDS or (keyword.arg is None and call in compiles):
                found |= {each.syntax: each for each in _mentions(work, call.at(keyword.value), nodes, set())}
    if use := foreign_use(work, found.values(), [call.syntax for call in calls]):
        raise SourceError(use.place, "This graph pauses at the same list of nodes. Give it a list of its own.")
    return list(found.values())


def _calls_on_compiled(work: Workbench, compiles: list[Code]) -> Iterator[Code]:
    """Such as `graph.invoke(..., interrupt_before=...)`, in the files that compile the graph."""
    graphs = {each.syntax for each in compiles}
    for file in map(work.resolver.file, {each.names.document.path for each in compiles}):
        for each in file.names.document.parents:
            match each:
                case ast.Call(func=ast.Attribute(value=graph), keywords=given) if any(
                    k.arg in _KEYWORDS for k in given
                ):
                    if work.resolver.product(file.at(graph)).syntax in graphs:
                        yield file.at(each)


def _mentions(work: Workbench, code: Code, nodes: Collection[str], seen: set[ast.AST]) -> Iterator[Code]:
    if (text := work.resolver.text(code)) is not None:
        if text in nodes:
            yield code
    elif (origin := work.resolver.resolve(code)).syntax not in seen and isinstance(
        origin.syntax, ast.expr | ast.keyword
    ):
        seen.add(origin.syntax)
        for part in ast.iter_child_nodes(origin.syntax):
            yield from _mentions(work, origin.at(part), nodes, seen)
