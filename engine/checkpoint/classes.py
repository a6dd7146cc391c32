"""Names classes in history, and finds them again without importing or calling anything that a file names."""

from __future__ import annotations

import sys
from importlib import import_module
from weakref import WeakValueDictionary

from ..errors import HistoryError

# The engine may be loaded under a private name; history always calls it "engine".
_OUR_PACKAGE = __name__.rsplit(".", 2)[0]
_met: WeakValueDictionary[str, type] = WeakValueDictionary()


def name_of(cls: type) -> str:
    package, dot, rest = cls.__module__.partition(".")
    return f"{'engine' if package == _OUR_PACKAGE else package}{dot}{rest}:{cls.__qualname__}"


def remember(cls: type) -> str:
    """The class's name. Remembering it tells apart classes that one function made on different calls."""
    name = name_of(cls)
    _met[name] = cls
    return name


def find_class(name: str) -> type:
    if found := _met.get(name):
        return found
    module, _, qualified = name.partition(":")
    if module == "langchain_core.documents.base":
        # Retrievers import it only when they run, so a fresh process may not have it yet.
        import_module("langchain_core.documents.base")
    holder: object = sys.modules.get(module)
    for part in qualified.split("."):
        holder = getattr(holder, "__dict__", {}).get(part)
    found = holder if isinstance(holder, type) else _search_loaded_classes(name)
    if found is None:
        raise HistoryError(
            f"History holds a {qualified} from the module {module!r}, but no such class is loaded. "
            "Import it before reading the thread, or bring back its old name."
        )
    _met[name] = found
    return found


def _search_loaded_classes(name: str) -> type | None:
    """Finds classes that no module holds by name: local ones, and generic ones with their arguments."""
    qualified = name.partition(":")[2]
    seen: set[int] = set()
    unvisited: list[type] = [object]
    while unvisited:
        cls = unvisited.pop()
        if cls.__qualname__ == qualified and name_of(cls) == name:
            return cls
        children: list[type] = [child for child in type.__subclasses__(cls) if id(child) not in seen]
        seen.update(map(id, children))
        unvisited += children
    return None
