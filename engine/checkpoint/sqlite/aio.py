"""History in a SQLite file, for programs that hold an aiosqlite connection."""

from __future__ import annotations

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing, suppress
from typing import Any
from weakref import finalize

from ...database import connect
from ..async_saver import AsyncSaver
from ..history import History


async def file_of(conn: Any) -> str:
    try:
        cursor = await conn.execute("PRAGMA database_list")
    except ValueError:
        # `aiosqlite.connect(...)` was passed without being awaited.
        async with conn as connection:
            return await file_of(connection)
    async with cursor:
        cursor.row_factory = None
        return (await cursor.fetchone())[2] or ":memory:"


class AsyncSqliteSaver(AsyncSaver):
    """Opens the connection's file itself: a commit takes less time than handing it to aiosqlite's thread."""

    def __init__(self, conn: Any, *, serde: Any = None) -> None:
        super().__init__(serde=serde)
        self.conn = conn

    @classmethod
    @asynccontextmanager
    async def from_conn_string(cls, conn_string: str) -> AsyncIterator[AsyncSqliteSaver]:
        with closing(connect(conn_string)) as connection:
            saver = cls(None)
            saver.history = saver._history_in(connection)
            yield saver

    async def setup(self) -> None:
        # Our connection would wait for the user's transaction, and that for the event loop that we are holding.
        with suppress(ValueError):
            if self.conn is not None and self.conn.in_transaction:
                await self.conn.commit()
        await super().setup()

    async def _open_history(self) -> History:
        connection = connect(await file_of(self.conn))
        finalize(self, connection.close)
        return self._history_in(connection)
