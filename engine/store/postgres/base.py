"""The Postgres store, for programs that hold a psycopg connection or pool. It needs no extension on the server."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypedDict

from ...checkpoint.postgres import Conn, refuse_pipeline
from ...database import connect_to_postgres
from ..base import IndexConfig
from ..sql_stores import SqlStore


class PoolConfig(TypedDict, total=False):
    min_size: int
    max_size: int | None
    kwargs: dict[str, Any]


class PostgresIndexConfig(IndexConfig, total=False):
    ann_index_config: dict[str, Any]
    """Has no effect: a search compares every vector, and so is exact."""
    distance_type: str


def check_options(pipe: Any, options: dict[str, Any]) -> None:
    refuse_pipeline(pipe)
    if (distance := (options.get("index") or {}).get("distance_type", "cosine")) != "cosine":
        raise NotImplementedError(f"The distance {distance!r} is not supported: a search ranks by cosine similarity.")


def open_pool(address: str, config: PoolConfig | None) -> Any:
    """Its connections are opened as they are needed, so it has no least size."""
    config = config or {}
    return connect_to_postgres(address, size=config.get("max_size"), options=config.get("kwargs"))


class PostgresStore(SqlStore):
    def __init__(self, conn: Conn, *, pipe: Any = None, **options: Any) -> None:
        check_options(pipe, options)
        super().__init__(conn, **options)

    @classmethod
    @contextmanager
    def from_conn_string(
        cls, conn_string: str, *, pipeline: bool = False, pool_config: PoolConfig | None = None, **options: Any
    ) -> Iterator[PostgresStore]:
        with cls._owning(open_pool(conn_string, pool_config), options) as store:
            yield store
