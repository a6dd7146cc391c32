"""The history database. It deals in rows and trees, so reading it needs none of the user's code."""

from __future__ import annotations

import sqlite3
import zlib
from collections import OrderedDict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from os import PathLike
from threading import RLock
from typing import Any, TypeVar
from weakref import WeakValueDictionary, finalize

from ..errors import HistoryError
from .records import Progress
from .rows import Link, Row, progress_body, read_link, read_progress, read_row
from .tips import Tip

FORMAT_VERSION = 1
_BUSY_SECONDS = 10
_MOST_TIPS = 32

_SCHEMA = (
    "CREATE TABLE IF NOT EXISTS stepgraph_format (version INTEGER NOT NULL)",
    f"INSERT INTO stepgraph_format SELECT {FORMAT_VERSION} WHERE NOT EXISTS (SELECT 1 FROM stepgraph_format)",
    """CREATE TABLE IF NOT EXISTS stepgraph_checkpoints (
        serial INTEGER PRIMARY KEY, thread TEXT NOT NULL, ns TEXT NOT NULL, id TEXT NOT NULL,
        parent TEXT, whole INTEGER NOT NULL, body BLOB NOT NULL, UNIQUE (thread, ns, id))""",
    """CREATE TABLE IF NOT EXISTS stepgraph_progress (
        serial INTEGER PRIMARY KEY, thread TEXT NOT NULL, ns TEXT NOT NULL, checkpoint TEXT NOT NULL,
        run TEXT NOT NULL, task TEXT NOT NULL, body BLOB NOT NULL)""",
    "CREATE INDEX IF NOT EXISTS stepgraph_progress_at ON stepgraph_progress (thread, ns, checkpoint)",
)
_ROWS = "SELECT ns, id, parent, body FROM stepgraph_checkpoints WHERE thread = ? AND ns = ?"
_INSERT = "INSERT INTO stepgraph_checkpoints (thread, ns, id, parent, whole, body) VALUES (?, ?, ?, ?, ?, ?)"
_NOTE = "INSERT INTO stepgraph_progress (thread, ns, checkpoint, run, task, body) VALUES (?, ?, ?, ?, ?, ?)"
_LINEAGE = """
    WITH RECURSIVE line (ns, id, parent, whole, body) AS (
        SELECT ns, id, parent, whole, body FROM stepgraph_checkpoints WHERE thread = ? AND ns = ? AND id = ?
        UNION ALL
        SELECT older.ns, older.id, older.parent, older.whole, older.body
        FROM line JOIN stepgraph_checkpoints older ON older.thread = ? AND older.ns = line.ns AND older.id = line.parent
        WHERE line.whole = 0 AND older.id < line.id
    ) SELECT ns, id, parent, body FROM line"""
_TRANSACTION = ("BEGIN IMMEDIATE", "COMMIT", ["ROLLBACK"])
# Where the connection's owner has a transaction open, a failure of ours must not undo their work.
_SAVEPOINT = ("SAVEPOINT stepgraph", "RELEASE stepgraph", ["ROLLBACK TO stepgraph", "RELEASE stepgraph"])
_WAYS_OUT = {
    "locked": "Another connection is holding it. Close that, or let it finish, and try again.",
    "not a database": "Use another file, or move this one aside to start afresh.",
    "malformed": "The file is damaged. Restore a copy, or move it aside to start afresh.",
    "same thread": "Open the connection with check_same_thread=False.",
}

Statement = tuple[str, Sequence[Any]]
Record = TypeVar("Record")
Halt = dict[str, Progress]
"""Each started task of a step, by id, as it stood when a run ended there."""


def connect(path: str | PathLike[str]) -> sqlite3.Connection:
    try:
        return sqlite3.connect(path, timeout=_BUSY_SECONDS, check_same_thread=False, isolation_level=None)
    except sqlite3.Error as error:
        raise HistoryError(f"The history at {path} cannot be opened: {error}.") from error


_locks: WeakValueDictionary[int, RLock] = WeakValueDictionary()


def lock_of(connection: sqlite3.Connection) -> RLock:
    """A connection has one transaction at a time, so a saver and a store that share it share this too."""
    return _locks.setdefault(id(connection), RLock())


def open_history(path: str | PathLike[str]) -> History:
    """A history with a connection of its own, which is closed once nothing refers to the history."""
    connection = connect(path)
    try:
        history = History(connection)
    except HistoryError:
        connection.close()
        raise
    finalize(history, connection.close)
    return history


class History:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self.connection = connection
        self._lock = lock_of(connection)
        self._tips: OrderedDict[tuple[str, str], Tip] = OrderedDict()
        tables = {name for (name,) in self.query("SELECT name FROM sqlite_master")}
        if "stepgraph_format" in tables:
            self._check_version()
        elif {"checkpoints", "writes"} <= tables and self.query("SELECT 1 FROM checkpoints LIMIT 1"):
            raise HistoryError("This database holds threads in LangGraph's own format. Use another file.")
        self._use_write_ahead_log()
        if "stepgraph_format" not in tables:
            self.write((statement, ()) for statement in _SCHEMA)

    def _check_version(self) -> None:
        version = self.query("SELECT max(version) FROM stepgraph_format")[0][0]
        if type(version) is not int:
            raise HistoryError("History is damaged: it does not say which format it has.")
        if version != FORMAT_VERSION:
            raise HistoryError(
                f"This history has format {version}, and this Stepgraph reads format {FORMAT_VERSION}. "
                "Upgrade Stepgraph to open it."
            )

    def _use_write_ahead_log(self) -> None:
        # SQLite refuses if the file is read-only, or if another process is making the same switch. Neither matters.
        with self._lock, suppress(sqlite3.OperationalError):
            self.connection.commit()
            # With such a log, NORMAL survives any crash of the process, and never corrupts on a power cut.
            self.connection.execute("PRAGMA synchronous = NORMAL")
            self.connection.execute("PRAGMA journal_mode = WAL").fetchall()

    def query(self, statement: str, *parameters: Any) -> list[Any]:
        with self._lock:
            try:
                cursor = self.connection.cursor()
                cursor.row_factory = None
                return cursor.execute(statement, parameters).fetchall()
            except sqlite3.Error as error:
                raise _failure("read", error) from error

    def write(self, statements: Iterable[Statement]) -> None:
        """Carries out all of the statements, or none. What the connection's owner left pending is committed too."""
        with self._lock:
            try:
                self._transact(statements)
            except sqlite3.Error as error:
                raise _failure("saved", error) from error

    def _transact(self, statements: Iterable[Statement]) -> None:
        connection = self.connection
        begin, end, undo = _SAVEPOINT if connection.in_transaction else _TRANSACTION
        try:
            connection.execute(begin)
            for statement, parameters in statements:
                connection.execute(statement, parameters)
            connection.execute(end)
        except BaseException:
            # After some failures, such as a full disk, SQLite has rolled back already.
            with suppress(sqlite3.Error):
                for statement in undo:
                    connection.execute(statement)
            raise
        connection.commit()

    def keep_tip(self, thread: str, ns: str, tip: Tip) -> None:
        """Remembers the state just saved, for the next run. A checkpoint never changes, so it cannot go stale."""
        with self._lock:
            self._tips[thread, ns] = tip
            self._tips.move_to_end((thread, ns))
            if len(self._tips) > _MOST_TIPS:
                self._tips.popitem(last=False)

    def recent_tip(self, thread: str, ns: str, checkpoint: str) -> Tip | None:
        tip = self._tips.get((thread, ns))
        return tip if tip and tip.id == checkpoint else None

    def appending(self, thread: str, ns: str, id: str, parent: str | None, whole: bool, body: bytes) -> Statement:
        return _INSERT, (thread, ns, id, parent, int(whole), body)

    def noting(self, thread: str, ns: str, checkpoint: str, run: str, tasks: Mapping[str, Progress]) -> list[Statement]:
        return [(_NOTE, (thread, ns, checkpoint, run, task, progress_body(each))) for task, each in tasks.items()]

    def forgetting(self, thread: str, ns: str, checkpoint: str, run: str) -> Statement:
        """Drops one run's notes on a step, which its commit makes needless."""
        where = "thread = ? AND ns = ? AND checkpoint = ? AND run = ?"
        return f"DELETE FROM stepgraph_progress WHERE {where}", (thread, ns, checkpoint, run)

    def delete_thread(self, thread: str) -> None:
        tables = ("stepgraph_checkpoints", "stepgraph_progress")
        self.write((f"DELETE FROM {table} WHERE thread = ?", (thread,)) for table in tables)
        with self._lock:
            self._tips.clear()

    def give_space_back(self) -> None:
        """Shrinks a file that was made with incremental vacuuming, and empties its log."""
        with self._lock:
            try:
                # Only a script steps the pragma to its end. Each step frees one page.
                self.connection.executescript("PRAGMA incremental_vacuum; PRAGMA wal_checkpoint(TRUNCATE)")
            except sqlite3.Error as error:
                raise _failure("shrunk", error) from error

    def find(self, thread: str, ns: str, checkpoint: str | None = None) -> Row | None:
        """The named checkpoint, or else the latest."""
        rows = self._rows(f"{_ROWS} AND id = ?", thread, ns, checkpoint) if checkpoint else self.page(thread, ns, 1)
        return rows[0] if rows else None

    def page(self, thread: str, ns: str, size: int, before: str | None = None) -> list[Row]:
        """Checkpoints of all branches, newest first."""
        return self._rows(f"{_ROWS} AND id < ? ORDER BY id DESC LIMIT ?", thread, ns, before or "~", size)

    def lineage(self, thread: str, ns: str, checkpoint: str) -> list[Row]:
        """A checkpoint and its ancestors, newest first, back to the last that holds its values whole."""
        return self._rows(_LINEAGE, thread, ns, checkpoint, thread)

    def links(self, thread: str, ns: str, checkpoint: str) -> list[tuple[str, Link]]:
        """The same line by id, with only the changes parsed, which takes a third of the time."""
        rows = self.query(_LINEAGE, thread, ns, checkpoint, thread)
        return [(name, _read(read_link, parent, body)) for _, name, parent, body in rows]

    def first_child(self, thread: str, ns: str, checkpoint: str, source: str | None = None) -> Row | None:
        after = checkpoint
        while rows := self._rows(
            f"{_ROWS} AND id > ? AND parent = ? ORDER BY id LIMIT 1", thread, ns, after, checkpoint
        ):
            if source in (None, rows[0].checkpoint.source):
                return rows[0]
            after = rows[0].checkpoint.id
        return None

    def rows_since(self, thread: str, serial: int) -> tuple[list[Row], int]:
        """The thread's new rows in every namespace, oldest first, and the serial to ask with next time."""
        # The plus keeps SQLite off the thread's index where only the newest rows are wanted.
        where = f"{'+' if serial else ''}thread = ? AND serial > ?"
        found = self.query(
            f"SELECT serial, ns, id, parent, body FROM stepgraph_checkpoints WHERE {where} ORDER BY serial",
            thread,
            serial,
        )
        return [_read(read_row, *row[1:]) for row in found], found[-1][0] if found else serial

    def scopes(self) -> list[tuple[str, str]]:
        """Each thread with each of its namespaces."""
        return self.query("SELECT DISTINCT thread, ns FROM stepgraph_checkpoints")

    def halts(self, thread: str, ns: str, checkpoint: str) -> list[Halt]:
        """How the step after a checkpoint stood at the end of each run that left it unfinished, oldest first."""
        where = "thread = ? AND ns = ? AND checkpoint = ?"
        halts: list[Halt] = []
        last_run = None
        for run, task, body in self.query(
            f"SELECT run, task, body FROM stepgraph_progress WHERE {where} ORDER BY serial", thread, ns, checkpoint
        ):
            if run != last_run:
                halts.append(dict(halts[-1]) if halts else {})
                last_run = run
            halts[-1][task] = _read(read_progress, body)
        return halts

    def last_halt(self, thread: str, ns: str, checkpoint: str) -> Halt:
        halts = self.halts(thread, ns, checkpoint)
        return halts[-1] if halts else {}

    def _rows(self, statement: str, *parameters: Any) -> list[Row]:
        return [_read(read_row, *row) for row in self.query(statement, *parameters)]


def _failure(done: str, error: sqlite3.Error) -> HistoryError:
    ways_out = (way_out for cause, way_out in _WAYS_OUT.items() if cause in str(error))
    return HistoryError(" ".join([f"History cannot be {done}: {str(error).rstrip('.')}.", *ways_out]))


def _read(reader: Callable[..., Record], *columns: Any) -> Record:
    try:
        return reader(*columns)
    except (AttributeError, LookupError, RecursionError, TypeError, ValueError, zlib.error) as error:
        raise HistoryError(f"History is damaged: a row cannot be read ({error}).") from error
