"""The server's long-term store. It lives in the history's database, so every thread and every server shares it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextvars import ContextVar
from typing import Any

from ...checkpoint.history import History
from ...database import Database, Statement
from ...store.base import GetOp, Op, PutOp
from ...store.memory import InMemoryStore
from ...store.sql import FORMAT
from ...store.sql_stores import SqlStore
from ...store.vectors import Embedded
from ..store.branch_store import rows_of
from .offloading import off_the_loop

running_thread: ContextVar[str | None] = ContextVar("running_thread", default=None)


class _FencedDatabase(Database):
    """A run whose thread has been taken over cannot write here either, over what its successor has put since."""

    def __init__(self, history: History) -> None:
        self._history = history
        super().__init__(history.connection, FORMAT)

    def write(self, statements: Iterable[Statement]) -> int:
        thread = running_thread.get()
        return super().write([*(self._history.write_guards(thread) if thread else ()), *statements])


class _ServedStore(SqlStore):
    def __init__(self, history: History, **options: Any) -> None:
        super().__init__(history.connection, **options)
        self._history = history

    def _database_on(self, connection: Any) -> Database:
        return _FencedDatabase(self._history)

    async def _aapply(self, ops: list[Op], embedded: Embedded) -> Any:
        return await off_the_loop(self._apply, ops, embedded)


def is_replaced(own_store: Any) -> bool:
    """A graph keeps a store of its own only if that outlasts the process."""
    return own_store is None or isinstance(own_store, InMemoryStore)


def served_store(history: History, options: dict[str, Any], own_stores: Sequence[Any]) -> SqlStore:
    """The graphs' in-memory stores lend their index, and the items that they were filled with on import."""
    lenders = list(dict.fromkeys(each for each in own_stores if isinstance(each, InMemoryStore)))
    index = next(filter(None, (each.index_config for each in lenders)), options.get("index"))
    store = _ServedStore(history, index=index, ttl=options.get("ttl"))
    for row in (row for lender in lenders for row in rows_of(lender)):
        if store.batch([GetOp(row.namespace, row.key, refresh_ttl=False)]) == [None]:
            store.shelf.write([(PutOp(row.namespace, row.key, row.value), row.vectors)])
    store.start_ttl_sweeper()
    return store
