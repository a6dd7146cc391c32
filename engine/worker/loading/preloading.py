"""Lets a spare worker import a project's libraries before the project itself, without the project being able to tell.

Importing LangChain takes seconds, and the project's own code milliseconds. So each load notes which libraries it
imported, with the variables and `sys.path` of that moment, and the next spare repeats those imports while it waits.

That is a guess about code which has yet to be saved, and it is checked. As the project's imports come, each must meet
the surroundings in which it was made ahead. If one does not, or never comes, or a package has changed on disk, the
worker is spoiled, and a fresh one takes its place. Imports are noted only up to the first thing that cannot be
repeated, such as a patched function.
"""

from __future__ import annotations

import builtins
import importlib
import os
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from importlib.util import find_spec, resolve_name
from typing import Any, NoReturn

from ..collector import importing_libraries
from ..failures import is_library_file
from ..protocol.loading import LibraryImport
from .staleness import ImportState, files_on_disk, has_own_code, logging_handlers

_Changes = dict[str, "str | None"]


class Preloader:
    """It watches imports from when it is made until `finish`."""

    def __init__(self, give_up: Callable[[], NoReturn]) -> None:
        self._give_up = give_up
        self._variables, self._path = dict(os.environ), list(sys.path)
        self._ahead: dict[str, tuple[LibraryImport, _Changes]] = {}
        """The imports that the project has yet to ask for, each with the variables as it left them."""
        self._on_disk: Callable[[], object] = tuple
        self._seen_on_disk: object = ()
        self._noted: list[LibraryImport] = []
        self._met: set[str] = set()
        self._import_state = ImportState()
        self._is_watching, self._is_noting, self._is_spoiled = False, True, False
        self._import, self._import_module = builtins.__import__, importlib.import_module
        builtins.__import__, importlib.import_module = self._on_statement, self._on_call

    @importing_libraries()
    def import_ahead(self, imports: Sequence[LibraryImport]) -> None:
        before = set(sys.modules)
        listings = partial(files_on_disk, list(dict.fromkeys(folder for each in imports for folder in each.path)))
        listed = listings()
        try:
            for each in imports:
                self._set(each.variables, each.path)
                self._import(each.module, fromlist=each.names)
                self._ahead[each.module] = (each, self._changes())
        except BaseException:
            self._is_spoiled = True
        self._set({}, self._path)
        self._is_spoiled |= has_own_code(sys.modules.keys() - before) or listings() != listed
        self._on_disk = partial(listings, list(sys.modules.keys() - before))
        self._seen_on_disk = self._on_disk()

    def begin(self) -> None:
        if self._is_spoiled or self._on_disk() != self._seen_on_disk:
            self._give_up()
        self._import_state.snapshot()
        self._is_watching = True

    def finish(self, *, has_loaded: bool) -> tuple[LibraryImport, ...]:
        """What to import ahead next time. It is empty if a failure kept this load from learning that."""
        self._is_watching = False
        if builtins.__import__ == self._on_statement:
            builtins.__import__ = self._import
        if importlib.import_module == self._on_call:
            importlib.import_module = self._import_module
        # A library may skip an import whose result it has kept. The project's own code does not.
        if has_loaded and any(each.is_own for each, _ in self._ahead.values()):
            self._give_up()
        return tuple(self._noted) if has_loaded or not self._ahead else ()

    def _on_statement(
        self, name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> Any:
        perform = partial(self._import, name, globals, locals, fromlist, level)
        if not self._is_watching:
            return perform()
        importer = globals or {}
        is_own = not is_library_file(importer.get("__file__") or __file__)
        return self._watch("." * level + name, importer.get("__package__"), fromlist or (), is_own, perform)

    def _on_call(self, name: str, package: str | None = None) -> Any:
        perform = partial(self._import_module, name, package)
        return self._watch(name, package, (), False, perform) if self._is_watching else perform()

    def _watch(self, name: str, package: Any, names: Sequence[str], is_own: bool, perform: Callable[[], Any]) -> Any:
        if (name.startswith(".") and not package) or threading.current_thread() is not threading.main_thread():
            return perform()
        try:
            module = resolve_name(name, package)
        except ImportError:
            module = ""
        if module not in self._met and _is_installed(module.partition(".")[0]):
            self._is_watching = False
            try:
                request = LibraryImport(module, list(names), self._changes(), list(sys.path), is_own)
                result = self._import_library(request, perform)
            finally:
                self._is_watching = True
        else:
            result = perform()
        if is_own and (module in self._met or module.partition(".")[0] in sys.stdlib_module_names):
            self._import_state.watch(module)
        return result

    def _import_library(self, request: LibraryImport, perform: Callable[[], Any]) -> Any:
        state_changed = self._is_noting and self._import_state.has_changed()
        if self._ahead:
            expected, left = self._ahead.get(request.module) or next(iter(self._ahead.values()))
            if state_changed or (expected.variables, expected.path) != (request.variables, request.path):
                self._give_up()
            if self._ahead.pop(request.module, None):
                self._set(left, request.path)
        before, handlers = set(sys.modules), logging_handlers()
        with importing_libraries():
            result = perform()
        self._met.add(request.module)
        # A library that sets up logging would get in ahead of the project's own `basicConfig`.
        is_repeatable = handlers == logging_handlers() and request.path == sys.path
        self._is_noting &= is_repeatable and not (state_changed or has_own_code(sys.modules.keys() - before))
        if self._is_noting:
            self._noted.append(request)
            self._import_state.snapshot()
        elif self._ahead:
            self._give_up()
        return result

    def _changes(self) -> _Changes:
        now, first = dict(os.environ), self._variables
        return {name: now.get(name) for name in {*now, *first} if now.get(name) != first.get(name)}

    def _set(self, changes: Mapping[str, str | None], path: Sequence[str]) -> None:
        for name in {*self._changes(), *changes}:
            if (value := changes.get(name, self._variables.get(name))) is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value
        sys.path[:] = path


def _is_installed(top: str) -> bool:
    """A package that is installed as editable lies outside site-packages, and counts as the user's own code."""
    if not top or top in sys.stdlib_module_names:
        return False
    try:
        spec = find_spec(top)
    except (ImportError, ValueError):
        return False
    return spec is not None and all(
        map(is_library_file, spec.submodule_search_locations or filter(None, [spec.origin]))
    )
