"""A SQLite database for the store or the cache, whose tables may share a file and a connection with history's."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Generator, Sequence
from contextlib import closing
from typing import Any, NamedTuple, TypeAlias

from ..checkpoint.decoder import decode
from ..checkpoint.encoder import encode
from ..checkpoint.history import lock_of
from ..errors import StoreError, UnstorableValueError

Statement: TypeAlias = tuple[str, Sequence[Any]]

# ASCII, because a database takes no lone surrogate, and Postgres no NUL.
_to_json = json.JSONEncoder(check_circular=False, separators=(",", ":")).encode
_read_json = json.JSONDecoder().raw_decode


class Format(NamedTuple):
    name: str
    version: int
    schema: Sequence[str]
    langgraph_tables: Sequence[str]
    """The tables that LangGraph makes for the same job. The first holds the data."""


class Database:
    def __init__(self, connection: sqlite3.Connection, format: Format) -> None:
        self.connection, self._name = connection, format.name
        self.lock = lock_of(connection)
        marker = f"stepgraph_{format.name}_format"
        tables = {name for (name,) in self.query("SELECT name FROM sqlite_master")}
        theirs = format.langgraph_tables
        if theirs and tables.issuperset(theirs) and self.query(f"SELECT 1 FROM {theirs[0]} LIMIT 1"):
            raise StoreError(f"This database holds a {format.name} in LangGraph's own format. Use another file.")
        if marker in tables and (found := self.query(f"SELECT max(version) FROM {marker}")[0][0]) != format.version:
            raise StoreError(
                f"This {format.name} has format {found}, and this Stepgraph reads format {format.version}. "
                "Upgrade Stepgraph to open it."
            )
        self.query("PRAGMA journal_mode = WAL")
        self.query("PRAGMA synchronous = NORMAL")
        if marker not in tables:
            marking = (
                f"CREATE TABLE IF NOT EXISTS {marker} (version INTEGER NOT NULL)",
                f"INSERT INTO {marker} SELECT {format.version} WHERE NOT EXISTS (SELECT 1 FROM {marker})",
            )
            self.write([(statement, ()) for statement in (*marking, *format.schema)])

    def query(self, statement: str, parameters: Sequence[Any] = ()) -> list[Any]:
        with self.lock:
            try:
                return self.connection.execute(statement, parameters).fetchall()
            except sqlite3.Error as error:
                raise StoreError(f"The {self._name} cannot be read: {error}.") from error

    def stream(self, statement: str, parameters: Sequence[Any]) -> Generator[Any, None, None]:
        """Reads rows only as they are asked for. Close it when done: until then it holds the connection."""
        with self.lock:
            try:
                with closing(self.connection.execute(statement, parameters)) as cursor:
                    yield from cursor
            except sqlite3.Error as error:
                raise StoreError(f"The {self._name} cannot be read: {error}.") from error

    def write(self, statements: Sequence[Statement]) -> int:
        """Carries out all of the statements, or none, and counts the rows that they changed."""
        with self.lock:
            try:
                with self.connection as connection:
                    if len(statements) > 1 and not connection.in_transaction:
                        connection.execute("BEGIN IMMEDIATE")
                    return sum(connection.execute(*statement).rowcount for statement in statements)
            except sqlite3.Error as error:
                raise StoreError(f"The {self._name} cannot be saved: {error}.") from error


def to_text(value: Any, namespace: Sequence[str], key: str) -> str:
    try:
        return _to_json(encode(value))
    except UnstorableValueError as error:
        raise UnstorableValueError(
            f"The value for {key!r} in {tuple(namespace)!r} holds {error}, which cannot be stored. "
            "Keep only data in it."
        ) from None


def from_text(text: str) -> Any:
    try:
        tree = _read_json(text)[0]
    except (TypeError, ValueError) as error:
        raise StoreError(f"The database is damaged: a value cannot be read ({error}).") from error
    return decode(tree) if '"$"' in text else tree
