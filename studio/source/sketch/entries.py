"""Finds the graph that a project's entry names, by the rules that the worker follows."""

import ast
from collections.abc import Iterator
from pathlib import Path

from engine.errors import did_you_mean
from engine.worker.protocol.shape import GraphShape, Place
from studio.source.reading.answer_tracing import AnswerReader
from studio.source.reading.blueprints import Blueprint, find_blueprint
from studio.source.reading.inferred_edges import with_inferred_edges
from studio.source.sketch.drawing import draw
from studio.source.syntax.code import Code
from studio.source.syntax.document import Function, SourceError
from studio.source.syntax.resolver import Resolver

_USUAL_NAMES = ("graph", "app", "agent")


def sketch_graph(file: Path | str, name: str | None, root: Path, *import_paths: Path) -> GraphShape:
    """`file` is a path or the name of a module. With no `name`, the file's main graph is taken.

    The shape includes inferred edges. Raises `SourceError` where there is nothing to draw.
    """
    resolver = Resolver([root, root / "src", *import_paths])
    module = _open(resolver, file, root)
    if name is None:
        name = _main_graph(resolver, module)
    if (entry := resolver.member(module, name)) is None:
        if name in module.names.bound:
            raise SourceError(module.place, f"What {name!r} holds is decided when the code runs.")
        choices = _outermost(resolver, module) or sorted(module.names.bound)
        raise SourceError(module.place, f"This file has nothing named {name!r}. {did_you_mean(name, choices)}")
    if (blueprint := _blueprint_of_entry(resolver, entry)) is None:
        reason = f"{name!r} is built by a library or chosen when the code runs, so it is drawn only once it loads."
        raise next(iter(resolver.failures), SourceError(entry.place, reason))
    return with_inferred_edges(draw(resolver, blueprint), AnswerReader(resolver))


def graphs_in(file: Path, root: Path) -> list[str]:
    """The names of a file's graphs that are not part of another or, failing those, of its builders."""
    resolver = Resolver([root, root / "src"])
    return _outermost(resolver, _open(resolver, file, root))


def main_graph_in(file: Path, root: Path) -> str:
    resolver = Resolver([root, root / "src"])
    return _main_graph(resolver, _open(resolver, file, root))


def _main_graph(resolver: Resolver, module: Code) -> str:
    if not (graphs := _outermost(resolver, module)):
        raise SourceError(module.place, "No graph can be read from this file without running it.")
    return next((usual for usual in _USUAL_NAMES if usual in graphs), graphs[-1])


def _open(resolver: Resolver, file: Path | str, root: Path) -> Code:
    if isinstance(file, Path) or file.lower().endswith(".py"):
        return resolver.file(root / file)
    if module := resolver.module(file, manifest := root / "langgraph.json"):
        return module
    raise next(iter(resolver.failures), SourceError(Place(str(manifest), 1), f"The project has no module {file!r}."))


def _blueprint_of_entry(resolver: Resolver, entry: Code) -> Blueprint | None:
    entry = resolver.resolve(entry)
    results = entry.results() if isinstance(entry.syntax, Function) else [entry]
    found = [find_blueprint(resolver, result) for result in results]
    return found[0] if len({each and each.creation for each in found}) == 1 else None


def _outermost(resolver: Resolver, module: Code) -> list[str]:
    assigned = (each for each in module.members() if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Store))
    imported = (each for each in module.members() if isinstance(each, ast.alias))
    names = [each.asname or each.name for each in imported] + [each.id for each in assigned]
    values = {name: value for name in names if (value := resolver.member(module, name))}
    found = {name: blueprint for name, value in values.items() if (blueprint := find_blueprint(resolver, value))}
    graphs = {name: draw(resolver, blueprint) for name, blueprint in found.items() if blueprint.compilation}
    inner = {each.compiled_at for graph in graphs.values() for each in _subgraphs(graph)}
    return [name for name, graph in graphs.items() if graph.compiled_at not in inner] or list(found)


def _subgraphs(shape: GraphShape) -> Iterator[GraphShape]:
    for node in shape.nodes:
        if node.subgraph:
            yield node.subgraph
            yield from _subgraphs(node.subgraph)
