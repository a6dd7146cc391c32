"""The import hook. After `install()`, `import langgraph.graph` gives the very module that is `engine.graph`.

Modules are aliased, never loaded twice, so there is one `Send` class. `langgraph` is a namespace that other
distributions add to; what the engine lacks is left to them, unless it is a part of LangGraph's own core.
A module from which libraries import more than the engine's API is served as a front that adds those names.
"""

from __future__ import annotations

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from threading import RLock
from types import ModuleType
from typing import Any

from .internals import HOMES, look_up
from .passing import pass_on

_ENGINE = __name__.rsplit(".", 2)[0]
_ENGINE_FOLDER = Path(__file__).parent.parent
_NOT_MIRRORED = ("compat", "foreign", "interop", "worker")
_SHARED_PACKAGES = ("langgraph", "langgraph.cache", "langgraph.checkpoint", "langgraph.store")
_CORE_ONLY = ("cache.redis", "callbacks", "store.base", "version")
_SAVERS_BASE, _SERIALIZERS = "langgraph.checkpoint.base", "langgraph.checkpoint.serde"

_installed: dict[str, ModuleType] = {}
_let_through: set[str] = set()
_loading_installed = RLock()


def install() -> None:
    for name in [name for name in sys.modules if name.partition(".")[0] == "langgraph"]:
        del sys.modules[name]
    sys.meta_path.insert(0, _Finder())
    if _ENGINE != "engine":
        sys.meta_path.insert(0, _OwnNameFinder())


def lift() -> None:
    """For before any `langgraph` is imported: leaves that name to LangGraph, and has `engine` stand for it too."""
    sys.meta_path[:] = [finder for finder in sys.meta_path if not isinstance(finder, (_Finder, _OwnNameFinder))]
    sys.meta_path.insert(0, _OwnNameFinder("langgraph"))


def installed_module(name: str) -> ModuleType:
    """LangGraph's own module, where the hook serves one of the engine's under that name."""
    if not any(isinstance(finder, _Finder) for finder in sys.meta_path):
        return import_module(name)
    with _loading_installed:
        if name not in _installed:
            parent, _, last = name.rpartition(".")
            holder, ours = vars(import_module(parent)), _take_modules(name)
            _let_through.add(name)
            try:
                _installed[name] = import_module(name)
            finally:
                _let_through.remove(name)
                _take_modules(name)
                sys.modules.update(ours)
                holder.pop(last, None)
                holder.update({last: ours[name]} if name in ours else {})
        return _installed[name]


def _take_modules(package: str) -> dict[str, ModuleType]:
    return {name: sys.modules.pop(name) for name in list(sys.modules) if f"{name}.".startswith(f"{package}.")}


class _Alias:
    def __init__(self, target: str) -> None:
        self._target = target

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, placeholder: ModuleType) -> None:
        # The import system returns whatever stands in `sys.modules` afterwards.
        sys.modules[placeholder.__name__] = module = import_module(self._target)
        pass_on(module)


class _Front:
    """Loads a module that has the libraries' names, and behind them those of the engine's module, if there is one."""

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, front: ModuleType) -> None:
        rest = front.__name__.partition(".")[2]
        behind = import_module(f"{_ENGINE}.{rest}") if _engine_has(rest) else None

        def find(name: str) -> Any:
            if name in HOMES[rest]:
                return look_up(rest, name)
            if behind:
                return getattr(behind, name)
            raise AttributeError(f"Stepgraph's engine does not provide {front.__name__}.{name}.")

        public = [name for name in dir(behind) if not name.startswith("_")]
        vars(front).update(__getattr__=find, __all__=getattr(behind, "__all__", public))


class _SaversBase:
    """The engine's base class for savers, and behind it the helpers that other people's savers take from LangGraph."""

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, front: ModuleType) -> None:
        def find(name: str) -> Any:
            if name.startswith("__") or not front.__path__:
                raise AttributeError(f"{_SAVERS_BASE}.{name} needs the package langgraph-checkpoint.")
            return getattr(installed_module(_SAVERS_BASE), name)

        ours = vars(import_module(f"{_ENGINE}.checkpoint.base"))
        vars(front).update({name: each for name, each in ours.items() if not name.startswith("_")}, __getattr__=find)


def _folders_of(package: str) -> list[str]:
    folders = (Path(entry, *package.split(".")) for entry in sys.path)
    return [str(folder) for folder in folders if folder.is_dir()]


def _alias(name: str, target: str) -> ModuleSpec:
    return ModuleSpec(name, _Alias(target), is_package=True)  # type: ignore[arg-type]


def _engine_has(rest: str) -> bool:
    place = _ENGINE_FOLDER.joinpath(*rest.split("."))
    return (place / "__init__.py").is_file() or place.with_suffix(".py").is_file()


class _Finder:
    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        package, _, rest = name.partition(".")
        if package != "langgraph" or any(f"{name}.".startswith(f"{each}.") for each in _let_through):
            return None
        if f"{name}.".startswith(f"{_SERIALIZERS}.") and _folders_of(_SERIALIZERS):
            # Other people's savers must read what LangGraph wrote, which takes LangGraph's own serializer.
            return None
        if name == _SAVERS_BASE:
            spec = ModuleSpec(name, _SaversBase(), is_package=True)  # type: ignore[arg-type]
            spec.submodule_search_locations = _folders_of(name)
            return spec
        if name in _SHARED_PACKAGES:
            spec = ModuleSpec(name, None, is_package=True)
            spec.submodule_search_locations = _folders_of(name)
            return spec
        if rest in HOMES:
            return ModuleSpec(name, _Front(), is_package=True)  # type: ignore[arg-type]
        if rest.partition(".")[0] not in _NOT_MIRRORED and _engine_has(rest):
            return _alias(name, f"{_ENGINE}.{rest}")
        parent = name.rpartition(".")[0]
        if rest in _CORE_ONLY or rest.rpartition(".")[0] in HOMES or sys.modules[parent].__name__ != parent:
            raise ModuleNotFoundError(f"Stepgraph's engine does not provide {name}.", name=name)
        return None


class _OwnNameFinder:
    """Where the engine was loaded under a private name, it answers to `engine` too, unless the user has one."""

    def __init__(self, served: str = _ENGINE) -> None:
        self._served = served

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        package, dot, rest = name.partition(".")
        if package != "engine":
            return None
        if dot:
            is_ours = sys.modules["engine"] is sys.modules.get(self._served) and _engine_has(rest)
            return _alias(name, f"{self._served}.{rest}") if is_ours else None
        found = PathFinder.find_spec(name)
        is_users = found and found.origin and not (Path(found.origin).parent / "compat" / "hook.py").is_file()
        return None if is_users else _alias(name, self._served)
