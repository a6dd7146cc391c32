"""History in a SQLite file, for programs that hold an aiosqlite connection."""

from __future__ import annotations

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, closing
from functools import cached_property
from typing import Any

from ...errors import HistoryError
from ..base import BaseCheckpointSaver
from ..history import History, connect


async def file_of(conn: Any) -> str:
    try:
        databases = await conn.execute_fetchall("PRAGMA database_list")
    except ValueError:
        # `aiosqlite.connect(...)` was passed without being awaited.
        async with conn as connection:
            databases = await connection.execute_fetchall("PRAGMA database_list")
    return databases[0][2] or ":memory:"


class AsyncSqliteSaver(BaseCheckpointSaver[str]):
    """Opens the connection's file itself: a commit takes less time than handing it to aiosqlite's thread."""

    def __init__(self, conn: Any, *, serde: Any = None) -> None:
        super().__init__(serde=serde)
        self.conn = conn
        self.offload = self._call_when_ready

    @classmethod
    @asynccontextmanager
    async def from_conn_string(cls, conn_string: str) -> AsyncIterator[AsyncSqliteSaver]:
        with closing(connect(conn_string)) as connection:
            saver = cls(None)
            saver.history = History(connection)
            yield saver

    @cached_property
    def history(self) -> History:
        raise HistoryError("This AsyncSqliteSaver is not set up. Use the async methods, or await its setup() first.")

    async def setup(self) -> None:
        if "history" in vars(self):
            return
        vars(self).setdefault("history", History(connect(await file_of(self.conn))))

    async def _call_when_ready(self, function: Callable[..., Any], *arguments: Any) -> Any:
        await self.setup()
        return function(*arguments)
