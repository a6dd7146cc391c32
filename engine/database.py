"""A versioned set of tables, in SQLite or Postgres. History, the store and the cache may share a connection."""

from __future__ import annotations

import re
import sqlite3
from collections.abc import Generator, Iterable, Sequence
from os import PathLike
from threading import RLock
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

from .dialects import WAIT_SECONDS as WAIT_SECONDS
from .dialects import Dialect
from .dialects import Statement as Statement
from .dialects.address import is_postgres as is_postgres
from .dialects.address import shown as shown
from .dialects.sqlite import Sqlite, open_file

_TABLE_MADE = re.compile(r"CREATE TABLE IF NOT EXISTS (\w+)")

# A connection has one transaction at a time, so all who share it share its lock.
_locks: WeakValueDictionary[int, RLock] = WeakValueDictionary()


class Format(NamedTuple):
    name: str
    version: int
    schema: Sequence[str]
    langgraph_tables: Sequence[str]
    """Recognises LangGraph's own database: the first table has rows, and at least one of the others exists."""
    error: type[Exception]
    langgraph_error: type[Exception] | None = None
    """Raised in place of `error` where the database is LangGraph's."""

    @property
    def marker(self) -> str:
        """The table that holds the version."""
        return f"stepgraph_{self.name}_format"


def connect(
    address: str | PathLike[str], *, shrinks: bool = False, patience: float = WAIT_SECONDS, outage: float = 0
) -> Any:
    """What a `Database` takes, for a Postgres URL or a SQLite file. Close it when done.

    With `shrinks`, a new file is made such that `give_space_back` works on it. A locked file is given
    `patience` seconds, and a server that goes away is given `outage` seconds to come back.
    """
    if is_postgres(address):
        return connect_to_postgres(str(address), outage=outage)
    return open_file(address, shrinks=shrinks, patience=patience)


def connect_to_postgres(address: str, **settings: Any) -> Any:
    from .dialects.pool import Pool

    return Pool(address, **settings)


class Database:
    def __init__(self, connection: Any, format: Format) -> None:
        """`connection` is one of `sqlite3` or psycopg, or a pool of psycopg's."""
        self.connection = connection
        self._format = format
        self.lock = _locks.setdefault(id(connection), RLock())
        self.dialect = _dialect_of(connection, self.lock)
        self._reader: Database | None = None
        self.writes = 0
        """Grows with each write made through this object."""
        self._errors = (self.dialect.error, UnicodeEncodeError)
        tables = self.tables()
        if format.marker in tables:
            self._check_version()
        elif self._holds_langgraphs_data(tables):
            raise (format.langgraph_error or format.error)(
                f"This database holds a {format.name} in LangGraph's own format. Use another file, database or schema."
            )
        self.dialect.tune()
        if format.marker not in tables:
            self.create(
                [
                    f"CREATE TABLE IF NOT EXISTS {format.marker} (version INTEGER NOT NULL)",
                    f"INSERT INTO {format.marker} SELECT {format.version} "
                    f"WHERE NOT EXISTS (SELECT 1 FROM {format.marker})",
                    *format.schema,
                ]
            )

    def tables(self) -> set[str]:
        return {name for (name,) in self.query(self.dialect.tables)}

    def columns(self, table: str) -> list[str]:
        return [name for (name,) in self.query(self.dialect.columns, table)]

    def create(self, schema: Sequence[str]) -> None:
        """Executes the statements if a table that they make is missing. Other processes may be doing the same."""
        if not self.tables().issuperset(_TABLE_MADE.findall(" ".join(schema))):
            self.write([*self.dialect.turn("stepgraph's tables"), *((statement, ()) for statement in schema)])

    def read_through(self, other: Database) -> None:
        """From now on a query goes by the other's connection, and so does not queue behind a write that is waiting."""
        self._reader = other

    def query(self, statement: str, *parameters: Any) -> list[Any]:
        try:
            return (self._reader or self).dialect.query(statement, parameters)
        except self._errors as error:
            raise self._failure("read", error) from error

    def stream(self, statement: str, parameters: Sequence[Any]) -> Generator[Any, None, None]:
        """SQLite reads rows only as they are asked for. Close it when done: until then it holds the connection."""
        try:
            yield from self.dialect.stream(statement, parameters)
        except self._errors as error:
            raise self._failure("read", error) from error

    def write(self, statements: Iterable[Statement]) -> int:
        """Executes the statements in one transaction, and counts the rows that they changed."""
        try:
            return self.dialect.write(statements)
        except self._errors as error:
            raise self._failure("saved", error) from error
        finally:
            self.writes += 1

    def give_space_back(self) -> None:
        try:
            self.dialect.give_space_back()
        except self._errors as error:
            raise self._failure("shrunk", error) from error

    def _holds_langgraphs_data(self, tables: set[str]) -> bool:
        theirs = self._format.langgraph_tables
        has_tables = not tables.isdisjoint(theirs[1:]) and theirs[0] in tables
        return has_tables and bool(self.query(f"SELECT 1 FROM {theirs[0]} LIMIT 1"))

    def _check_version(self) -> None:
        format = self._format
        version = self.query(f"SELECT max(version) FROM {format.marker}")[0][0]
        if type(version) is not int:
            raise format.error(f"The {format.name} is damaged: it does not say which format it has.")
        if version != format.version:
            raise format.error(
                f"This {format.name} has format {version}, and this Stepgraph reads format {format.version}. "
                "Upgrade Stepgraph to open it."
            )

    def _failure(self, done: str, error: Exception) -> Exception:
        if isinstance(error, UnicodeEncodeError):
            cause = f"a name or key holds {error.object[error.start]!a}, which the database cannot. Leave it out."
        else:
            cause = self.dialect.explain(error)
        return self._format.error(f"The {self._format.name} cannot be {done}: {cause}")


def tables_in(connection: Any) -> set[str]:
    dialect = _dialect_of(connection, _locks.setdefault(id(connection), RLock()))
    return {name for (name,) in dialect.query(dialect.tables, ())}


def _dialect_of(connection: Any, lock: RLock) -> Dialect:
    if isinstance(connection, sqlite3.Connection):
        return Sqlite(connection, lock)
    from .dialects.postgres import Postgres

    return Postgres(connection, lock)
