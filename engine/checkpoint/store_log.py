"""What runs have put in the long-term store, kept in history so that each branch has its own view of it.

The log has two kinds of entry, in the order of time, and their ids sort with those of checkpoints. A write says what a
task put. A jump says that a thread went back to an earlier time. To find what a thread sees, read the log backwards,
and at each jump pass over what that thread had done since the time it went back to. So:

- a branch sees its own writes, and none from its thread's other branches;
- it sees every other thread as the branch of it that ran last;
- a fork passes over the other threads' entries too, and so starts from the whole store as it was;
- what was written from outside any thread, by a person, is never passed over;
- what a thread that is kept apart has written, as a batch's rows are, is seen by that thread alone.
"""

from __future__ import annotations

import json
import time
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from operator import attrgetter
from typing import Any, NamedTuple

from ..database import Statement
from .history import History
from .masks import masked, unmasked
from .records import advance_clock_past, new_checkpoint_id
from .rows import Row, read_progress

SCHEMA = (
    """CREATE TABLE IF NOT EXISTS stepgraph_store_writes (
        thread TEXT NOT NULL, id TEXT NOT NULL, origins TEXT NOT NULL, node TEXT NOT NULL, item TEXT NOT NULL,
        value TEXT, dims INTEGER NOT NULL, vectors BLOB NOT NULL, ttl DOUBLE PRECISION, expires DOUBLE PRECISION,
        PRIMARY KEY (thread, id))""",
    "CREATE INDEX IF NOT EXISTS stepgraph_store_writes_by_time ON stepgraph_store_writes (id)",
    """CREATE TABLE IF NOT EXISTS stepgraph_store_jumps (
        thread TEXT NOT NULL, id TEXT NOT NULL, back_to TEXT NOT NULL, is_fork INTEGER NOT NULL,
        PRIMARY KEY (thread, id))""",
    "CREATE TABLE IF NOT EXISTS stepgraph_store_apart (thread TEXT PRIMARY KEY, batch TEXT NOT NULL)",
    "CREATE TABLE IF NOT EXISTS stepgraph_store_revision (log TEXT PRIMARY KEY, revision INTEGER NOT NULL)",
)
_NEXT_REVISION = """
    INSERT INTO stepgraph_store_revision VALUES ('', ?)
    ON CONFLICT (log) DO UPDATE SET revision = stepgraph_store_revision.revision + excluded.revision"""
_IS_SHARED = "NOT EXISTS (SELECT 1 FROM stepgraph_store_apart apart WHERE apart.thread = stepgraph_store_writes.thread)"
_CARRIED = """
    SELECT note.thread, note.checkpoint, fork.parent, note.task, note.body FROM stepgraph_progress note
    JOIN stepgraph_checkpoints fork ON (fork.thread, fork.ns, fork.id) = (note.thread, note.ns, note.checkpoint)
    WHERE note.run = ''"""
_NEWEST_AFTER = f"""
    SELECT max(id) FROM (
        SELECT id FROM stepgraph_store_writes WHERE id > ? AND (thread = ? OR {_IS_SHARED})
        UNION ALL SELECT id FROM stepgraph_checkpoints WHERE id > ? AND thread = ? AND ns = ''
    ) later"""
_END_OF_TIME = "~"

OUTSIDE = ""
"""The thread of a write that no run made."""
UNDONE = "undone"
"""The origins of such a write, once it has been taken back."""
UNEMBEDDED = -1
"""The dims of such a write until a worker embeds it."""


class StoreWrite(NamedTuple):
    thread: str
    id: str
    origins: str
    """The `origin` of the task that wrote, and of each task around it, with spaces between."""
    node: str
    """The path of that task's node, as a JSON list."""
    item: str
    """The namespace's labels and then the key, as a JSON list."""
    value: str | None
    """Tagged JSON, or None where the item was deleted."""
    dims: int
    vectors: bytes
    ttl: float | None = None
    """In minutes."""
    expires: float | None = None

    @classmethod
    def from_row(cls, row: Sequence[Any]) -> StoreWrite:
        return cls._make((*row[:5], row[5] and unmasked(row[5]), *row[6:]))

    def as_row(self) -> StoreWrite:
        return self._replace(value=self.value and masked(self.value))

    def lasting(self, ttl: float | None) -> StoreWrite:
        """With that long to live from now."""
        return self if ttl is None else self._replace(ttl=ttl, expires=time.time() + ttl * 60)

    def is_over(self, now: float) -> bool:
        return self.expires is not None and self.expires <= now


class Jump(NamedTuple):
    thread: str
    id: str
    back_to: str
    is_fork: bool


class _Carried(NamedTuple):
    """A fork kept this finished task. It will not run again, so its writes must come along."""

    thread: str
    id: str
    origin: str


def origin(checkpoint: str, task: str) -> str:
    return f"{checkpoint}/{task}"


def item_name(namespace: Iterable[str], key: str) -> str:
    return json.dumps([*namespace, key])


def item_place(name: str) -> tuple[tuple[str, ...], str]:
    *labels, key = json.loads(name)
    return tuple(labels), key


class StoreLog:
    def __init__(self, history: History) -> None:
        self._history = history

    def sync_clock(self, thread: str) -> None:
        """Makes this process's next ids sort after all that the thread can see, even if a faster clock made those."""
        [(newest,)] = self._history.query(_NEWEST_AFTER, *(new_checkpoint_id(), thread) * 2)
        advance_clock_past(newest)

    def append(self, writes: Iterable[StoreWrite]) -> None:
        insertion = "INSERT INTO stepgraph_store_writes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
        for thread, rows in groupby(writes, attrgetter("thread")):
            insertions: list[Statement] = [(insertion, write.as_row()) for write in rows]
            self._history.write_to(thread, [*insertions, (_NEXT_REVISION, (len(insertions),))])

    def undo(self, writes: Sequence[str]) -> None:
        """Each entry moves to the end of the log, which is where runs that are under way look for news."""
        statement = "UPDATE stepgraph_store_writes SET id = ?, origins = ?, value = NULL WHERE thread = ? AND id = ?"
        newest = self.newest() or None
        moves: list[Statement] = [(statement, (new_checkpoint_id(newest), UNDONE, OUTSIDE, write)) for write in writes]
        self._history.write([*moves, (_NEXT_REVISION, (len(moves),))])

    def prolong(self, writes: Sequence[StoreWrite]) -> None:
        # By id alone, since a duplicated thread has the same writes.
        statement = "UPDATE stepgraph_store_writes SET expires = ? WHERE id = ?"
        self._history.write((statement, (write.expires, write.id)) for write in writes)

    def note_vectors(self, writes: Sequence[StoreWrite]) -> None:
        statement = "UPDATE stepgraph_store_writes SET dims = ?, vectors = ? WHERE id = ?"
        self._history.write((statement, (write.dims, write.vectors, write.id)) for write in writes)

    def revision(self) -> int:
        """Rises by one for each write that is appended or undone, so a run can tell cheaply that all were its own."""
        rows = self._history.query("SELECT revision FROM stepgraph_store_revision")
        return rows[0][0] if rows else 0

    def newest(self) -> str:
        return self._history.query("SELECT max(id) FROM stepgraph_store_writes")[0][0] or ""

    def written_since(self, write: str, other_than: str) -> list[StoreWrite]:
        """By all but one thread, oldest first."""
        statement = f"SELECT * FROM stepgraph_store_writes WHERE id > ? AND thread <> ? AND {_IS_SHARED} ORDER BY id"
        return list(map(StoreWrite.from_row, self._history.query(statement, write, other_than)))

    def jump(self, thread: str, ns: str, checkpoint: str) -> str | None:
        """Notes that the thread goes on from a checkpoint. Returns the jump's id, unless it stood there already."""
        jump = self.jump_to(thread, ns, checkpoint)
        if jump:
            self._history.write_to(thread, [("INSERT INTO stepgraph_store_jumps VALUES (?, ?, ?, ?)", jump)])
        return jump.id if jump else None

    def jump_to(self, thread: str, ns: str, checkpoint: str) -> Jump | None:
        """The jump that going on from a checkpoint would make."""
        row = self._history.find(thread, ns, checkpoint)
        if row is None:
            return None
        is_fork = self._is_past(thread, row)
        back_to = checkpoint if is_fork else self._left_at(thread, row)
        return None if back_to is None else Jump(thread, new_checkpoint_id(back_to), back_to, is_fork)

    def drop_if_unused(self, thread: str, jump: str) -> None:
        """Forgets a jump that led to no checkpoint, as when a fork is refused."""
        is_unused = "NOT EXISTS (SELECT 1 FROM stepgraph_checkpoints WHERE thread = ? AND id > ?)"
        statement = f"DELETE FROM stepgraph_store_jumps WHERE thread = ? AND id = ? AND {is_unused}"
        self._history.write([(statement, (thread, jump) * 2)])

    def seen_by(self, thread: str, jump: Jump | None = None, *, with_vectors: bool = True) -> list[StoreWrite]:
        """The writes that make up the store for the branch on which a thread stands, or would after a jump, oldest
        first.
        """
        entries = sorted(self._entries(thread, with_vectors), key=attrgetter("id"), reverse=True)
        entries[:0] = [jump] if jump else []
        # A duplicated thread has the entries of its original, and must not see them a second time from outside.
        own = {entry.id for entry in entries if entry.thread == thread}
        horizons: dict[str, str] = {}
        shared_horizon, carried, seen = _END_OF_TIME, set(), []
        for entry in (each for each in entries if each.thread == thread or each.id not in own):
            is_in_sight = entry.id < min(shared_horizon, horizons.get(entry.thread, _END_OF_TIME))
            if isinstance(entry, StoreWrite):
                if entry.thread == OUTSIDE:
                    is_in_sight = entry.origins != UNDONE
                if is_in_sight or any((entry.thread, each) in carried for each in entry.origins.split()):
                    seen.append(entry)
            elif is_in_sight and isinstance(entry, _Carried):
                carried.add((entry.thread, entry.origin))
            elif is_in_sight and isinstance(entry, Jump):
                horizons[entry.thread] = entry.back_to
                if entry.is_fork and entry.thread == thread:
                    shared_horizon = entry.back_to
        return seen[::-1]

    def _entries(self, reader: str, with_vectors: bool) -> Iterator[StoreWrite | Jump | _Carried]:
        query = self._history.query
        columns = ", ".join(name if with_vectors or name != "vectors" else "NULL" for name in StoreWrite._fields)
        writes = f"SELECT {columns} FROM stepgraph_store_writes WHERE thread = ? OR {_IS_SHARED}"
        yield from map(StoreWrite.from_row, query(writes, reader))
        yield from map(Jump._make, query("SELECT * FROM stepgraph_store_jumps"))
        for thread, fork, parent, task, body in query(_CARRIED):
            if read_progress(body).writes is not None:
                yield _Carried(thread, fork, origin(parent, task))

    def _is_past(self, thread: str, row: Row) -> bool:
        """Whether the step after a checkpoint has been taken, or the step of a graph around it."""
        places = {**row.checkpoint.parents, row.ns: row.checkpoint.id}
        return any(self._history.first_child(thread, ns, at, source="loop") for ns, at in places.items())

    def _left_at(self, thread: str, row: Row) -> str | None:
        """When the thread moved on from a checkpoint whose step is still to take. None if it has not."""
        at, latest = row.checkpoint.id, self._history.find(thread, "")
        if latest and latest.checkpoint.id == at:
            return None
        [(jump,)] = self._history.query(
            "SELECT min(id) FROM stepgraph_store_jumps WHERE thread = ? AND id > ?", thread, at
        )
        child = self._history.first_child(thread, row.ns, at)
        return min(filter(None, [jump, child.checkpoint.id if child else None]), default=None)
