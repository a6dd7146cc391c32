"""The history database. It deals in rows and trees, so reading it needs none of the user's code."""

from __future__ import annotations

import zlib
from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from os import PathLike
from threading import Lock
from typing import Any, TypeVar
from weakref import WeakValueDictionary, finalize

from ..database import Database, Format, Statement, connect
from ..errors import ClaimLostError, HistoryError, LangGraphFormatError
from .head import Head
from .records import Progress
from .rows import Link, Row, progress_body, read_link, read_progress, read_row

_MOST_CACHED_HEADS = 32

_SCHEMA = (
    """CREATE TABLE IF NOT EXISTS stepgraph_checkpoints (
        serial INTEGER PRIMARY KEY, thread TEXT NOT NULL, ns TEXT NOT NULL, id TEXT NOT NULL,
        parent TEXT, whole INTEGER NOT NULL, body BLOB NOT NULL, UNIQUE (thread, ns, id))""",
    """CREATE TABLE IF NOT EXISTS stepgraph_progress (
        serial INTEGER PRIMARY KEY, thread TEXT NOT NULL, ns TEXT NOT NULL, checkpoint TEXT NOT NULL,
        run TEXT NOT NULL, task TEXT NOT NULL, body BLOB NOT NULL)""",
    "CREATE INDEX IF NOT EXISTS stepgraph_progress_at ON stepgraph_progress (thread, ns, checkpoint)",
)
_FORMAT = Format(
    "history", 1, _SCHEMA, ("checkpoints", "writes", "checkpoint_writes"), HistoryError, LangGraphFormatError
)
_ROWS = "SELECT ns, id, parent, body FROM stepgraph_checkpoints WHERE thread = ? AND ns = ?"
_INSERT = "INSERT INTO stepgraph_checkpoints (thread, ns, id, parent, whole, body) VALUES (?, ?, ?, ?, ?, ?)"
# Fails as the fence does, by a null, and costs no statement of its own.
_INSERT_IF_NEWEST = """
    INSERT INTO stepgraph_checkpoints (thread, ns, id, parent, whole, body) VALUES (?, ?, ?, ?, (SELECT ?
        WHERE NOT EXISTS (SELECT 1 FROM stepgraph_checkpoints WHERE thread = ? AND ns = '' AND id > ?)), ?)"""
_NOTE = "INSERT INTO stepgraph_progress (thread, ns, checkpoint, run, task, body) VALUES (?, ?, ?, ?, ?, ?)"
_LINEAGE = """
    WITH RECURSIVE line (ns, id, parent, whole, body) AS (
        SELECT ns, id, parent, whole, body FROM stepgraph_checkpoints WHERE thread = ? AND ns = ? AND id = ?
        UNION ALL
        SELECT older.ns, older.id, older.parent, older.whole, older.body
        FROM line JOIN stepgraph_checkpoints older ON older.thread = ? AND older.ns = line.ns AND older.id = line.parent
        WHERE line.whole = 0 AND older.id < line.id
    ) SELECT ns, id, parent, body FROM line"""
_CLAIM = "SELECT 1 FROM stepgraph_claims WHERE thread = ? AND token = ?"
# A null breaks a constraint, which is the one way to fail a transaction from inside that both databases have.
_FENCE = f"INSERT INTO stepgraph_claims (thread) SELECT NULL WHERE NOT EXISTS ({_CLAIM})"

Record = TypeVar("Record")
Halt = dict[str, Progress]
"""A step that a run left unfinished, at an interrupt or an error: the progress of each started task, by id."""


class AppendCursor:
    """The newest checkpoint that one `History` has added to a thread, which tells its own runs from other processes."""

    def __init__(self) -> None:
        self.lock, self.id = Lock(), ""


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


class History(Database):
    foreign_saver: Any = None
    """The saver of LangGraph's kind that holds the threads, where this history has no tables. See `foreign`."""
    is_shared = True
    """Whether another process may add checkpoints to these tables."""

    def __init__(self, connection: Any, *, masks_keys: bool = True) -> None:
        super().__init__(connection, _FORMAT)
        self.masks_keys = masks_keys
        """False for a project's own saver, whose database its other programs must be able to read. See `masks`."""
        self._heads: OrderedDict[tuple[str, str], Head] = OrderedDict()
        self._cursors: WeakValueDictionary[str, AppendCursor] = WeakValueDictionary()
        self._cache_lock = Lock()
        """Guards the heads and the cursors. `lock` would not do, since a write may hold it while it waits."""
        self.fences: dict[str, str] = {}
        """The token of the claim under which each thread is written. See `claims`."""

    @contextmanager
    def fenced(self, thread: str, token: str | None) -> Iterator[None]:
        if token:
            self.fences[thread] = token
        try:
            yield
        finally:
            if token and self.fences.get(thread) == token:
                del self.fences[thread]

    def write_guards(self, thread: str) -> list[Statement]:
        """Writes to one thread take turns, so that its serials are committed in order and a claim cannot slip away."""
        token = self.fences.get(thread)
        return [*self.dialect.turn(thread), *([(_FENCE, (thread, token))] if token else [])]

    def write_to(self, thread: str, statements: Iterable[Statement]) -> int:
        try:
            return self.write([*self.write_guards(thread), *statements])
        except HistoryError as error:
            if "stepgraph_claims" in str(error):
                raise ClaimLostError(
                    f"Another process took over the thread {thread!r} while this one was not responding. "
                    "This run has ended, and its last step is not saved."
                ) from None
            raise

    def cursor_of(self, thread: str) -> AppendCursor:
        with self._cache_lock:
            return self._cursors.get(thread) or self._cursors.setdefault(thread, AppendCursor())

    def append_if_newest(self, cursor: AppendCursor, seen: str, insert: Statement, *more: Statement) -> None:
        """Appends to a top graph, unless another process has done so since the checkpoint `seen`.

        Otherwise both would go on, each on a branch of its own, and the next run would know of only one.
        """
        thread, *row, body = insert[1]
        with cursor.lock:
            try:
                self.write_to(thread, [(_INSERT_IF_NEWEST, (thread, *row, thread, max(seen, cursor.id), body)), *more])
            except HistoryError as error:
                if '"whole"' in str(error) or ".whole" in str(error):
                    raise ClaimLostError(
                        f"Another process, or another saver, went on with the thread {thread!r} during this run. "
                        "This run has ended, and its last step is not saved. Read the thread's state, and run again."
                    ) from None
                raise
            cursor.id = max(cursor.id, row[1])

    def cache_head(self, thread: str, ns: str, head: Head) -> None:
        """Remembers the state just saved, for the next run. A checkpoint never changes, so it cannot go stale."""
        with self._cache_lock:
            self._heads[thread, ns] = head
            self._heads.move_to_end((thread, ns))
            if len(self._heads) > _MOST_CACHED_HEADS:
                self._heads.popitem(last=False)

    def cached_head(self, thread: str, ns: str, checkpoint: str) -> Head | None:
        head = self._heads.get((thread, ns))
        return head if head and head.id == checkpoint else None

    def checkpoint_insert(
        self, thread: str, ns: str, id: str, parent: str | None, whole: bool, body: bytes
    ) -> Statement:
        return _INSERT, (thread, ns, id, parent, int(whole), body)

    def progress_inserts(
        self, thread: str, ns: str, checkpoint: str, run: str, tasks: Mapping[str, Progress]
    ) -> list[Statement]:
        bodies = {task: progress_body(each, masks_keys=self.masks_keys) for task, each in tasks.items()}
        return [(_NOTE, (thread, ns, checkpoint, run, task, body)) for task, body in bodies.items()]

    def progress_delete(self, thread: str, ns: str, checkpoint: str, run: str) -> Statement:
        """Drops one run's notes on a step, which its commit makes needless."""
        where = "thread = ? AND ns = ? AND checkpoint = ? AND run = ?"
        return f"DELETE FROM stepgraph_progress WHERE {where}", (thread, ns, checkpoint, run)

    def delete_thread(self, thread: str) -> None:
        tables = ("stepgraph_checkpoints", "stepgraph_progress")
        self.write_to(thread, [(f"DELETE FROM {table} WHERE thread = ?", (thread,)) for table in tables])
        with self._cache_lock:
            self._heads.clear()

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
        rows, serial = self.each_row_since(thread, serial)
        return list(rows), serial

    def each_row_since(self, thread: str, serial: int) -> tuple[Iterator[Row], int]:
        """The same, but a row is parsed only when it is reached."""
        # The plus keeps SQLite off the thread's index where only the newest rows are wanted.
        where = f"{'+' if serial else ''}thread = ? AND serial > ?"
        found = self.query(
            f"SELECT serial, ns, id, parent, body FROM stepgraph_checkpoints WHERE {where}", thread, serial
        )
        # SQLite would copy every body to sort them.
        found.sort()
        return (_read(read_row, *row[1:]) for row in found), found[-1][0] if found else serial

    def scopes(self) -> list[tuple[str, str]]:
        """Each thread with each of its namespaces."""
        return self.query("SELECT DISTINCT thread, ns FROM stepgraph_checkpoints")

    def halts(self, thread: str, ns: str, checkpoint: str) -> list[Halt]:
        """How the step after a checkpoint stood at the end of each run that left it unfinished, oldest first."""
        where = "thread = ? AND ns = ? AND checkpoint = ?"
        statement = f"SELECT run, task, body FROM stepgraph_progress WHERE {where} ORDER BY serial"
        return halts_in(self.query(statement, thread, ns, checkpoint))

    def last_halt(self, thread: str, ns: str, checkpoint: str) -> Halt:
        halts = self.halts(thread, ns, checkpoint)
        return halts[-1] if halts else {}

    def _rows(self, statement: str, *parameters: Any) -> list[Row]:
        return [_read(read_row, *row) for row in self.query(statement, *parameters)]


def halts_in(notes: Iterable[tuple[str, str, bytes]]) -> list[Halt]:
    """`notes` are the run, task and body of each that was made after one checkpoint, oldest first."""
    halts: list[Halt] = []
    last_run = None
    for run, task, body in notes:
        if run != last_run:
            halts.append(dict(halts[-1]) if halts else {})
            last_run = run
        halts[-1][task] = _read(read_progress, body)
    return halts


def _read(reader: Callable[..., Record], *columns: Any) -> Record:
    try:
        return reader(*columns)
    except (AttributeError, LookupError, RecursionError, TypeError, ValueError, zlib.error) as error:
        raise HistoryError(f"History is damaged: a row cannot be read ({error}).") from error
