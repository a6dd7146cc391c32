"""Finds what else relies on a function, class or constant, before an edit changes it."""

import ast
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from studio.source.document import SourceError
from studio.source.origins import Code
from studio.source.workspace import Workspace


def uses_of(work: Workspace, thing: Code, name: str, also_in: Iterable[Path] = ()) -> Iterator[Code]:
    """The names and imports that lead to a thing, in the folders of the graph's file and of the thing's own."""
    known = {work.home.document.path, thing.names.document.path, *also_in}
    beside = {file for folder in {path.parent for path in known} for file in folder.glob("*.py")}
    for path in sorted(known | beside):
        # A file that cannot be read cannot be run either.
        with suppress(SourceError, OSError):
            if path in known or name.encode() in path.read_bytes():
                yield from _uses_in(work, work.origins.file(path), thing, name)


def _uses_in(work: Workspace, file: Code, thing: Code, name: str) -> Iterator[Code]:
    syntax = file.names.document.parents
    spellings = {name, *(each.asname for each in syntax if isinstance(each, ast.alias) and each.name == name)}
    for each in syntax:
        match each:
            case ast.Name(id=word, ctx=ast.Load()) | ast.Attribute(attr=word, ctx=ast.Load()) | ast.alias(name=word):
                if word in spellings and work.origins.origin(file.at(each)).syntax is thing.syntax:
                    yield file.at(each)


def call_around(use: Code, methods: tuple[str, ...]) -> ast.Call | None:
    """The call, of one of these functions or methods, that has the use as an argument."""
    parents = use.names.document.parents
    call = parents[parents[use.syntax]] if isinstance(parents[use.syntax], ast.keyword) else parents[use.syntax]
    is_match = isinstance(call, ast.Call) and call.func is not use.syntax and use.names.title(call.func) in methods
    return call if is_match and isinstance(call, ast.Call) else None
