"""Calls a graph's factory again when a run's thread or settings are not those that it last saw."""

from __future__ import annotations

from contextlib import AsyncExitStack
from typing import Any

from ...pregel.drivers import drive
from ...pregel.graph import Pregel
from ..configuring import config_for
from ..event_loops import wait_for, waiting_for
from ..failures import Refusal
from ..protocol.settings import RunSettings
from .factories import building, runtime_for, takes_config


class Rebuilder:
    def __init__(self, entry: Any, first: Pregel, store: Any) -> None:
        self._entry, self._first, self._store = entry, first, store
        self._graph = first
        self._built_for: object = None
        self._contexts: AsyncExitStack | None = None
        """The first graph's are the loader's. They stay open, because its store is lent to every run."""

    def graph_for(self, thread: str, settings: RunSettings) -> Pregel:
        wanted = (thread, settings.context, settings.config)
        if not takes_config(self._entry) or wanted == self._built_for:
            return self._graph
        self._built_for = None
        earlier, self._contexts = self._contexts, AsyncExitStack()
        if earlier:
            wait_for(earlier.aclose())
        config = config_for(thread, settings)
        runtime = runtime_for(self._first, self._store, settings)
        graph = drive(building(self._entry, config, self._contexts, waiting_for, runtime))
        if not isinstance(graph, Pregel):
            raise Refusal(f"With these settings the factory returns a {type(graph).__name__}, not a graph.")
        self._graph, self._built_for = graph, wanted
        return graph
