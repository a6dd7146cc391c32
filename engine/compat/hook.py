"""The import hook. After `install()`, `import langgraph.graph` gives the very module that is `engine.graph`.

Modules are aliased, never loaded twice, so there is one `Send` class. There are three exceptions:

- `langgraph` is a namespace package to which other distributions add savers and stores. What the engine lacks is left
  to the normal finders, unless it is a part of LangGraph's own core.
- Where libraries import private names from a module, a facade serves those (see `internals`) and forwards the rest.
- Third-party savers need LangGraph's real serializer, and the helpers beside its base class for savers.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from functools import partial
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from threading import RLock
from types import ModuleType
from typing import Any

from .internals import PRIVATE_NAMES, look_up
from .reexports import add_reexports

_ENGINE = __name__.rsplit(".", 2)[0]
_ENGINE_FOLDER = Path(__file__).parent.parent
_NOT_MIRRORED = ("compat", "foreign", "interop", "worker")
_NAMESPACE_PACKAGES = ("langgraph", "langgraph.cache", "langgraph.checkpoint", "langgraph.store")
_CORE_ONLY = ("cache.redis", "callbacks", "store.base", "version")
_SAVERS_BASE = "langgraph.checkpoint.base"
_SERIALIZERS = "langgraph.checkpoint.serde"

_installed: dict[str, ModuleType] = {}
_let_through: set[str] = set()
_loading_installed = RLock()


def install() -> None:
    _pop_modules("langgraph")
    sys.meta_path.insert(0, _LangGraphFinder())
    if _ENGINE != "engine":
        sys.meta_path.insert(0, _EngineFinder(_ENGINE))


def use_real_langgraph() -> None:
    """Removes the hook, and makes `engine` an alias of LangGraph. Call it before any `langgraph` is imported."""
    sys.meta_path[:] = [finder for finder in sys.meta_path if not isinstance(finder, (_LangGraphFinder, _EngineFinder))]
    sys.meta_path.insert(0, _EngineFinder("langgraph"))


def installed_module(name: str) -> ModuleType:
    """LangGraph's own module, where the hook serves one of the engine's under that name."""
    if not any(isinstance(finder, _LangGraphFinder) for finder in sys.meta_path):
        return import_module(name)
    with _loading_installed:
        if name not in _installed:
            _installed[name] = _import_past_the_hook(name)
        return _installed[name]


def _import_past_the_hook(name: str) -> ModuleType:
    """Leaves `sys.modules` and the parent package as they were, so that other imports still get the engine's."""
    parent, _, last = name.rpartition(".")
    siblings = vars(import_module(parent))
    ours = _pop_modules(name)
    _let_through.add(name)
    try:
        return import_module(name)
    finally:
        _let_through.remove(name)
        _pop_modules(name)
        sys.modules.update(ours)
        siblings.pop(last, None)
        if name in ours:
            siblings[last] = ours[name]


class _LangGraphFinder:
    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        package, _, rest = name.partition(".")
        if package != "langgraph" or any(_is_within(name, each) for each in _let_through):
            return None
        if _is_within(name, _SERIALIZERS) and _folders_of(_SERIALIZERS):
            return None
        if name == _SAVERS_BASE or name in _NAMESPACE_PACKAGES:
            spec = _spec(name, _load_savers_base) if name == _SAVERS_BASE else ModuleSpec(name, None, is_package=True)
            spec.submodule_search_locations = _folders_of(name)
            return spec
        if rest in PRIVATE_NAMES:
            return _spec(name, _load_facade)
        if rest.partition(".")[0] not in _NOT_MIRRORED and _engine_has(rest):
            return _spec(name, partial(_load_alias, f"{_ENGINE}.{rest}"))
        parent = name.rpartition(".")[0]
        is_under_ours = rest.rpartition(".")[0] in PRIVATE_NAMES or sys.modules[parent].__name__ != parent
        if rest in _CORE_ONLY or is_under_ours:
            raise ModuleNotFoundError(f"Stepgraph's engine does not provide {name}.", name=name)
        return None


class _EngineFinder:
    """Where the engine was loaded under a private name, it answers to `engine` too, unless the user has one."""

    def __init__(self, served: str) -> None:
        self._served = served

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        package, dot, rest = name.partition(".")
        if package != "engine":
            return None
        if dot:
            is_ours = sys.modules["engine"] is sys.modules.get(self._served) and _engine_has(rest)
        else:
            found = PathFinder.find_spec(name)
            is_ours = not (found and found.origin) or (Path(found.origin).parent / "compat" / "hook.py").is_file()
        return _spec(name, partial(_load_alias, f"{self._served}{dot}{rest}")) if is_ours else None


class _Loader:
    def __init__(self, load: Callable[[ModuleType], None]) -> None:
        self.exec_module = load

    def create_module(self, spec: ModuleSpec) -> None:
        return None


def _spec(name: str, load: Callable[[ModuleType], None]) -> ModuleSpec:
    return ModuleSpec(name, _Loader(load), is_package=True)  # type: ignore[arg-type]


def _load_alias(target: str, placeholder: ModuleType) -> None:
    # The import system returns whatever stands in `sys.modules` afterwards.
    sys.modules[placeholder.__name__] = module = import_module(target)
    add_reexports(module)


def _load_facade(facade: ModuleType) -> None:
    rest = facade.__name__.partition(".")[2]
    behind = import_module(f"{_ENGINE}.{rest}") if _engine_has(rest) else None

    def find(name: str) -> Any:
        if name in PRIVATE_NAMES[rest]:
            return look_up(rest, name)
        if behind:
            return getattr(behind, name)
        raise AttributeError(f"Stepgraph's engine does not provide {facade.__name__}.{name}.")

    public = [name for name in dir(behind) if not name.startswith("_")]
    vars(facade).update(__getattr__=find, __all__=getattr(behind, "__all__", public))


def _load_savers_base(facade: ModuleType) -> None:
    """The engine's names, and for any other, LangGraph's."""

    def find(name: str) -> Any:
        if name.startswith("__") or not facade.__path__:
            raise AttributeError(f"{_SAVERS_BASE}.{name} needs the package langgraph-checkpoint.")
        return getattr(installed_module(_SAVERS_BASE), name)

    ours = vars(import_module(f"{_ENGINE}.checkpoint.base"))
    vars(facade).update({name: each for name, each in ours.items() if not name.startswith("_")}, __getattr__=find)


def _pop_modules(package: str) -> dict[str, ModuleType]:
    return {name: sys.modules.pop(name) for name in list(sys.modules) if _is_within(name, package)}


def _is_within(module: str, package: str) -> bool:
    return module == package or module.startswith(f"{package}.")


def _folders_of(package: str) -> list[str]:
    folders = (Path(entry, *package.split(".")) for entry in sys.path)
    return [str(folder) for folder in folders if folder.is_dir()]


def _engine_has(rest: str) -> bool:
    place = _ENGINE_FOLDER.joinpath(*rest.split("."))
    return (place / "__init__.py").is_file() or place.with_suffix(".py").is_file()
