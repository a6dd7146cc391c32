"""Long-term memory in a SQLite file."""

from .aio import AsyncSqliteStore
from .base import SqliteStore

__all__ = ["AsyncSqliteStore", "SqliteStore"]
