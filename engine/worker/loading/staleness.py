"""Notices what would make a library that was imported ahead differ from one imported now. See `preloading`."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable
from typing import Any

from ..failures import is_library_file

_IMPORTABLE = (".py", ".pth", ".so", ".pyd", "-info", ".egg-link")


class ImportState:
    """A snapshot of what an import depends on: the working folder, the finders, and modules and their functions."""

    def __init__(self) -> None:
        self._functions: dict[str, dict[str, Any]] = {}
        self.snapshot()

    def watch(self, module: str) -> None:
        if module not in self._functions:
            self._functions[module] = _functions_in(module)

    def snapshot(self) -> None:
        self._setup, self._modules = _import_setup(), sys.modules.copy()
        self._functions = {module: _functions_in(module) for module in self._functions}

    def has_changed(self) -> bool:
        modules = sys.modules.copy()
        return (
            self._setup != _import_setup()
            or not _has_same_members(modules, self._modules)
            or any(_was_injected(name, modules[name]) for name in modules.keys() - self._modules.keys())
            or not all(_has_same_members(_members_of(module), was) for module, was in self._functions.items())
        )


def files_on_disk(folders: Iterable[str], modules: Iterable[str] = ()) -> object:
    """Changes when something is installed in the folders or removed, and when one of the modules is edited."""
    files = filter(None, map(_file_of, modules))
    return [_importable_in(folder) for folder in folders], [_stamp_of(file) for file in files]


def has_own_code(modules: Iterable[str]) -> bool:
    """Some libraries give their modules a made-up file, with no folder."""
    return any(os.path.isabs(file) and not is_library_file(file) for file in map(_file_of, modules))


def logging_handlers() -> list[object]:
    logging = sys.modules.get("logging")
    return list(logging.root.handlers) if logging else []


def _import_setup() -> object:
    return os.getcwd(), list(sys.meta_path)


def _members_of(module: str) -> dict[str, Any]:
    """Without `getattr`, which would wake a module that loads lazily."""
    try:
        members: dict[str, Any] = object.__getattribute__(sys.modules.get(module), "__dict__")
    except AttributeError:
        return {}
    return members


def _file_of(module: str) -> str:
    file = _members_of(module).get("__file__")
    return file if isinstance(file, str) else ""


def _functions_in(module: str) -> dict[str, Any]:
    return {name: member for name, member in _members_of(module).copy().items() if callable(member)}


def _has_same_members(now: dict[str, Any], before: dict[str, Any]) -> bool:
    return all(now.get(name) is member for name, member in before.items())


def _was_injected(name: str, module: Any) -> bool:
    """Put there by hand, under a name that a library might import."""
    return "." not in name and name[:1] != "_" and getattr(getattr(module, "__spec__", None), "name", None) != name


def _importable_in(folder: str) -> list[str]:
    try:
        names = os.listdir(folder)
    except OSError:
        return []
    return sorted(
        name for name in names if name.endswith(_IMPORTABLE) or (name.isidentifier() and name != "__pycache__")
    )


def _stamp_of(file: str) -> object:
    try:
        status = os.stat(file)
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino
