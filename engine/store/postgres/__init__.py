"""Long-term memory in a Postgres database."""

from .aio import AsyncPostgresStore
from .base import PoolConfig, PostgresStore

__all__ = ["AsyncPostgresStore", "PoolConfig", "PostgresStore"]
