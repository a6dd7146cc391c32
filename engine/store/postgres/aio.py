"""The Postgres store, for programs that hold an async psycopg connection or pool."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from typing import Any

from ...checkpoint.postgres import Conn
from ...checkpoint.postgres.aio import twin_of
from ..base import Op
from ..sql import SqlShelf
from ..sql_stores import AsyncSqlStore
from ..vectors import Embedded
from .base import PoolConfig, check_options, open_pool


class AsyncPostgresStore(AsyncSqlStore):
    """Waits for the server on other threads, with connections of its own."""

    def __init__(self, conn: Conn, *, pipe: Any = None, **options: Any) -> None:
        check_options(pipe, options)
        super().__init__(conn, **options)

    @classmethod
    @asynccontextmanager
    async def from_conn_string(
        cls, conn_string: str, *, pipeline: bool = False, pool_config: PoolConfig | None = None, **options: Any
    ) -> AsyncIterator[AsyncPostgresStore]:
        store = cls(None, **options)
        with closing(await asyncio.to_thread(open_pool, conn_string, pool_config)) as pool:
            store.shelf = await asyncio.to_thread(store._shelf_on, pool)
            async with store:
                yield store

    async def _open_shelf(self) -> SqlShelf:
        return await asyncio.to_thread(self._shelf_on, await twin_of(self.conn, self))

    async def _aapply(self, ops: list[Op], embedded: Embedded) -> list[Any]:
        await self.setup()
        return await asyncio.to_thread(self._apply, ops, embedded)
