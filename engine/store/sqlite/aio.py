"""The SQLite store, for programs that hold an aiosqlite connection."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from functools import cached_property
from typing import Any

from ...checkpoint.sqlite.aio import file_of
from ...database import connect
from ...errors import StoreError
from ..base import Op, SearchOp
from ..sql import SqlShelf
from ..vectors import Embedded
from .base import BaseSqliteStore


class AsyncSqliteStore(BaseSqliteStore):
    """Opens the connection's file itself: a get or a put takes less time than handing it to aiosqlite's thread."""

    @classmethod
    @asynccontextmanager
    async def from_conn_string(cls, conn_string: str, **options: Any) -> AsyncIterator[AsyncSqliteStore]:
        with closing(connect(conn_string)) as connection:
            store = cls(None, **options)
            store.shelf = store._shelf_on(connection)
            async with store:
                yield store

    @cached_property
    def shelf(self) -> SqlShelf:  # type: ignore[override]
        raise StoreError("This AsyncSqliteStore is not set up. Use the async methods, or await its setup() first.")

    async def setup(self) -> None:
        if "shelf" not in vars(self):
            file = await file_of(self.conn)
            # Another task may have set it up meanwhile.
            if "shelf" not in vars(self):
                self.shelf = self._shelf_on(connect(file))

    async def sweep_ttl(self) -> int:
        await self.setup()
        return await asyncio.to_thread(self.shelf.sweep)

    async def start_ttl_sweeper(self, sweep_interval_minutes: float | None = None) -> asyncio.Future[None]:
        await self.setup()
        return asyncio.wrap_future(self._start_sweeping(self.shelf, sweep_interval_minutes))

    async def stop_ttl_sweeper(self, timeout: float | None = None) -> bool:
        return await asyncio.to_thread(self._stop_sweeping, timeout)

    async def __aenter__(self) -> AsyncSqliteStore:
        await self.setup()
        return self

    async def __aexit__(self, *raised: object) -> None:
        await self.stop_ttl_sweeper()

    async def _aapply(self, ops: list[Op], embedded: Embedded) -> list[Any]:
        await self.setup()
        # Only these read many rows, and so could hold up the event loop.
        if any(isinstance(op, SearchOp) and (op.query or op.filter) for op in ops):
            return await asyncio.to_thread(self._apply, ops, embedded)
        return self._apply(ops, embedded)
