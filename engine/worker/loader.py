"""Imports a project's module, and finds the graph in it."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from importlib import import_module, machinery
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, NamedTuple

from ..errors import did_you_mean
from ..graph import StateGraph
from ..pregel.action import parameters_of
from ..pregel.graph import Pregel
from .failures import Refusal, is_project_file
from .protocol import Load

_USUAL_NAMES = ("graph", "app", "agent")


class Found(NamedTuple):
    name: str
    graph: Pregel
    siblings: tuple[str, ...] = ()


class Loader:
    def __init__(self, request: Load, wait_for: Callable[[Awaitable[Any]], Any]) -> None:
        self._request, self._wait_for = request, wait_for
        self.root = Path(request.root)
        self.sources: dict[str, bytes] = {}
        """The project's own files, as they were when imported."""
        # A factory's context stays open for as long as the worker lives.
        self._contexts = AsyncExitStack()

    def load(self) -> Found:
        sys.path[:0] = self._request.import_paths
        self._import_project_files_from_source()
        source, name = self._request.source, self._request.name
        module = self.import_file(Path(source)) if Path(source).is_absolute() else import_module(source)
        where, graphs = Path(source).name, _graphs_in(module)
        if name is None:
            if not graphs:
                raise Refusal(f"{where} holds no graph. Give one a name at the top level: graph = builder.compile().")
            name = next((usual for usual in _USUAL_NAMES if usual in graphs), graphs[-1])
        elif not hasattr(module, name):
            raise Refusal(f"{where} has nothing named {name!r}. {did_you_mean(name, graphs or _public_names(module))}")
        graph = self._build(getattr(module, name))
        if not isinstance(graph, Pregel):
            raise Refusal(f"{where}: {name} is a {type(graph).__name__}, not a graph or a function that returns one.")
        return Found(name, graph, tuple(dict.fromkeys([*graphs, name])))

    def _build(self, entry: Any) -> Any:
        if inspect.isroutine(entry):
            needs_config = any(each.default is each.empty or each.name == "config" for each in parameters_of(entry))
            entry = entry({"configurable": {}}) if needs_config else entry()
        if inspect.isawaitable(entry):
            entry = self._wait_for(entry)
        elif hasattr(entry, "__aenter__"):
            entry = self._wait_for(self._contexts.enter_async_context(entry))
        elif hasattr(entry, "__enter__"):
            entry = self._contexts.enter_context(entry)
        return entry.compile() if isinstance(entry, StateGraph) else entry

    def import_file(self, file: Path) -> ModuleType:
        """Imports it by the name that the project's other modules would use, so that it is loaded once."""
        base = file.parent
        while (base / "__init__.py").is_file() and base != base.parent:
            base = base.parent
        if str(base) not in sys.path:
            # With no __init__.py the folder may be a namespace package, or just where sibling modules are.
            sys.path.insert(0, str(base))
            holders = [Path(path) for path in self._request.import_paths if base.is_relative_to(path)]
            base = max(holders, key=lambda path: len(path.parts)) if holders and base == file.parent else base
        parts = [part for part in file.relative_to(base).with_suffix("").parts if part != "__init__"]
        is_importable = file.suffix == ".py" and "." not in "".join(parts)
        if is_importable and parts[0] not in sys.modules and parts[0] not in sys.stdlib_module_names:
            module = import_module(".".join(parts))
            if module.__file__ and Path(module.__file__) == file:
                return module
        name = f"{file.stem.replace('.', '_')}_graph"
        spec = spec_from_file_location(name, file, loader=self._source_loader(name, str(file)))
        assert spec and spec.loader
        sys.modules[name] = module_from_spec(spec)
        spec.loader.exec_module(sys.modules[name])
        return sys.modules[name]

    def _import_project_files_from_source(self) -> None:
        sys.path_hooks.insert(
            0,
            machinery.FileFinder.path_hook(
                (machinery.ExtensionFileLoader, machinery.EXTENSION_SUFFIXES),
                (self._source_loader, machinery.SOURCE_SUFFIXES),  # type: ignore[arg-type]
                (machinery.SourcelessFileLoader, machinery.BYTECODE_SUFFIXES),
            ),
        )
        sys.path_importer_cache.clear()

    def _source_loader(self, name: str, path: str) -> machinery.SourceFileLoader:
        if is_project_file(path, self.root):
            return _UncachedLoader(name, path, self.sources)
        return machinery.SourceFileLoader(name, path)


class _UncachedLoader(machinery.SourceFileLoader):
    """Cached bytecode is checked by size and second only, and so can outlive a quick edit."""

    def __init__(self, name: str, path: str, sources: dict[str, bytes]) -> None:
        super().__init__(name, path)
        self._sources = sources

    def get_code(self, fullname: str) -> CodeType:
        source = self._sources[self.path] = self.get_data(self.path)
        return compile(source, self.path, "exec", dont_inherit=True)


def _graphs_in(module: ModuleType) -> list[str]:
    """The names of the graphs that are not part of another or, failing those, of the builders."""
    members = vars(module)
    graphs = {name: value for name, value in members.items() if issubclass(type(value), Pregel)}
    inner = [subgraph for graph in graphs.values() for _, subgraph in graph.get_subgraphs(recurse=True)]
    outermost = [name for name, graph in graphs.items() if graph not in inner]
    return outermost or list(graphs) or [name for name, value in members.items() if type(value) is StateGraph]


def _public_names(module: ModuleType) -> list[str]:
    return [name for name, value in vars(module).items() if inspect.isfunction(value) and not name.startswith("_")]
