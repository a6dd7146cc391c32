"""A cache in a SQLite file, which outlasts the process."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from os import PathLike
from time import time
from typing import Any
from weakref import finalize

from ..database import Database, Format, Statement, connect
from ..errors import StoreError
from ..store.texts import from_text, to_text
from .base import BaseCache, FullKey, Namespace, ValueT, expiry_after

_FORMAT = Format(
    name="cache",
    version=1,
    schema=(
        """CREATE TABLE IF NOT EXISTS stepgraph_cache (
            namespace TEXT NOT NULL, key TEXT NOT NULL, expires REAL NOT NULL, value TEXT NOT NULL,
            UNIQUE (namespace, key))""",
        "CREATE INDEX IF NOT EXISTS stepgraph_cache_expiry ON stepgraph_cache (expires)",
    ),
    # LangGraph's own cache file is not refused: its entries are only misses.
    langgraph_tables=(),
    error=StoreError,
)
_GET = "SELECT value FROM stepgraph_cache WHERE namespace = ? AND key = ? AND expires > ?"
_SET = "INSERT OR REPLACE INTO stepgraph_cache VALUES (?, ?, ?, ?)"
_DELETE = "DELETE FROM stepgraph_cache"


class SqliteCache(BaseCache[ValueT]):
    def __init__(self, *, path: str | PathLike[str], serde: Any = None) -> None:
        super().__init__(serde=serde)
        connection = connect(path)
        finalize(self, connection.close)
        self._database = Database(connection, _FORMAT)

    def get(self, keys: Sequence[FullKey]) -> dict[FullKey, ValueT]:
        return {
            (namespace, key): from_text(text)
            for namespace, key in keys
            for (text,) in self._database.query(_GET, json.dumps(namespace), key, time())
        }

    def set(self, pairs: Mapping[FullKey, tuple[ValueT, float | None]]) -> None:
        statements: list[Statement] = [
            (_SET, (json.dumps(namespace), key, expiry_after(ttl), to_text(value, namespace, key)))
            for (namespace, key), (value, ttl) in pairs.items()
        ]
        self._database.write([(f"{_DELETE} WHERE expires <= ?", (time(),)), *statements])

    def clear(self, namespaces: Sequence[Namespace] | None = None) -> None:
        if namespaces is None:
            self._database.write([(_DELETE, ())])
        else:
            self._database.write([(f"{_DELETE} WHERE namespace = ?", (json.dumps(each),)) for each in namespaces])
