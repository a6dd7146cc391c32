"""Finds what else relies on a graph, function, class or constant, before an edit changes it."""

import ast
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from studio.source.reading.blueprints import find_blueprint
from studio.source.reading.calls import NODE_METHODS, ROUTER_METHODS
from studio.source.syntax.code import Code
from studio.source.syntax.document import Definition, SourceError
from studio.source.writing.workbench import Workbench

GRAPH_METHOD = "compile|a?(invoke|stream|stream_events|update_state)"
_METHODS = (*NODE_METHODS, *ROUTER_METHODS, "compile")


def files_matching(work: Workbench, *patterns: str, also: Iterable[Path] = ()) -> Iterator[Code]:
    """The builder's file, those `also` given, and those in the project or beside them whose text has every pattern."""
    known = {work.home.document.path, *also}
    beside = {file for folder in {path.parent for path in known} for file in folder.glob("*.py")}
    for path in sorted(known | beside | work.project_files):
        # A file that cannot be read cannot be run either.
        with suppress(SourceError, OSError):
            if path in known or all(re.search(each.encode(), path.read_bytes()) for each in patterns):
                yield work.resolver.file(path)


def uses_of(work: Workbench, thing: Code, name: str, also_in: Iterable[Path] = ()) -> Iterator[Code]:
    """The names and imports that lead to a thing."""
    for file in files_matching(work, name, also=(thing.document.path, *also_in)):
        yield from _uses_in(work, file, thing, name)


def graph_calls(work: Workbench, files: Iterable[Code]) -> Iterator[tuple[Code, ast.AST | None]]:
    """Calls such as `graph.invoke(...)`, each with its graph's `StateGraph(...)` call, where that can be found."""
    for file in files:
        for call in file.document.parents:
            match call:
                case ast.Call(func=ast.Attribute(value=graph, attr=method)) if re.fullmatch(GRAPH_METHOD, method):
                    blueprint = find_blueprint(work.resolver, file.at(graph))
                    # Models and chains have these methods too, so without a trace only the name tells them apart.
                    if blueprint or re.search("graph|workflow", file.document.code(graph), re.IGNORECASE):
                        yield file.at(call), blueprint.creation.syntax if blueprint else None


def _uses_in(work: Workbench, file: Code, thing: Code, name: str) -> Iterator[Code]:
    syntax = file.document.parents
    spellings = {name, *(each.asname for each in syntax if isinstance(each, ast.alias) and each.name == name)}
    for each in syntax:
        match each:
            case ast.Name(id=word, ctx=ast.Load()) | ast.Attribute(attr=word, ctx=ast.Load()) | ast.alias(name=word):
                if word in spellings and work.resolver.resolve(file.at(each)).syntax is thing.syntax:
                    yield file.at(each)


def foreign_use(work: Workbench, mentions: Iterable[Code], own: Collection[ast.AST] = ()) -> Code | None:
    """Where another graph is given one of these, through any chain of functions and variables.

    The calls in `own` count as this graph's, besides those on its builder.
    """
    own = {*own, *(call.syntax for call in work.builder.calls)}
    building = set(work.builder.document.ancestors(work.builder.creation))
    seen: set[ast.AST] = set()
    queue = list(mentions)
    for code in queue:
        around = [each for each in code.document.ancestors(code.syntax) if each not in building or each in own]
        if call := next((each for each in around if each in own or _is_builder_call(each)), None):
            if call not in own:
                return code
            continue
        function = next((each for each in around if isinstance(each, Definition)), None)
        match function or code.document.statement(code.syntax):
            case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name) as holder:
                thing: ast.AST | None = holder
            case ast.Assign(targets=[ast.Name(id=name)], value=thing) | ast.AnnAssign(ast.Name(id=name), value=thing):
                pass
            case _:
                continue
        if thing and thing not in seen:
            seen.add(thing)
            queue += uses_of(work, code.at(thing), name)
    return None


def _is_builder_call(syntax: ast.AST) -> bool:
    return isinstance(syntax, ast.Call) and isinstance(syntax.func, ast.Attribute) and syntax.func.attr in _METHODS


def call_around(use: Code, methods: tuple[str, ...]) -> ast.Call | None:
    """The call, of one of these functions or methods, that has the use as an argument."""
    parents = use.document.parents
    call = parents[parents[use.syntax]] if isinstance(parents[use.syntax], ast.keyword) else parents[use.syntax]
    return (
        call if isinstance(call, ast.Call) and call.func is not use.syntax and use.at(call).callee in methods else None
    )
