"""The runs that servers have accepted. A run is in this table before it is acknowledged, so no crash loses it.

Whoever holds a thread's claim may start or end its runs. A run that is "running" on a thread which nobody holds has
lost its worker or its server.
"""

import json
from collections.abc import Collection, Iterable
from dataclasses import asdict, dataclass, fields, replace
from typing import Any, Literal, NamedTuple

from engine.checkpoint.history import History
from engine.checkpoint.masks import masked, unmasked
from engine.database import Statement
from engine.worker.protocol.settings import RunSettings
from studio.runner.serving.feed import RunEvent
from studio.runner.serving.tables import UNFINISHED

RunStatus = Literal["pending", "running", "success", "error", "interrupted"]
Cancel = Literal["interrupt", "rollback"]

_SECONDS_KEPT = 600


@dataclass(frozen=True)
class ServedRun:
    id: str
    thread: str
    graph: str
    call: dict[str, Any]
    """As for `ExecuteRun`."""
    settings: RunSettings
    is_stateless: bool = False
    """Its thread is deleted when it ends."""
    is_relayed: bool = False
    """Its events are put in the database, for clients of other servers and for those that come back."""
    keeper: str | None = None
    """The server in whose memory its secrets are."""
    status: RunStatus = "pending"
    created: float = 0
    updated: float = 0
    cancel: Cancel | None = None
    attempt: int = 0
    losses: int = 0
    """How many times its worker or its server died under it."""
    mark: str | None = None
    """Where its thread stood before the first attempt. See `marks`."""
    record: str | None = None
    """The last attempt's id in the catalogue."""
    ended_at: str | None = None
    """A checkpoint."""
    error: str | None = None
    output: str | None = None
    """These two are JSON. The output is stored only where the thread is not."""

    @property
    def is_finished(self) -> bool:
        return self.status not in ("pending", "running")

    @property
    def all_losses(self) -> int:
        """For a run that nobody holds."""
        return self.losses + (self.status == "running")


class RunState(NamedTuple):
    status: RunStatus
    cancel: Cancel | None
    is_relayed: bool


_NAMES = [field.name for field in fields(ServedRun)]
_RUNS = f"SELECT {', '.join(_NAMES)} FROM studio_served_runs"
_TURNS = "attempt DESC, due, serial"


class RunQueue:
    def __init__(self, history: History) -> None:
        self._history, self._now = history, history.dialect.now

    def add(self, run: ServedRun, *, delay: float = 0, only_if_idle: bool = False) -> bool:
        given = {name: getattr(run, name) for name in _NAMES[: _NAMES.index("created")]}
        given.update(call=masked(json.dumps(run.call)), settings=json.dumps(asdict(run.settings)))
        adding = f"""
            INSERT INTO studio_served_runs ({", ".join(given)}, created, updated, due)
            SELECT {_marks(given)}, {self._now}, {self._now}, {self._now} + ?
            WHERE ? = 0 OR NOT EXISTS (SELECT 1 FROM studio_served_runs WHERE thread = ? AND {UNFINISHED})"""
        parameters = (*given.values(), delay, only_if_idle, run.thread)
        return bool(self._history.write([*self._history.dialect.turn(run.thread), (adding, parameters)]))

    def get(self, id: str) -> ServedRun | None:
        return next(iter(self._read("WHERE id = ?", id)), None)

    def of(self, thread: str, status: str | None, limit: int, offset: int) -> list[ServedRun]:
        """Newest first."""
        where = "WHERE thread = ? AND ? IN (status, '') ORDER BY serial DESC LIMIT ? OFFSET ?"
        return self._read(where, thread, status or "", limit, offset)

    def unfinished(self, thread: str | None = None) -> dict[str, RunStatus]:
        statement = f"SELECT id, status FROM studio_served_runs WHERE {UNFINISHED}"
        query = self._history.query
        return dict(query(f"{statement} AND thread = ?", thread) if thread else query(statement))

    def threads_with_work(self) -> list[str]:
        """Those that have waited longest come first."""
        where = f"{UNFINISHED} AND due <= {self._now}"
        statement = f"SELECT thread FROM studio_served_runs WHERE {where} GROUP BY thread ORDER BY min(due)"
        return [thread for (thread,) in self._history.query(statement)]

    def next_of(self, thread: str) -> ServedRun | None:
        where = f"WHERE thread = ? AND {UNFINISHED} AND due <= {self._now} ORDER BY {_TURNS} LIMIT 1"
        return next(iter(self._read(where, thread)), None)

    def states_of(self, ids: Collection[str]) -> dict[str, RunState]:
        statement = f"SELECT id, status, cancel, is_relayed FROM studio_served_runs WHERE id IN ({_marks(ids)})"
        return {row[0]: RunState(*row[1:]) for row in self._history.query(statement, *ids)} if ids else {}

    def change(self, run: ServedRun, **columns: Any) -> Statement:
        """It changes no row if the run has ended meanwhile."""
        settings = ", ".join(f"{name} = ?" for name in columns)
        statement = f"UPDATE studio_served_runs SET {settings}, updated = {self._now} WHERE id = ? AND {UNFINISHED}"
        return statement, (*columns.values(), run.id)

    def cancel(self, ids: Collection[str], action: Cancel) -> None:
        """A run that never began ends here. For any other, this is a request to whoever holds its thread."""
        table, fresh = "studio_served_runs", f"id = ? AND attempt = 0 AND {UNFINISHED}"
        ending = f"UPDATE {table} SET status = 'interrupted', updated = {self._now} WHERE {fresh}"
        first = f"DELETE FROM {table} WHERE {fresh}" if action == "rollback" else ending
        asking = f"UPDATE {table} SET cancel = ? WHERE id = ? AND {UNFINISHED}"
        self._history.write(each for id in sorted(ids) for each in ((first, (id,)), (asking, (action, id))))

    def deleting(self, id: str) -> list[Statement]:
        tables = (("studio_served_runs", "id"), ("studio_run_events", "run"))
        return [(f"DELETE FROM {table} WHERE {column} = ?", (id,)) for table, column in tables]

    def ask_for_relay(self, id: str) -> None:
        self._history.write([("UPDATE studio_served_runs SET is_relayed = 1 WHERE id = ?", (id,))])

    def relaying(self, run: ServedRun, events: Iterable[RunEvent]) -> list[Statement]:
        adding = "INSERT INTO studio_run_events VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING"
        return [(adding, (run.id, each.number, run.thread, each.name, masked(each.data))) for each in events]

    def relayed(self, id: str, after: int) -> list[RunEvent]:
        statement = "SELECT number, event, data FROM studio_run_events WHERE run = ? AND number > ? ORDER BY number"
        rows = self._history.query(statement, id, after)
        return [RunEvent(number, name, unmasked(data)) for number, name, data in rows]

    def sweep(self) -> None:
        """Drops what was kept only for clients that come late: relayed events, and stateless runs."""
        is_old = f"NOT ({UNFINISHED}) AND updated < {self._now} - {_SECONDS_KEPT}"
        is_wanted = f"SELECT 1 FROM studio_served_runs WHERE id = studio_run_events.run AND NOT ({is_old})"
        deletions = (
            f"studio_served_runs WHERE is_stateless = 1 AND {is_old}",
            f"studio_run_events WHERE NOT EXISTS ({is_wanted})",
        )
        for each in deletions:
            self._history.write([(f"DELETE FROM {each}", ())])

    def _read(self, where: str, *parameters: Any) -> list[ServedRun]:
        return [_run(*row) for row in self._history.query(f"{_RUNS} {where}", *parameters)]


def _run(id: str, thread: str, graph: str, call: str, settings: str, *rest: Any) -> ServedRun:
    run = ServedRun(id, thread, graph, json.loads(unmasked(call)), RunSettings.from_fields(json.loads(settings)), *rest)
    return replace(run, output=unmasked(run.output)) if run.output else run


def _marks(items: Collection[object]) -> str:
    return ", ".join("?" * len(items))
