"""A versioned set of SQLite tables. History, the store and the cache may share a file and a connection."""

from __future__ import annotations

import sqlite3
from collections.abc import Generator, Iterable, Sequence
from contextlib import closing, suppress
from os import PathLike
from threading import RLock
from typing import Any, NamedTuple, TypeAlias
from weakref import WeakValueDictionary

from .errors import HistoryError

Statement: TypeAlias = tuple[str, Sequence[Any]]

_BUSY_SECONDS = 10
_TRANSACTION = ("BEGIN IMMEDIATE", "COMMIT", ["ROLLBACK"])
# Where the connection's owner has a transaction open, a failure of ours must not undo their work.
_SAVEPOINT = ("SAVEPOINT stepgraph", "RELEASE stepgraph", ["ROLLBACK TO stepgraph", "RELEASE stepgraph"])
_WAYS_OUT = {
    "locked": "Another connection is holding it. Close that, or let it finish, and try again.",
    "not a database": "Use another file, or move this one aside to start afresh.",
    "malformed": "The file is damaged. Restore a copy, or move it aside to start afresh.",
    "same thread": "Open the connection with check_same_thread=False.",
}

# A connection has one transaction at a time, so all who share it share its lock.
_locks: WeakValueDictionary[int, RLock] = WeakValueDictionary()


class Format(NamedTuple):
    name: str
    version: int
    schema: Sequence[str]
    langgraph_tables: Sequence[str]
    """The tables that LangGraph makes for the same job. The first holds the data."""
    error: type[Exception]

    @property
    def marker(self) -> str:
        """The table that holds the version."""
        return f"stepgraph_{self.name}_format"


def connect(path: str | PathLike[str]) -> sqlite3.Connection:
    try:
        return sqlite3.connect(path, timeout=_BUSY_SECONDS, check_same_thread=False, isolation_level=None)
    except sqlite3.Error as error:
        raise HistoryError(f"The database at {path} cannot be opened: {error}.") from error


class Database:
    def __init__(self, connection: sqlite3.Connection, format: Format) -> None:
        self.connection, self._format = connection, format
        self.lock = _locks.setdefault(id(connection), RLock())
        tables, theirs = {name for (name,) in self.query("SELECT name FROM sqlite_master")}, format.langgraph_tables
        if format.marker in tables:
            self._check_version()
        elif theirs and tables.issuperset(theirs) and self.query(f"SELECT 1 FROM {theirs[0]} LIMIT 1"):
            raise format.error(f"This database holds a {format.name} in LangGraph's own format. Use another file.")
        self._use_write_ahead_log()
        if format.marker not in tables:
            marking = (
                f"CREATE TABLE IF NOT EXISTS {format.marker} (version INTEGER NOT NULL)",
                f"INSERT INTO {format.marker} SELECT {format.version} WHERE NOT EXISTS (SELECT 1 FROM {format.marker})",
            )
            self.write((statement, ()) for statement in (*marking, *format.schema))

    def query(self, statement: str, *parameters: Any) -> list[Any]:
        with self.lock:
            try:
                return self._cursor().execute(statement, parameters).fetchall()
            except sqlite3.Error as error:
                raise self._failure("read", error) from error

    def stream(self, statement: str, parameters: Sequence[Any]) -> Generator[Any, None, None]:
        """Reads rows only as they are asked for. Close it when done: until then it holds the connection."""
        with self.lock:
            try:
                with closing(self._cursor().execute(statement, parameters)) as cursor:
                    yield from cursor
            except sqlite3.Error as error:
                raise self._failure("read", error) from error

    def write(self, statements: Iterable[Statement]) -> int:
        """Carries out all of the statements, or none, and counts the rows that they changed.

        What the connection's owner left pending is committed too.
        """
        with self.lock:
            try:
                return self._transact(statements)
            except sqlite3.Error as error:
                raise self._failure("saved", error) from error

    def _transact(self, statements: Iterable[Statement]) -> int:
        connection, changed = self.connection, 0
        begin, end, undo = _SAVEPOINT if connection.in_transaction else _TRANSACTION
        try:
            connection.execute(begin)
            for statement, parameters in statements:
                changed += connection.execute(statement, parameters).rowcount
            connection.execute(end)
        except BaseException:
            # After some failures, such as a full disk, SQLite has rolled back already.
            with suppress(sqlite3.Error):
                for statement in undo:
                    connection.execute(statement)
            raise
        connection.commit()
        return changed

    def _cursor(self) -> sqlite3.Cursor:
        cursor = self.connection.cursor()
        # The connection's owner may have asked for rows of their own kind.
        cursor.row_factory = None
        return cursor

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

    def _use_write_ahead_log(self) -> None:
        # SQLite refuses if the file is read-only, or if another process is making the same switch. Neither matters.
        with self.lock, suppress(sqlite3.OperationalError):
            self.connection.commit()
            # With such a log, NORMAL survives any crash of the process, and never corrupts on a power cut.
            self.connection.execute("PRAGMA synchronous = NORMAL")
            self.connection.execute("PRAGMA journal_mode = WAL").fetchall()

    def _failure(self, done: str, error: sqlite3.Error) -> Exception:
        ways_out = (way_out for cause, way_out in _WAYS_OUT.items() if cause in str(error))
        what = f"The {self._format.name} cannot be {done}: {str(error).rstrip('.')}."
        return self._format.error(" ".join([what, *ways_out]))
