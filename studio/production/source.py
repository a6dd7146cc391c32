"""The tables of LangGraph's SQLite and Postgres savers."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from threading import Event
from typing import Any

from engine.checkpoint.differences import difference, patched
from engine.checkpoint.records import Tree, created_at
from engine.database import is_postgres, shown
from engine.foreign.layout import Stored
from studio.errors import StepgraphError
from studio.production.access import Query, read_only
from studio.production.unpacking import Unpacker, Unreadable, as_tree

PAGE = 100

_SQLITE_COLUMNS = """
    SELECT tables.name, columns.name FROM sqlite_master tables, pragma_table_info(tables.name) columns
    WHERE tables.type = 'table' AND tables.name IN ('checkpoints', 'writes', 'stepgraph_checkpoints')"""
_POSTGRES_COLUMNS = """
    SELECT relname::text, attname::text FROM pg_class JOIN pg_attribute ON attrelid = pg_class.oid
    WHERE relname IN ('checkpoints', 'checkpoint_writes', 'stepgraph_checkpoints')
    AND pg_table_is_visible(pg_class.oid)"""
_THREADS = """
    SELECT thread_id, max(checkpoint_id) AS latest, count(*) FROM checkpoints
    WHERE checkpoint_ns = '' AND lower(thread_id) LIKE lower(?) ESCAPE '!'
    GROUP BY thread_id ORDER BY latest DESC, thread_id LIMIT ? OFFSET ?"""


@dataclass(frozen=True)
class SourceThread:
    id: str
    checkpoints: int
    updated: float | None


@contextmanager
def open_source(address: str, cancel: Event | None = None) -> Iterator["Source"]:
    with read_only(address, cancel or Event()) as query:
        yield Source(address, query)


class Source:
    def __init__(self, address: str, query: Query) -> None:
        self.name, self._query, self._is_postgres = shown(address), query, is_postgres(address)
        self._writes = "checkpoint_writes" if self._is_postgres else "writes"
        self._columns = {*query(_POSTGRES_COLUMNS if self._is_postgres else _SQLITE_COLUMNS, ())}
        self.unpacker = Unpacker()
        if not self._columns >= {("checkpoints", "checkpoint_ns"), (self._writes, "task_id")}:
            is_ours = ("stepgraph_checkpoints", "id") in self._columns
            way_out = "It is a history of Stepgraph's: open it with --history." if is_ours else "Check the address."
            raise StepgraphError(f"{self.name} has no tables of LangGraph's checkpoints. {way_out}")

    def threads(self, search: str = "", skip: int = 0, limit: int = PAGE) -> list[SourceThread]:
        """Newest first. `search` is any part of a thread's id."""
        pattern = search.replace("!", "!!").replace("%", "!%").replace("_", "!_")
        rows = self._query(_THREADS, (f"%{pattern}%", limit, skip))
        return [SourceThread(str(thread), count, _time_of(latest)) for thread, latest, count in rows]

    def checkpoints(self, thread: str, report: Callable[[int, int], None]) -> dict[tuple[str, str], Stored]:
        """By namespace and id, oldest first. `report` is told how many have been read, and of how many."""
        [(total,)] = self._query("SELECT count(*) FROM checkpoints WHERE thread_id = ?", (thread,))
        if not total:
            raise StepgraphError(f"{self.name} has no thread {thread!r}.")
        found: dict[tuple[str, str], Stored] = {}
        try:
            writes = self._writes_of(thread)
            for ns, name, parent, record, metadata in self._records(thread):
                old = found[ns, parent].channels if (ns, parent) in found else {}
                # Each row holds the whole state. What it repeats is kept in memory only once.
                channels = patched(old, difference(old, record["channel_values"]))
                versions, seen = record["channel_versions"], record["versions_seen"]
                found[ns, name] = Stored(
                    ns, name, parent, record["v"], metadata, channels, versions, seen, writes.get((ns, name), ())
                )
                report(len(found), total)
        except Unreadable as fault:
            raise StepgraphError(
                f"The thread {thread!r} in {self.name} cannot be imported: it is {fault}. Copy it to a database "
                "with LangGraph's default serializer, and import that."
            ) from None
        return dict(sorted(found.items(), key=lambda item: item[0][1]))

    def _records(self, thread: str) -> Iterator[tuple[str, str, Any, Tree, Tree]]:
        blobs = self._blobs_of(thread) if self._is_postgres else {}
        statement = """
            SELECT checkpoint_ns, checkpoint_id, parent_checkpoint_id, type, checkpoint, metadata FROM checkpoints
            WHERE thread_id = ? ORDER BY checkpoint_ns, checkpoint_id"""
        for ns, name, parent, kind, record, metadata in self._query(statement, (thread,)):
            if self._is_postgres:
                record, versions = as_tree(record), record["channel_versions"].items()
                places = ((ns, channel, str(version)) for channel, version in versions)
                record["channel_values"] = {
                    **record.get("channel_values", {}),
                    **{place[1]: blobs[place] for place in places if place in blobs},
                }
            else:
                record, metadata = self.unpacker.whole(kind, record), json.loads(metadata or "{}")
            yield ns, name, parent, record, metadata

    def _blobs_of(self, thread: str) -> dict[tuple[str, str, str], Tree]:
        statement = """
            SELECT checkpoint_ns, channel, version, type, blob FROM checkpoint_blobs
            WHERE thread_id = ? AND type <> 'empty'"""
        rows = self._query(statement, (thread,))
        return {(ns, channel, version): self.unpacker.value(kind, blob) for ns, channel, version, kind, blob in rows}

    def _writes_of(self, thread: str) -> dict[tuple[str, str], list[tuple[str, str, Tree]]]:
        path = "task_path" if (self._writes, "task_path") in self._columns else "''"
        statement = f"""
            SELECT checkpoint_ns, checkpoint_id, {path}, task_id, idx, channel, type,
            {"blob" if self._is_postgres else "value"} FROM {self._writes} WHERE thread_id = ?"""
        rows = [(*row[:-2], self.unpacker.value(*row[-2:])) for row in self._query(statement, (thread,))]
        writes: dict[tuple[str, str], list[tuple[str, str, Tree]]] = {}
        # In the order in which a step applied them, whatever the database's idea of order.
        for ns, checkpoint, _, task, _, channel, tree in sorted(rows, key=lambda row: row[2:5]):
            writes.setdefault((ns, checkpoint), []).append((task, channel, tree))
        return writes


def _time_of(checkpoint: Any) -> float | None:
    with suppress(TypeError, ValueError):
        return created_at(checkpoint) if checkpoint[14:15] == "6" else None
    return None
