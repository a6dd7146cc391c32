"""Finds which of a project's files each graph needs, when all of its graphs are imported into one process.

A code version is made of those files. It must be the same as in a window, which imports one graph alone.
"""

from __future__ import annotations

import builtins
import sys
from collections.abc import Collection
from importlib.util import resolve_name
from typing import Any


class Imports:
    def __init__(self, project_files: Collection[str]) -> None:
        self._project_files, self._import = project_files, builtins.__import__
        self._names: dict[str, set[str]] = {}
        """The modules that each file asked for, whether or not they were loaded already."""

    def __enter__(self) -> Imports:
        builtins.__import__ = self._noting
        return self

    def __exit__(self, *raised: object) -> None:
        builtins.__import__ = self._import

    def reached_from(self, files: Collection[str]) -> set[str]:
        loaded = sys.modules.copy().items()
        modules = {str(getattr(module, "__dict__", {}).get("__file__")): name for name, module in loaded}
        reached, waiting = set(), list(files)
        while waiting:
            if (file := waiting.pop()) in self._project_files and file not in reached:
                reached.add(file)
                names = {*self._names.get(file, ()), modules.get(file, "").rpartition(".")[0]}
                waiting += [file for file, name in modules.items() if name in names]
        return reached

    def _noting(self, name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0) -> Any:
        module = self._import(name, globals, locals, fromlist, level)
        if globals and globals.get("__file__") in self._project_files:
            whole = resolve_name("." * level + name, globals.get("__package__"))
            names = self._names.setdefault(globals["__file__"], set())
            names.update([whole], (f"{whole}.{each}" for each in fromlist or ()))
        return module
