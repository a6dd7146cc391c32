"""Names classes in history, and finds them again without importing or calling anything that a file names."""

from __future__ import annotations

import sys
from importlib import import_module
from types import ModuleType
from weakref import WeakValueDictionary

from ..errors import HistoryError
from .objects import per_class

# The engine may be loaded under a private name; history always calls it "engine".
_OUR_PACKAGE = __name__.rsplit(".", 2)[0]
_met: WeakValueDictionary[str, type] = WeakValueDictionary()


@per_class
def name_of(cls: type) -> str:
    package, dot, rest = cls.__module__.partition(".")
    return f"{'engine' if package == _OUR_PACKAGE else package}{dot}{rest}:{cls.__qualname__}"


def remember(cls: type) -> str:
    """The class's name. Remembering it tells apart classes that one function made on different calls."""
    name = name_of(cls)
    if _met.get(name) is not cls:
        _met[name] = cls
    return name


def find_class(name: str) -> type:
    module, _, qualified = name.partition(":")
    if module == "langchain_core.documents.base":
        # Retrievers import it only when they run, so a fresh process may not have it yet.
        import_module("langchain_core.documents.base")
    if found := _held_by(sys.modules.get(module), qualified) or _met.get(name):
        return found
    found = _search_loaded_classes(name)
    if found is None and "[" in name:
        # A generic model is given its arguments only when the code that uses them runs. It compares equal without.
        found = find_class(name.partition("[")[0])
    if found is None:
        raise HistoryError(
            f"History holds a {qualified} from the module {module!r}, but no such class is loaded. "
            "Import it before reading the thread, or bring back its old name."
        )
    _met[name] = found
    return found


def _held_by(holder: object, qualified: str) -> type | None:
    # Only plain modules and classes are looked into: any attribute of a lazy module or a proxy runs its code.
    for part in qualified.split("."):
        holder = vars(holder).get(part) if type(holder) is ModuleType or issubclass(type(holder), type) else None
    return holder if issubclass(type(holder), type) else None  # type: ignore[return-value]


def _search_loaded_classes(name: str) -> type | None:
    """Finds classes that no module holds by name: local ones, and generic ones with their arguments."""
    qualified = name.partition(":")[2]
    seen: set[int] = set()
    unvisited: list[type] = [object]
    while unvisited:
        cls = unvisited.pop()
        if cls.__qualname__ == qualified and name_of(cls) == name:
            return cls
        children: list[type] = type.__subclasses__(cls)
        unvisited += [child for child in children if id(child) not in seen]
        seen.update(map(id, children))
    return None
