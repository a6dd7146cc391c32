import asyncio
import sqlite3
from contextlib import ExitStack, closing

import aiosqlite
import psycopg
import pytest

from engine.store.memory import InMemoryStore
from engine.store.postgres import AsyncPostgresStore, PostgresStore
from engine.store.sqlite import AsyncSqliteStore, SqliteStore


class ThroughAsync:
    """Calls a store's async methods by the names of the plain ones, so that one suite tests both."""

    def __init__(self, store, run):
        self.store, self.run = store, run

    def __getattr__(self, name):
        method = getattr(self.store, f"a{name}", None) or getattr(self.store, name)
        return lambda *arguments, **options: self.run(method(*arguments, **options))


@pytest.fixture
def make_store(kind, tmp_path, request):
    url = kind.startswith("postgres") and request.getfixturevalue("postgres_schema_url")
    with ExitStack() as stack:
        run = stack.enter_context(asyncio.Runner()).run

        def make(**options):
            path = tmp_path / "my 记忆.db"
            if kind == "memory":
                return InMemoryStore(**options)
            if kind == "memory, async":
                return ThroughAsync(InMemoryStore(**options), run)
            if kind == "postgres":
                return stack.enter_context(PostgresStore.from_conn_string(url, **options))
            if kind == "postgres, async":
                connection = run(psycopg.AsyncConnection.connect(url))
                stack.callback(lambda: run(connection.close()))
                return ThroughAsync(AsyncPostgresStore(connection, **options), run)
            if kind == "sqlite":
                return SqliteStore(stack.enter_context(closing(sqlite3.connect(path))), **options)
            return ThroughAsync(AsyncSqliteStore(aiosqlite.connect(path), **options), run)

        yield make


@pytest.fixture(params=["memory", "memory, async", "sqlite", "sqlite, async", "postgres", "postgres, async"])
def kind(request):
    return request.param


@pytest.fixture
def store(make_store):
    return make_store()
