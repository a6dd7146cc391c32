"""The long-term store that a graph is given in the debugger: the view of one branch, over the project's own store.

Each write is appended to a log in history, with the task that made it. What a branch sees is rebuilt from the base
items and the writes that the log shows to that branch, so going back to an earlier step also goes back in the store.
"""

from __future__ import annotations

import json
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from copy import copy
from typing import Any

from ...checkpoint.encoder import encode
from ...checkpoint.history import History
from ...checkpoint.store_log import StoreLog, item_name
from ...pregel.drivers import Procedure, adrive, drive
from ...pregel.frame import report_effect
from ...store.base import BaseStore, Op, SearchOp
from ...store.memory import MemoryRow
from ...store.shelf import ShelfStore, nearest
from ...store.sql import FORMAT
from ...store.vectors import Embedded, Vectors
from ..event_loops import wait_in_background
from ..protocol.inquiries import SearchStore, StoreDescribed, StoreRanked
from .logged_shelf import LoggedShelf, UnloggedShelf

_EVERYTHING = SearchOp((), limit=sys.maxsize, refresh_ttl=False)


class BranchStore(ShelfStore):
    """The project's store supplies the base items, and is only ever read. Its index and ttl override the manifest's."""

    def __init__(self, history: History, project_store: BaseStore | None, options: Mapping[str, Any]) -> None:
        super().__init__(getattr(project_store, "index_config", None) or options.get("index"))
        self.ttl_config = getattr(project_store, "ttl_config", None) or options.get("ttl")
        self.supports_ttl = project_store is None or project_store.supports_ttl or bool(self.ttl_config)
        self._history, self._project_store = history, project_store
        self._log = StoreLog(history)
        self.shelf: LoggedShelf = UnloggedShelf(self._log, "")
        self.on_batch: Callable[[list[Op], list[Any]], object] = lambda ops, results: None

    @contextmanager
    def on_branch(self, thread: str, ns: str, checkpoint: str | None) -> Iterator[None]:
        """For one run or edit, which starts from the checkpoint or else from where the thread stands."""
        self._log.sync_clock(thread)
        jump = self._log.jump(thread, ns, checkpoint) if checkpoint else None
        self.shelf = LoggedShelf(self._log, thread)
        try:
            yield
        finally:
            if jump:
                self._log.drop_if_unused(thread, jump)

    def for_trial(self, thread: str) -> None:
        """From now on, the store is read as the thread has it, and what is written is not kept."""
        self.shelf = UnloggedShelf(self._log, thread)

    def describe(self) -> StoreDescribed:
        base_items = tuple(
            (
                item_name(row.namespace, row.key),
                json.dumps(encode(row.value, describes=True)),
                row.updated_at.timestamp(),
            )
            for row in self._base_rows()
        )
        return StoreDescribed(base_items, self._index is not None, (self.ttl_config or {}).get("default_ttl"))

    def rank(self, request: SearchStore) -> StoreRanked:
        """Called beside any run, and so on a shelf of its own."""
        view = copy(self)
        jump = self._log.jump_to(request.thread, request.ns, request.checkpoint) if request.checkpoint else None
        view.shelf = UnloggedShelf(self._log, request.thread, jump)
        ranking = view._ranking(SearchOp(tuple(request.prefix), limit=request.limit, query=request.query))
        return wait_in_background(adrive(ranking)) if getattr(self.embeddings, "is_async", False) else drive(ranking)

    def batch(self, ops: Iterable[Op]) -> list[Any]:
        ops = list(ops)
        return self._apply(ops, drive(self._prepare(ops)))

    async def abatch(self, ops: Iterable[Op]) -> list[Any]:
        if self._project_store is not None and not self.shelf.is_filled:
            # An async store opens its database at its first batch.
            await self._project_store.abatch([])
        ops = list(ops)
        return self._apply(ops, await adrive(self._prepare(ops)))

    def _apply(self, ops: list[Op], embedded: Embedded) -> list[Any]:
        results = super()._apply(ops, embedded)
        report_effect("store", None, ops, results)
        self.on_batch(ops, results)
        return results

    def _prepare(self, ops: list[Op]) -> Procedure[Embedded]:
        # Most graphs never use the store, and so never pay for reading it.
        self.shelf.catch_up(self._base_rows)
        if self._index is None:
            return Embedded({}, {})
        is_semantic_search = any(isinstance(op, SearchOp) and op.query for op in ops)
        if is_semantic_search and (waiting := self.shelf.unembedded()):
            made = yield from self._index.embed([op for _, op in waiting])
            self.shelf.take_vectors([(write, made.items.get(at, Vectors())) for at, (write, _) in enumerate(waiting)])
        return (yield from self._index.embed(ops))

    def _ranking(self, op: SearchOp) -> Procedure[StoreRanked]:
        embedded = yield from self._prepare([op])
        found = nearest(self.shelf, self.shelf.scan(op, ranked=True), embedded.queries[0], op.limit)[: op.limit]
        return StoreRanked(tuple((item_name(row.namespace, row.key), score) for row, score in found))

    def _base_rows(self) -> list[MemoryRow]:
        served = None
        if FORMAT.marker in self._history.tables():
            from ...store.sql_stores import SqlStore

            # A server has used this history. Its threads must find here what they put in its store.
            served = SqlStore(self._history.connection)
        return [*rows_of(self._project_store), *rows_of(served)]


def rows_of(store: BaseStore | None) -> list[MemoryRow]:
    if store is None:
        return []
    if isinstance(store, ShelfStore):
        shelf = store.shelf
        with shelf.lock:
            rows = shelf.scan(_EVERYTHING, ranked=True)
            return [MemoryRow(*shelf.fields_of(row), shelf.vectors_of(row)) for row in rows]
    [items] = store.batch([_EVERYTHING])
    return [
        MemoryRow(each.namespace, each.key, each.value, each.created_at, each.updated_at, Vectors()) for each in items
    ]
