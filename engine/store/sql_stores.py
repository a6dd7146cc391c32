"""What the SQLite and Postgres stores have in common. A subclass says how to reach its database."""

from __future__ import annotations

import asyncio
from abc import abstractmethod
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import closing, contextmanager
from functools import cached_property
from typing import Any, TypeVar

from ..database import Database
from ..errors import StoreError
from .base import IndexConfig, TTLConfig
from .shelf import ShelfStore
from .sql import FORMAT, SqlShelf
from .sweeper import Sweeper

_SWEEP_MINUTES = 5

Store = TypeVar("Store", bound="SqlStore")
AsyncStore = TypeVar("AsyncStore", bound="AsyncSqlStore")


class _BaseSqlStore(ShelfStore):
    supports_ttl = True

    def __init__(
        self, conn: Any, *, deserializer: Any = None, index: IndexConfig | None = None, ttl: TTLConfig | None = None
    ) -> None:
        if deserializer is not None:
            raise NotImplementedError("A custom deserializer is not supported: stored values are always tagged JSON.")
        super().__init__(index)
        self.conn, self.ttl_config = conn, ttl
        self._sweeper: Sweeper | None = None

    def _shelf_on(self, connection: Any) -> SqlShelf:
        omits_expired = bool(self.ttl_config and self.ttl_config.get("omit_expired"))
        return SqlShelf(self._database_on(connection), omits_expired=omits_expired)

    def _database_on(self, connection: Any) -> Database:
        return Database(connection, FORMAT)

    def _start_sweeping(self, shelf: SqlShelf, minutes: float | None) -> Future[None]:
        if self._sweeper is None or self._sweeper.ended.done():
            minutes = minutes or (self.ttl_config or {}).get("sweep_interval_minutes") or _SWEEP_MINUTES
            self._sweeper = Sweeper(shelf.sweep, minutes * 60)
        return self._sweeper.ended

    def _stop_sweeping(self, timeout: float | None = None) -> bool:
        return self._sweeper is None or self._sweeper.stop(timeout)


class SqlStore(_BaseSqlStore):
    @classmethod
    @contextmanager
    def _owning(cls: type[Store], connection: Any, options: dict[str, Any]) -> Iterator[Store]:
        with closing(connection):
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


class AsyncSqlStore(_BaseSqlStore):
    @cached_property
    def shelf(self) -> SqlShelf:  # type: ignore[override]
        raise StoreError(f"This {type(self).__name__} is not set up. Use the async methods, or await setup() first.")

    async def setup(self) -> None:
        if "shelf" not in vars(self):
            shelf = await self._open_shelf()
            # Another task may have set it up meanwhile.
            if "shelf" not in vars(self):
                self.shelf = shelf

    async def sweep_ttl(self) -> int:
        await self.setup()
        return await asyncio.to_thread(self.shelf.sweep)

    async def start_ttl_sweeper(self, sweep_interval_minutes: float | None = None) -> asyncio.Future[None]:
        await self.setup()
        return asyncio.wrap_future(self._start_sweeping(self.shelf, sweep_interval_minutes))

    async def stop_ttl_sweeper(self, timeout: float | None = None) -> bool:
        return await asyncio.to_thread(self._stop_sweeping, timeout)

    async def __aenter__(self: AsyncStore) -> AsyncStore:
        await self.setup()
        return self

    async def __aexit__(self, *raised: object) -> None:
        await self.stop_ttl_sweeper()

    @abstractmethod
    async def _open_shelf(self) -> SqlShelf:
        """On a connection of the store's own, to the database of `conn`."""
