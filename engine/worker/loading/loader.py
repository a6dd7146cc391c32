"""Imports a project's module, and finds the graph in it."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Iterable
from contextlib import AsyncExitStack
from hashlib import sha256
from importlib import import_module, machinery
from importlib.util import decode_source, module_from_spec, spec_from_file_location
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, NamedTuple

from ...constants import CONF
from ...errors import did_you_mean
from ...graph import StateGraph
from ...pregel.drivers import drive
from ...pregel.graph import Pregel
from ..event_loops import waiting_for
from ..failures import Refusal, is_project_file
from ..protocol.loading import Load
from ..protocol.serving import Serve
from .factories import building

_USUAL_NAMES = ("graph", "app", "agent")


class Found(NamedTuple):
    name: str
    graph: Pregel
    siblings: tuple[str, ...]
    entry: Any
    """What the name stands for, which may be a factory."""
    file: str


class Loader:
    def __init__(self, request: Load | Serve) -> None:
        self._import_paths = request.import_paths
        self.root = Path(request.root)
        self.sources: dict[str, bytes] = {}
        """The project's own files, as they were when imported."""
        # A factory's context stays open for as long as the worker lives.
        self._contexts = AsyncExitStack()

    def prepare(self) -> None:
        sys.path[:0] = self._import_paths
        self._import_project_files_from_source()

    def load(self, source: str, name: str | None) -> Found:
        module = self.module_of(source)
        where, graphs = Path(source).name, _graphs_in(module)
        if name is None:
            if not graphs:
                raise Refusal(f"{where} holds no graph. Give one a name at the top level: graph = builder.compile().")
            name = next((usual for usual in _USUAL_NAMES if usual in graphs), graphs[-1])
        elif not hasattr(module, name):
            raise Refusal(f"{where} has nothing named {name!r}. {did_you_mean(name, graphs or _public_names(module))}")
        entry = getattr(module, name)
        graph = drive(building(entry, {CONF: {}}, self._contexts, waiting_for))
        if not isinstance(graph, Pregel):
            raise Refusal(f"{where}: {name} is a {type(graph).__name__}, not a graph or a function that returns one.")
        return Found(name, graph, tuple(dict.fromkeys([*graphs, name])), entry, module.__file__ or "")

    def module_of(self, source: str) -> ModuleType:
        return self.import_file(Path(source)) if Path(source).is_absolute() else import_module(source)

    def version_of(self, files: Iterable[str]) -> str:
        return sha256(b"\0".join(self.sources[file] for file in sorted(files))).hexdigest()[:12]

    def import_file(self, file: Path) -> ModuleType:
        """Imports it by the name that the project's other modules would use, so that it is loaded once."""
        base = _outside_packages(file.parent)
        if (outer := _outside_packages(base.parent)) != base.parent:
            # A folder with no __init__.py may still lie in a package, which its modules import by name.
            sys.path.append(str(outer))
        if str(base) not in sys.path:
            # With no __init__.py the folder may be a namespace package, or just where sibling modules are.
            sys.path.insert(0, str(base))
            holders = [Path(path) for path in self._import_paths if base.is_relative_to(path)]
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
        if any(is_project_file(path, folder) for folder in (self.root, *map(Path, self._import_paths))):
            return _UncachedLoader(name, path, self.sources)
        return machinery.SourceFileLoader(name, path)


class _UncachedLoader(machinery.SourceFileLoader):
    """Cached bytecode is checked by size and second only, and so can outlive a quick edit."""

    def __init__(self, name: str, path: str, sources: dict[str, bytes]) -> None:
        super().__init__(name, path)
        self._sources = sources

    def get_code(self, fullname: str) -> CodeType:
        source = self._sources[self.path] = self.get_data(self.path)
        if b"\0" in source:
            # Python's own error names neither the file nor the usual cause.
            line = source.count(b"\n", 0, source.index(b"\0")) + 1
            raise SyntaxError("this file has NUL bytes, as UTF-16 has. Save it as UTF-8.", (self.path, line, 1, None))
        return compile(source, self.path, "exec", dont_inherit=True)

    def get_source(self, fullname: str) -> str:
        """As it was imported, whatever has been saved since."""
        return decode_source(self._sources.get(self.path) or self.get_data(self.path))


def _outside_packages(folder: Path) -> Path:
    while (folder / "__init__.py").is_file() and folder != folder.parent:
        folder = folder.parent
    return folder


def _graphs_in(module: ModuleType) -> list[str]:
    """The names of the graphs that are not part of another or, failing those, of the builders."""
    members = vars(module)
    graphs = {name: value for name, value in members.items() if issubclass(type(value), Pregel)}
    inner = [subgraph for graph in graphs.values() for _, subgraph in graph.get_subgraphs(recurse=True)]
    outermost = [name for name, graph in graphs.items() if graph not in inner]
    return outermost or list(graphs) or [name for name, value in members.items() if type(value) is StateGraph]


def _public_names(module: ModuleType) -> list[str]:
    return [name for name, value in vars(module).items() if inspect.isfunction(value) and not name.startswith("_")]
