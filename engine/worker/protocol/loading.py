"""The requests that load a graph, and the events that describe it."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, TypeAlias

from .faults import Failure
from .settings import RunSettings
from .shape import GraphShape

Schema: TypeAlias = dict[str, Any]


@dataclass(frozen=True)
class Load:
    root: str
    import_paths: list[str]
    source: str
    """A file's path, or a module's name."""
    name: str | None
    """The graph's name in it. None leaves the worker to find the graph."""
    history: str = field(repr=False)
    """A SQLite file or a Postgres URL."""
    store: dict[str, Any] = field(default_factory=dict)
    """The manifest's `store`: an `index` and a `ttl`."""


@dataclass(frozen=True)
class LibraryImport:
    """An installed module that a load imported, with the environment and `sys.path` at that moment."""

    module: str
    names: list[str]
    variables: dict[str, str | None]
    """The environment variables that had been set or removed since the worker started."""
    path: list[str]
    is_own: bool
    """It is a statement in the project's code, and not in a library's function."""


@dataclass(frozen=True)
class Preload:
    """Comes before `Load`, to a spare worker. See `preloading`."""

    root: str
    imports: list[dict[str, Any]]
    """The fields of each `LibraryImport`."""


@dataclass(frozen=True)
class Rebuild:
    """Has the factory make the graph for a run that is about to start. The answer is `Loaded`."""

    thread: str
    settings: RunSettings


@dataclass(frozen=True)
class Loaded:
    name: str
    siblings: tuple[str, ...]
    """The graphs that were found, where the worker had to look."""
    shape: GraphShape
    input_schema: Schema | None
    state_schema: Schema | None
    context_schema: Schema | None
    files: tuple[str, ...]
    """The project's own files that were imported."""
    code_version: str
    python: str
    keys: tuple[str, ...] = ()
    """Those of the state and of its subgraphs' states. Empty if one of them may have any key."""
    reduced_keys: tuple[str, ...] = ()
    """Those of the state's keys to which an input adds. It replaces the others."""
    config_keys: tuple[str, ...] = ()
    """Those that the project's code is seen to read from `configurable`."""
    reads_settings: bool = False
    """It comes from a factory that takes a config or a runtime."""


@dataclass(frozen=True)
class Imported:
    """Comes just before a load ends."""

    imports: tuple[LibraryImport, ...]


@dataclass(frozen=True)
class PreloadRejected:
    """What the worker preloaded does not fit the code as it is now. It exits, and a fresh one must load instead."""


@dataclass(frozen=True)
class LoadFailed:
    failure: Failure
    files: tuple[str, ...] = ()


LoadRequest: TypeAlias = Preload | Load | Rebuild
LoadEvent: TypeAlias = Imported | PreloadRejected | Loaded | LoadFailed
