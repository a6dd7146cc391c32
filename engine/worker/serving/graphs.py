"""The graphs that a worker serves, with the server's history and store in place of their own."""

from __future__ import annotations

from collections.abc import AsyncIterator, Awaitable
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any

from ...checkpoint.history import open_history
from ...constants import CONF
from ...database import is_postgres
from ...pregel.drivers import Call, adrive, sync_or_async
from ...pregel.graph import Pregel
from ..editing.forms import form_of, state_form
from ..loading.describe import shape_of
from ..loading.factories import building, runtime_for, takes_config
from ..loading.loader import Found, Loader
from ..protocol.serving import Serve, ServedGraph
from ..protocol.settings import RunSettings
from ..saver import open_saver
from ..store.embedder import store_options
from .imports import Imports
from .offloading import off_the_loop
from .row_stores import RowStores
from .store import is_replaced, served_store


class Graphs:
    def __init__(self, request: Serve, loader: Loader) -> None:
        self.root = loader.root
        self._found: dict[str, Found] = {}
        self.described: dict[str, ServedGraph] = {}
        loader.prepare()
        with Imports(loader.sources) as imports:
            for name, (source, *variable) in request.graphs.items():
                for each in variable or loader.load(source, None).siblings:
                    before = set(loader.sources)
                    found = self._found[name or each] = loader.load(source, each)
                    files = imports.reached_from({found.file, *loader.sources.keys() - before})
                    shape, context = shape_of(found.graph), form_of(found.graph.context_schema)
                    program, version = found.graph.program, loader.version_of(files)
                    takes, gives = state_form(program, program.input), tuple(program.output.keys)
                    self.described[name or each] = ServedGraph(shape, version, context, takes, gives)
        self.saver = open_saver(request.history)
        self.history = self.saver.history
        # SQLite commits faster than a thread can take that over, and a batch has no clients whom a lock could hold up.
        if is_postgres(request.history) or not request.batch:
            self.saver.offload = off_the_loop
        if not (is_postgres(request.history) or request.batch):
            self.history.read_through(open_history(request.history))
        options = store_options(request.store, loader.import_file)
        own_stores = [found.graph.store for found in self._found.values()]
        self.store: Any = (
            RowStores(self.history, own_stores[0], options, request.batch)
            if request.batch
            else served_store(self.history, options, own_stores)
        )

    @property
    def is_for_batch(self) -> bool:
        return isinstance(self.store, RowStores)

    @asynccontextmanager
    async def made_for(
        self, name: str, config: dict[str, Any], run: RunSettings | None = None
    ) -> AsyncIterator[Pregel]:
        """A factory that takes a config is called anew each time, since its graph may depend on that."""
        found, is_row = self._found[name], self.is_for_batch
        ours = self.store.for_row(config[CONF]["thread_id"]) if is_row else self.store
        async with AsyncExitStack() as contexts:
            graph = found.graph
            if takes_config(found.entry):
                runtime = runtime_for(graph, ours, run)
                graph = await adrive(building(found.entry, config, contexts, _awaiting, runtime))
            store = ours if is_row or is_replaced(graph.store) else graph.store
            yield graph.copy({"checkpointer": self.saver, "store": store, "name": name})


def _awaiting(awaitable: Awaitable[Any]) -> Call:
    return sync_or_async(lambda: awaitable)
