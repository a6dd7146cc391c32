"""The SQLite store, for programs that hold an aiosqlite connection."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from typing import Any

from ...checkpoint.sqlite.aio import file_of
from ...database import connect
from ..base import Op, SearchOp
from ..sql import SqlShelf
from ..sql_stores import AsyncSqlStore
from ..vectors import Embedded


class AsyncSqliteStore(AsyncSqlStore):
    """Opens the connection's file itself: a get or a put takes less time than handing it to aiosqlite's thread."""

    @classmethod
    @asynccontextmanager
    async def from_conn_string(cls, conn_string: str, **options: Any) -> AsyncIterator[AsyncSqliteStore]:
        with closing(connect(conn_string)) as connection:
            store = cls(None, **options)
            store.shelf = store._shelf_on(connection)
            async with store:
                yield store

    async def _open_shelf(self) -> SqlShelf:
        return self._shelf_on(connect(await file_of(self.conn)))

    async def _aapply(self, ops: list[Op], embedded: Embedded) -> list[Any]:
        await self.setup()
        # Only these read many rows, and so could hold up the event loop.
        if any(isinstance(op, SearchOp) and (op.query or op.filter) for op in ops):
            return await asyncio.to_thread(self._apply, ops, embedded)
        return self._apply(ops, embedded)
