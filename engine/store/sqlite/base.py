"""The SQLite store, for programs that hold a `sqlite3` connection."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import closing, contextmanager
from functools import cached_property
from typing import Any

from ...database import Database, connect
from ..base import IndexConfig, TTLConfig
from ..shelf import ShelfStore
from ..sql import FORMAT, SqlShelf
from ..sweeper import Sweeper

SqliteIndexConfig = IndexConfig

_SWEEP_MINUTES = 5


class BaseSqliteStore(ShelfStore):
    supports_ttl = True

    def __init__(
        self, conn: Any, *, deserializer: Any = None, index: IndexConfig | None = None, ttl: TTLConfig | None = None
    ) -> None:
        if deserializer is not None:
            raise NotImplementedError("A custom deserializer is not supported: stored values are always tagged JSON.")
        super().__init__(index)
        self.conn, self.ttl_config = conn, ttl
        self._sweeper: Sweeper | None = None

    def _shelf_on(self, connection: sqlite3.Connection) -> SqlShelf:
        omits_expired = bool(self.ttl_config and self.ttl_config.get("omit_expired"))
        return SqlShelf(Database(connection, FORMAT), omits_expired=omits_expired)

    def _start_sweeping(self, shelf: SqlShelf, minutes: float | None) -> Future[None]:
        if self._sweeper is None or self._sweeper.ended.done():
            minutes = minutes or (self.ttl_config or {}).get("sweep_interval_minutes") or _SWEEP_MINUTES
            self._sweeper = Sweeper(shelf.sweep, minutes * 60)
        return self._sweeper.ended

    def _stop_sweeping(self, timeout: float | None = None) -> bool:
        return self._sweeper is None or self._sweeper.stop(timeout)


class SqliteStore(BaseSqliteStore):
    @classmethod
    @contextmanager
    def from_conn_string(cls, conn_string: str, **options: Any) -> Iterator[SqliteStore]:
        with closing(connect(conn_string)) as connection:
            store = cls(connection, **options)
            try:
                yield store
            finally:
                store.stop_ttl_sweeper()

    @cached_property
    def shelf(self) -> SqlShelf:  # type: ignore[override]
        return self._shelf_on(self.conn)

    def setup(self) -> None:
        """Makes the tables now, which otherwise happens on first use."""
        _ = self.shelf

    def sweep_ttl(self) -> int:
        """Deletes the expired items, and counts them."""
        return self.shelf.sweep()

    def start_ttl_sweeper(self, sweep_interval_minutes: float | None = None) -> Future[None]:
        return self._start_sweeping(self.shelf, sweep_interval_minutes)

    def stop_ttl_sweeper(self, timeout: float | None = None) -> bool:
        return self._stop_sweeping(timeout)
