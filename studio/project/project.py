"""A project: a folder with a `langgraph.json`, or one `.py` file."""

import os
import shutil
import sys
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path

from dotenv import dotenv_values

from studio.errors import StepgraphError, WrongCall
from studio.project.home import data_folder
from studio.project.manifest import FILE_NAME, Manifest, place_of, read_manifest


@dataclass(frozen=True)
class Entry:
    """Where a graph is. With no `name`, the worker looks for one."""

    source: str
    name: str | None


@dataclass(frozen=True)
class Project:
    path: Path
    """The manifest, or the one file."""
    chosen_python: Path | None = None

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
    def history_file(self) -> Path:
        return self.data_folder / "history.db"

    def graph_names(self) -> list[str]:
        """Empty for a lone file, whose graphs are known only once it has been imported."""
        manifest = self._manifest()
        return list(manifest.graphs) if manifest else []

    def entry(self, graph: str | None) -> Entry:
        manifest = self._manifest()
        if manifest is None:
            return Entry(str(self.path), graph)
        if graph not in manifest.graphs:
            close = get_close_matches(graph or "", manifest.graphs, n=1)
            way_out = f"Did you mean {close[0]!r}?" if close else f"It has {', '.join(manifest.graphs)}."
            raise WrongCall(f"{place_of(self.path, 'graphs')}: there is no graph named {graph!r}. {way_out}")
        place = place_of(self.path, "graphs", graph)
        source, _, name = manifest.graphs[graph].strip().rpartition(":")
        if not source or not name.isidentifier():
            raise StepgraphError(f'{place}: {graph!r} must name a file and a variable, as in "./graph.py:graph".')
        if not source.lower().endswith(".py") and "/" not in source:
            return Entry(source, name)
        file = (self.root / source.replace("\\", "/")).resolve()
        if not file.is_file():
            raise StepgraphError(f"{place}: the graph {graph!r} is in {source}, but there is no such file.")
        return Entry(str(file), name)

    def import_paths(self) -> list[Path]:
        manifest = self._manifest()
        local = (
            [(self.root / each).resolve() for each in manifest.dependencies if each.startswith(".")] if manifest else []
        )
        folders = (folder for base in (self.root, *local) for folder in (base, base / "src"))
        return list(dict.fromkeys(folder for folder in folders if folder.is_dir()))

    def env_file(self) -> Path | None:
        manifest = self._manifest()
        env = manifest.env if manifest else ".env"
        return self.root / env if isinstance(env, str) else None

    def variables(self) -> dict[str, str]:
        """What the project adds to the environment. A `.env` that is absent, as in any fresh clone, adds nothing."""
        manifest, file = self._manifest(), self.env_file()
        if manifest and isinstance(manifest.env, dict):
            return {name: str(value) for name, value in manifest.env.items()}
        try:
            values = dotenv_values(file, encoding="utf-8-sig") if file else {}
        except (OSError, UnicodeError) as error:
            raise StepgraphError(f"{file}: cannot be read as UTF-8 text. Save it in that encoding.") from error
        variables = {name: value for name, value in values.items() if value is not None}
        for name, value in variables.items():
            try:
                os.fsencode(name + value)
            except UnicodeError as error:
                raise StepgraphError(f"{file}: {name} has text that this locale lacks. Set PYTHONUTF8=1.") from error
        return variables

    def python(self) -> Path:
        """The chosen interpreter, else that of the project's virtual environment, else our own."""
        inside = "Scripts/python.exe" if sys.platform == "win32" else "bin/python"
        own = (self.root / folder / inside for folder in (".venv", "venv"))
        return self.chosen_python or next((python for python in own if python.is_file()), Path(sys.executable))

    def shown_path(self, file: str) -> str:
        path = Path(file)
        return str(path.relative_to(self.root) if path.is_relative_to(self.root) else path)

    def _manifest(self) -> Manifest | None:
        # Read each time, since the user may have changed it.
        return read_manifest(self.path) if self.has_manifest else None


def find_project(given: Path, python: Path | None = None) -> Project:
    # Unlike Path's methods, these do not raise for an unknown user, a loop of links or a name that is too long.
    path = Path(os.path.realpath(os.path.expanduser(given)))
    if not os.path.exists(path):
        raise WrongCall(f"{given}: there is no such file or folder.")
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
