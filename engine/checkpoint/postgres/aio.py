"""History in a Postgres database, for programs that hold an async psycopg connection or pool."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, closing
from typing import Any
from weakref import finalize

from ...database import connect_to_postgres
from ..async_saver import AsyncSaver
from ..history import History
from . import BasePostgresSaver
from . import Conn as Conn


async def twin_of(conn: Conn, owner: object) -> Any:
    """Blocking connections to the same database and schema, which are closed once nothing refers to `owner`."""
    from psycopg import AsyncConnection, AsyncCursor
    from psycopg.conninfo import make_conninfo
    from psycopg.rows import scalar_row

    if not isinstance(conn, AsyncConnection):
        async with conn.connection() as borrowed:
            return await twin_of(borrowed, owner)
    async with conn.transaction(), AsyncCursor(conn, row_factory=scalar_row) as cursor:
        search_path = await (await cursor.execute("SHOW search_path")).fetchone()
    address = make_conninfo(conn.info.dsn, password=conn.info.password or None)
    pool = await asyncio.to_thread(connect_to_postgres, address, search_path=search_path)
    finalize(owner, pool.close)
    return pool


class AsyncPostgresSaver(BasePostgresSaver, AsyncSaver):
    """Waits for the server on other threads, with connections of its own, so that history's logic is written once."""

    @classmethod
    @asynccontextmanager
    async def from_conn_string(
        cls, conn_string: str, *, pipeline: bool = False, serde: Any = None
    ) -> AsyncIterator[AsyncPostgresSaver]:
        with closing(await asyncio.to_thread(connect_to_postgres, conn_string)) as pool:
            saver = cls(None, serde=serde)
            saver.history = await asyncio.to_thread(saver._history_in, pool)
            yield saver

    async def _open_history(self) -> History:
        return await asyncio.to_thread(self._history_in, await twin_of(self.conn, self))

    async def _call_when_ready(self, function: Callable[..., Any], *arguments: Any) -> Any:
        await self.setup()
        return await asyncio.to_thread(function, *arguments)
