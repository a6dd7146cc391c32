"""Statements on a SQLite connection, which may be the user's own."""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Generator, Iterable, Sequence
from contextlib import closing, suppress
from threading import RLock
from typing import Any

from ..errors import MOVE_ASIDE, HistoryError
from . import Statement

_TRANSACTION = ("BEGIN IMMEDIATE", "COMMIT", ["ROLLBACK"])
# Where the connection's owner has a transaction open, a failure of ours must not undo their work.
_SAVEPOINT = ("SAVEPOINT stepgraph", "RELEASE stepgraph", ["ROLLBACK TO stepgraph", "RELEASE stepgraph"])
_WAYS_OUT = {
    "locked": "Another connection is holding it. Close that, or let it finish, and try again.",
    "not a database": f"Use another file, or {MOVE_ASIDE}",
    "malformed": f"The file is damaged. Restore a copy, or {MOVE_ASIDE}",
    "full": "Make room on the disk, and try again.",
    "I/O error": "Check that the disk has room, and try again.",
    "readonly": "Make the file and its folder writable, or use another file.",
    "unable to open": "Check that its folder is there and can be written to, or use another file.",
    "same thread": "Open the connection with check_same_thread=False.",
}


def open_file(path: str | os.PathLike[str], *, shrinks: bool, patience: float) -> sqlite3.Connection:
    is_new = shrinks and not os.path.exists(path)
    try:
        connection = sqlite3.connect(path, timeout=patience, check_same_thread=False, isolation_level=None)
    except sqlite3.Error as error:
        raise HistoryError(f"The database at {path} cannot be opened: {Sqlite.explain(error)}") from error
    if is_new:
        # It can be chosen only before the first table, which another process may be making.
        with suppress(sqlite3.Error):
            connection.execute("PRAGMA auto_vacuum = INCREMENTAL")
    return connection


class Sqlite:
    error: type[Exception] = sqlite3.Error
    now = "((julianday('now') - 2440587.5) * 86400)"
    tables = "SELECT name FROM sqlite_master"
    columns = "SELECT name FROM pragma_table_info(?)"
    # Text sorts above all numbers, so whatever is not a plain number passes this.
    number_outside = "coalesce(json_extract(value, '$.' || ?) NOT BETWEEN ? AND ?, TRUE)"
    merged_part = "{select}"

    def __init__(self, connection: sqlite3.Connection, lock: RLock) -> None:
        self._connection, self._lock = connection, lock

    def query(self, statement: str, parameters: Sequence[Any]) -> list[Any]:
        with self._lock:
            return self._cursor().execute(statement, parameters).fetchall()

    def stream(self, statement: str, parameters: Sequence[Any]) -> Generator[Any, None, None]:
        with self._lock, closing(self._cursor().execute(statement, parameters)) as cursor:
            yield from cursor

    def write(self, statements: Iterable[Statement]) -> int:
        """What the connection's owner left pending is committed too."""
        connection, changed = self._connection, 0
        with self._lock:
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

    def turn(self, subject: str) -> list[Statement]:
        """None is needed: a file has one writer at a time."""
        return []

    def tune(self) -> None:
        # SQLite refuses if the file is read-only, or if another process is making the same switch. Neither matters.
        with self._lock, suppress(sqlite3.OperationalError):
            self._connection.commit()
            # With such a log, NORMAL survives any crash of the process, and never corrupts on a power cut.
            self._connection.execute("PRAGMA synchronous = NORMAL")
            self._connection.execute("PRAGMA journal_mode = WAL").fetchall()

    def give_space_back(self) -> None:
        with self._lock:
            # Only a script steps the pragma to its end. Each step frees one page.
            self._connection.executescript("PRAGMA incremental_vacuum; PRAGMA wal_checkpoint(TRUNCATE)")

    @staticmethod
    def explain(error: Exception) -> str:
        ways_out = (way_out for cause, way_out in _WAYS_OUT.items() if cause in str(error))
        return " ".join([f"{str(error).rstrip('.')}.", *ways_out])

    def _cursor(self) -> sqlite3.Cursor:
        cursor = self._connection.cursor()
        # The connection's owner may have asked for rows of their own kind.
        cursor.row_factory = None
        return cursor
