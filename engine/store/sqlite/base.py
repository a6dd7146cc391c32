"""The SQLite store, for programs that hold a `sqlite3` connection."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ...database import connect
from ..base import IndexConfig
from ..sql_stores import SqlStore

SqliteIndexConfig = IndexConfig


class SqliteStore(SqlStore):
    @classmethod
    @contextmanager
    def from_conn_string(cls, conn_string: str, **options: Any) -> Iterator[SqliteStore]:
        with cls._owning(connect(conn_string), options) as store:
            yield store
