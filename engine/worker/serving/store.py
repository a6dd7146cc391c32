"""The server's long-term store. It lives in the history's database, so every thread and every server shares it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ...store.base import GetOp, PutOp
from ...store.memory import InMemoryStore
from ...store.sql_stores import SqlStore
from ..branch_store import rows_of


def is_replaced(own_store: Any) -> bool:
    """A graph keeps a store of its own only if that outlasts the process."""
    return own_store is None or isinstance(own_store, InMemoryStore)


def served_store(connection: Any, options: dict[str, Any], own_stores: Sequence[Any]) -> SqlStore:
    """The graphs' in-memory stores lend their index, and the items that they were filled with on import."""
    lenders = list(dict.fromkeys(each for each in own_stores if isinstance(each, InMemoryStore)))
    index = next(filter(None, (each.index_config for each in lenders)), options.get("index"))
    store = SqlStore(connection, index=index, ttl=options.get("ttl"))
    for row in (row for lender in lenders for row in rows_of(lender)):
        if store.batch([GetOp(row.namespace, row.key, refresh_ttl=False)]) == [None]:
            store.shelf.write([(PutOp(row.namespace, row.key, row.value), row.vectors)])
    store.start_ttl_sweeper()
    return store
