"""A project: a folder with a `langgraph.json`, or one `.py` file."""

import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path
from typing import ClassVar

from engine.checkpoint.masks import mask_keys_of
from engine.database import shown
from studio.errors import StepgraphError, WrongCall
from studio.project.env_file import check_locale_has, read_variables
from studio.project.history_address import chosen_history
from studio.project.home import data_folder, data_folder_path
from studio.project.interpreters import Interpreter, likely_interpreters, other_interpreters
from studio.project.manifest import FILE_NAME, Manifest, Store, place_of, read_manifest
from studio.project.remembered import Remembered
from studio.project.trust import is_trusted


@dataclass(frozen=True)
class Entry:
    """Where a graph is. With no `name`, the worker looks for one."""

    source: str
    name: str | None


class _PythonChoice(Remembered):
    python: Path | None = None


@dataclass
class Project:
    path: Path
    """The manifest, or the one file."""
    chosen_python: Path | None = None
    """For this once, over whatever is remembered."""
    needs_trust: bool = False
    """A command is an order to run the code. Opening a project in the window is not."""
    has_code: ClassVar[bool] = True
    """False for a thread file, which stands in a project's place only to be looked at."""
    keeps_history: bool = True
    """False for what only looks at the graph, and so should work whatever state the history is in."""

    @property
    def may_run(self) -> bool:
        return not self.needs_trust or is_trusted(self.root)

    @property
    def root(self) -> Path:
        return self.path.parent

    @property
    def has_manifest(self) -> bool:
        return self.path.suffix.lower() == ".json"

    @property
    def title(self) -> str:
        return self.root.name if self.has_manifest else self.path.name

    @cached_property
    def data_folder(self) -> Path:
        return data_folder(self.path)

    @property
    def history(self) -> str:
        """A SQLite file, or a Postgres URL. That may hold a password, so show it only through `shown`."""
        # Reading the variables is what lets this process unmask their keys. A faulty `.env` only leaves them masked.
        with suppress(StepgraphError):
            self.variables()
        return (chosen_history() or str(self.data_folder / "history.db")) if self.keeps_history else ":memory:"

    def graph_names(self) -> list[str]:
        """Empty for a lone file, whose graphs are known only once it has been imported."""
        manifest = self._manifest()
        return sorted(manifest.graphs, key=lambda name: manifest.graphs[name].is_javascript) if manifest else []

    def entry(self, graph: str | None) -> Entry:
        manifest = self._manifest()
        if manifest is None:
            if not os.path.isfile(self.path):
                raise StepgraphError(f"{self.path}: there is no such file any more. Put it back, or open another.")
            return Entry(str(self.path), graph)
        if graph not in manifest.graphs:
            close = get_close_matches(graph or "", manifest.graphs, n=1)
            way_out = f"Did you mean {close[0]!r}?" if close else f"It has {', '.join(manifest.graphs)}."
            raise WrongCall(f"{place_of(self.path, 'graphs')}: there is no graph named {graph!r}. {way_out}")
        place = place_of(self.path, "graphs", graph)
        if manifest.graphs[graph].is_javascript:
            raise StepgraphError(f"{place}: {graph!r} is a JavaScript graph. Stepgraph supports only Python graphs.")
        source, _, name = manifest.graphs[graph].path.strip().rpartition(":")
        if not source or not name.isidentifier():
            raise StepgraphError(f'{place}: {graph!r} must name a file and a variable, as in "./graph.py:graph".')
        if not source.lower().endswith(".py") and "/" not in source:
            return Entry(source, name)
        file = self._inside(source)
        if not os.path.isfile(file):
            raise StepgraphError(f"{place}: the graph {graph!r} is in {source}, but there is no such file.")
        return Entry(str(file), name)

    def folders(self) -> list[Path]:
        """The root, the local dependencies, and the root of a uv workspace."""
        manifest = self._manifest()
        local = [each for each in manifest.dependencies or () if each.startswith(".")] if manifest else []
        workspace = [manifest.source.root] if manifest and manifest.source else []
        return list(dict.fromkeys([self.root, *map(self._inside, local + workspace)]))

    def import_paths(self) -> list[Path]:
        folders = self.folders()
        paths = [path for folder in folders for path in (folder, folder / "src")]
        # A dependency that is itself a package is imported by its folder's name.
        paths += [folder.parent for folder in folders[1:] if os.path.isfile(folder / "__init__.py")]
        return list(dict.fromkeys(filter(os.path.isdir, paths)))

    def store(self) -> Store:
        manifest = self._manifest()
        return (manifest and manifest.store) or Store()

    def python_version(self) -> str | None:
        """That of its deployment, which may differ from the local one."""
        manifest = self._manifest()
        return manifest.python_version if manifest else None

    def env_file(self) -> Path | None:
        manifest = self._manifest()
        env = manifest.env if manifest else ".env"
        return self.root / env.replace("\\", "/") if env and isinstance(env, str) else None

    def holds_variables(self, file: Path) -> bool:
        """Such a file has keys in it, so nothing may keep a copy."""
        # The manifest may be broken just now.
        with suppress(StepgraphError):
            if (named := self.env_file()) and os.path.realpath(named) == os.path.realpath(file):
                return True
        return file.name.startswith(".env") or file.suffix == ".env"

    def variables(self) -> dict[str, str]:
        """What the project adds to the environment. A `.env` that is absent, as in any fresh clone, adds nothing.

        Once they are read, this process sees through the masks that history has for their keys.
        """
        manifest, file = self._manifest(), self.env_file()
        if manifest and isinstance(manifest.env, dict):
            variables = {name: str(value) for name, value in manifest.env.items()}
        else:
            variables = read_variables(file) if file else {}
        for name, value in variables.items():
            check_locale_has(name + value, f"{file or self.path}: {name}")
        mask_keys_of([*os.environ.items(), *variables.items()])
        return variables

    def interpreter(self) -> Interpreter:
        """The one that the project would run on. To start it, use `python`."""
        return next(self._likely_interpreters())

    def interpreters(self) -> list[Interpreter]:
        found: dict[Path, Interpreter] = {}
        for each in (*self._likely_interpreters(), *other_interpreters()):
            found.setdefault(each.prefix if each.name else each.python.resolve(), each)
        return list(found.values())

    def python(self) -> Path:
        """All of a project's code runs through this, and the interpreter may be the folder's own: the one gate."""
        if not self.may_run:
            raise StepgraphError(f"{self.root} is not trusted, so none of its code has run.")
        python = self.interpreter().python
        if not os.path.isfile(python):
            way_out = "Choose another in the window, or pass --python."
            raise StepgraphError(f"{python}: the Python chosen for this project is gone. {way_out}")
        return python

    def remembered_python(self) -> Path | None:
        return self._python_choice().python

    def use_python(self, python: Path | None) -> None:
        """From now on, in the window and in commands. With None, the likeliest is used."""
        choice = self._python_choice()
        choice.python, self.chosen_python = python, None
        choice.save()

    def shown_path(self, file: str) -> str:
        path = Path(file)
        return str(path.relative_to(self.root) if path.is_relative_to(self.root) else path)

    def _inside(self, relative: str) -> Path:
        check_locale_has(relative, f"{self.path}: the path {relative!r}")
        return Path(os.path.realpath(self.root / relative.replace("\\", "/").replace("\0", "")))

    def _python_choice(self) -> _PythonChoice:
        return _PythonChoice.read_from(data_folder_path(self.path) / "python.json")

    def _likely_interpreters(self) -> Iterator[Interpreter]:
        if chosen := self.chosen_python or self.remembered_python():
            yield Interpreter(chosen, "chosen")
        folders = [self.root]
        # A fault in the manifest is for the load to report.
        with suppress(StepgraphError):
            folders = self.folders()
        yield from likely_interpreters(folders)

    def _manifest(self) -> Manifest | None:
        # Read each time, since the user may have changed it.
        return read_manifest(self.path) if self.has_manifest else None


def find_project(given: Path, python: Path | None = None) -> Project:
    # Unlike Path's methods, these do not raise for an unknown user, a loop of links or a name that is too long.
    path = Path(os.path.realpath(os.path.expanduser(given)))
    if not os.path.exists(path):
        raise WrongCall(f"{shown(given)}: there is no such file or folder.")
    if path.is_dir():
        path /= FILE_NAME
        if not path.is_file():
            raise WrongCall(f"{given}: this folder has no {FILE_NAME}. Name the .py file that holds the graph instead.")
    if path.suffix.lower() not in (".json", ".py"):
        raise WrongCall(f"{given}: a project is a folder, a {FILE_NAME} or a .py file.")
    if python is None:
        return Project(path)
    found = shutil.which(os.path.expanduser(python))
    if found is None:
        raise WrongCall(f"{python}: there is no such interpreter.")
    # Not resolved: a virtual environment's interpreter is a link, and is known by where the link is.
    return Project(path, Path(os.path.abspath(found)))
