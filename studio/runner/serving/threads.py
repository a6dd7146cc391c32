"""A history's threads as a server lists them: those made through the API, and those begun in a window alike."""

import json
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any, Literal

from engine.checkpoint.history import History
from engine.checkpoint.records import due
from engine.database import Statement
from studio.runner.housekeeping import duplicate_thread
from studio.runner.serving.tables import UNFINISHED

ThreadStatus = Literal["idle", "busy", "interrupted", "error"]
Order = Literal["thread_id", "status", "created_at", "updated_at", "state_updated_at"]

_PAGE = 200
_THREADS = f"""
    SELECT * FROM (
        SELECT known.id AS thread_id, known.metadata, known.graph, coalesce(known.created, run.updated) AS created_at,
            CASE WHEN known.updated IS NULL OR run.updated > known.updated THEN run.updated ELSE known.updated END
                AS updated_at,
            coalesce(run.updated, known.created) AS state_updated_at, run.status = 'edited' AS is_edited,
            CASE WHEN EXISTS (SELECT 1 FROM studio_served_runs WHERE thread = known.id AND {UNFINISHED}) THEN 'busy'
                WHEN run.status = 'failed' THEN 'error'
                WHEN run.status IN ('waiting', 'stopped', 'running') THEN 'interrupted'
                ELSE 'idle' END AS status
        FROM (
            SELECT thread AS id, metadata, graph, created, updated
            FROM studio_thread_metadata LEFT JOIN studio_threads ON id = thread
            UNION ALL
            SELECT id, '{{}}', graph, (SELECT min(updated) FROM studio_runs WHERE thread = studio_threads.id), NULL
            FROM studio_threads WHERE NOT EXISTS (SELECT 1 FROM studio_thread_metadata WHERE thread = id)
        ) known
        LEFT JOIN studio_runs run
        ON run.thread = known.id AND run.id = (SELECT max(id) FROM studio_runs WHERE thread = known.id)
    ) threads"""


@dataclass(frozen=True)
class ServedThread:
    id: str
    metadata: dict[str, Any]
    created: float
    updated: float
    state_updated: float
    status: ThreadStatus

    @property
    def graph(self) -> str | None:
        graph = self.metadata.get("graph_id")
        return graph if isinstance(graph, str) else None


class ServedThreads:
    def __init__(self, history: History) -> None:
        self._history, self._now = history, history.dialect.now

    def create(self, id: str, metadata: dict[str, Any]) -> bool:
        """False if there is such a thread already."""
        adding = f"""
            INSERT INTO studio_thread_metadata SELECT ?, ?, {self._now}, {self._now}
            WHERE NOT EXISTS (SELECT 1 FROM studio_threads WHERE id = ?) ON CONFLICT DO NOTHING"""
        return bool(self._history.write([(adding, (id, json.dumps(metadata), id))]))

    def copy(self, id: str, copy: str, title: str) -> None:
        duplicate_thread(self._history, id, copy, title)
        dating = f"UPDATE studio_thread_metadata SET created = {self._now}, updated = {self._now} WHERE thread = ?"
        self._history.write([(dating, (copy,))])

    def get(self, id: str) -> ServedThread | None:
        return next((self._thread(*row) for row in self._history.query(f"{_THREADS} WHERE thread_id = ?", id)), None)

    def add_metadata(self, thread: ServedThread, more: dict[str, Any]) -> None:
        """Tries again if another server changed the metadata meanwhile."""
        adopting: Statement = (
            "INSERT INTO studio_thread_metadata VALUES (?, '{}', ?, ?) ON CONFLICT DO NOTHING",
            (thread.id, thread.created, thread.updated),
        )
        changing = f"""
            UPDATE studio_thread_metadata SET metadata = ?, updated = {self._now} WHERE thread = ? AND metadata = ?"""
        self._history.write([adopting])
        while rows := self._history.query("SELECT metadata FROM studio_thread_metadata WHERE thread = ?", thread.id):
            [(old,)] = rows
            if self._history.write([(changing, (json.dumps(json.loads(old) | more), thread.id, old))]):
                return

    def search(
        self,
        metadata: dict[str, Any],
        ids: Collection[str] = (),
        order: Order = "created_at",
        *,
        is_rising: bool = False,
    ) -> Iterator[ServedThread]:
        # The two databases have no JSON functions in common. So SQL narrows by text, and the exact test comes after.
        texts = [
            json.dumps({key: value})[1:-1]
            for key, value in metadata.items()
            if type(value) is str and key != "graph_id"
        ]
        tests = ["replace(metadata, ?, '') <> metadata"] * len(texts)
        tests += [f"thread_id IN ({', '.join('?' * len(ids))})"] if ids else []
        statement = f"""
            {_THREADS} WHERE {" AND ".join(tests) or "TRUE"}
            ORDER BY {order} {"ASC" if is_rising else "DESC"}, thread_id LIMIT ? OFFSET ?"""
        offset, size = 0, _PAGE
        while True:
            rows = self._history.query(statement, *texts, *ids, size, offset)
            threads = (self._thread(*row) for row in rows)
            yield from (each for each in threads if contains(each.metadata, metadata))
            if len(rows) < size:
                return
            offset, size = offset + size, size * 8

    def _thread(self, *columns: Any) -> ServedThread:
        id, metadata, graph, created, updated, state_updated, is_edited, status = columns
        if is_edited and status == "idle" and (latest := self._history.find(id, "")) and due(latest.checkpoint.routes):
            status = "interrupted"
        named = {"graph_id": graph} if graph else {}
        return ServedThread(id, named | json.loads(metadata), created, updated, state_updated, status)


def contains(whole: Any, part: Any) -> bool:
    """As Postgres's `@>` does."""
    if isinstance(part, dict):
        return isinstance(whole, dict) and all(key in whole and contains(whole[key], part[key]) for key in part)
    if isinstance(part, list):
        return isinstance(whole, list) and all(any(contains(item, each) for item in whole) for each in part)
    return bool(whole == part) and isinstance(whole, bool) == isinstance(part, bool)
