"""A history's threads as a server lists them: those made through the API, and those begun in a window alike."""

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, Literal, NamedTuple

from engine.checkpoint.history import History
from engine.checkpoint.records import due
from engine.database import Statement
from studio.runner.history.housekeeping import duplicate_thread
from studio.runner.serving.tables import UNFINISHED

ThreadStatus = Literal["idle", "busy", "interrupted", "error"]
Order = Literal["thread_id", "status", "created_at", "updated_at", "state_updated_at"]

_SPARE_ROWS, _ALL = 200, 2**62
_LAST_RUN = "FROM studio_runs WHERE thread = known.id ORDER BY id DESC LIMIT 1"
# Each costly column is a subquery of its own, which a statement that does not name the column never runs.
_THREADS = f"""(
    SELECT id AS thread_id, metadata, (SELECT graph FROM studio_threads WHERE id = known.id) AS graph,
        created AS created_at,
        coalesce((SELECT CASE WHEN changed > updated THEN changed ELSE updated END {_LAST_RUN}), changed) AS updated_at,
        coalesce((SELECT updated {_LAST_RUN}), created) AS state_updated_at,
        CASE WHEN id IN (SELECT thread FROM studio_served_runs WHERE {UNFINISHED}) THEN 'busy' ELSE coalesce((
            SELECT CASE status WHEN 'failed' THEN 'error' WHEN 'done' THEN 'idle' WHEN 'edited' THEN 'edited'
                ELSE 'interrupted' END {_LAST_RUN}
        ), 'idle') END AS status
    FROM (
        SELECT thread AS id, metadata, created, updated AS changed FROM studio_thread_metadata
        UNION ALL
        SELECT id, '{{}}', (SELECT min(updated) FROM studio_runs WHERE thread = studio_threads.id), NULL
        FROM studio_threads WHERE NOT EXISTS (SELECT 1 FROM studio_thread_metadata WHERE thread = id)
    ) known
) threads"""
_TOP_GRAPH = "WHERE thread = thread_id AND ns = ''"
_REVISION = f"""
    (SELECT max(id) FROM stepgraph_checkpoints {_TOP_GRAPH}),
    (SELECT count(*) || ' ' || max(serial) FROM stepgraph_progress {_TOP_GRAPH}),
    state_updated_at"""


@dataclass(frozen=True)
class Wanted:
    metadata: dict[str, Any]
    status: ThreadStatus | None = None
    ids: Collection[str] = ()
    order: Order = "created_at"
    is_rising: bool = False


class Revision(NamedTuple):
    """Changes whenever the state or history of a thread's top graph does, whichever process writes."""

    checkpoint: str | None
    """The newest."""
    progress: str | None
    run_updated: float


@dataclass(frozen=True)
class ServedThread:
    id: str
    metadata: dict[str, Any]
    created: float
    updated: float
    state_updated: float
    status: ThreadStatus
    revision: Revision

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
        return next(iter(self.get_all([id])), None)

    def get_all(self, ids: Sequence[str]) -> list[ServedThread]:
        """In the same order, without those that are gone."""
        rows = self._history.query(f"SELECT *, {_REVISION} FROM {_THREADS} WHERE {_among(ids)}", *ids) if ids else []
        found = {
            id: ServedThread(
                id, _metadata(given, graph), created, updated, state_updated, self._status(id, status), Revision(*rest)
            )
            for id, given, graph, created, updated, state_updated, status, *rest in rows
        }
        return [found[id] for id in ids if id in found]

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

    def search(self, wanted: Wanted, offset: int = 0, limit: int | None = None) -> list[str]:
        """Their ids."""
        # The two databases have no JSON functions in common. So SQL narrows by text, and the exact test comes after.
        texts = [
            json.dumps({key: value})[1:-1]
            for key, value in wanted.metadata.items()
            if type(value) is str and key != "graph_id"
        ]
        tests = ["replace(metadata, ?, '') <> metadata"] * len(texts)
        tests += [_among(wanted.ids)] if wanted.ids else []
        tests += ["status IN (?, 'edited')"] if wanted.status else []
        parameters = [*texts, *wanted.ids, *filter(None, [wanted.status])]
        graph, status = "graph" if "graph_id" in wanted.metadata else "NULL", "status" if wanted.status else "NULL"
        statement = f"""
            SELECT thread_id, metadata, {graph}, {status} FROM {_THREADS} WHERE {" AND ".join(tests) or "TRUE"}
            ORDER BY {wanted.order} {"ASC" if wanted.is_rising else "DESC"}, thread_id LIMIT ?"""
        end = None if limit is None else offset + limit
        # The first rows usually hold the page. A second reading starts afresh, since threads come and go meanwhile.
        spare = _SPARE_ROWS if wanted.metadata or wanted.status else 0
        for size in (_ALL,) if end is None else (end + spare, _ALL):
            rows = self._history.query(statement, *parameters, size)
            found = list(islice((row[0] for row in rows if self._is(wanted, *row)), offset, end))
            if len(found) == limit or len(rows) < size:
                break
        return found

    def _is(self, wanted: Wanted, id: str, metadata: str, graph: str | None, status: Any) -> bool:
        if wanted.metadata and not contains(_metadata(metadata, graph), wanted.metadata):
            return False
        return wanted.status is None or self._status(id, status) == wanted.status

    def _status(self, id: str, status: ThreadStatus | Literal["edited"]) -> ThreadStatus:
        """After an edit, only the checkpoint can say whether there is more to do."""
        if status != "edited":
            return status
        latest = self._history.find(id, "")
        return "interrupted" if latest and due(latest.checkpoint.routes) else "idle"


def _among(ids: Collection[str]) -> str:
    return f"thread_id IN ({', '.join('?' * len(ids))})"


def _metadata(text: str, graph: str | None) -> dict[str, Any]:
    return {**({"graph_id": graph} if graph else {}), **json.loads(text)}


def contains(whole: Any, part: Any) -> bool:
    """As Postgres's `@>` does."""
    if isinstance(part, dict):
        return isinstance(whole, dict) and all(key in whole and contains(whole[key], part[key]) for key in part)
    if isinstance(part, list):
        return isinstance(whole, list) and all(any(contains(item, each) for item in whole) for each in part)
    return bool(whole == part) and isinstance(whole, bool) == isinstance(part, bool)
