"""A project's threads and runs, kept in its history beside the checkpoints."""

import json
import time
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from hashlib import sha256
from itertools import count
from pathlib import Path
from typing import Any

from engine.checkpoint.claims import Claims
from engine.checkpoint.history import History
from engine.checkpoint.records import new_checkpoint_id
from engine.database import WAIT_SECONDS, Statement, connect, shown
from engine.errors import HistoryError
from engine.worker.protocol.faults import Failure
from engine.worker.protocol.settings import RunSettings
from engine.worker.protocol.shape import GraphShape
from studio.errors import StepgraphError
from studio.runner.adapters import adapter_for
from studio.runner.history.records import PastRun, RunRecord, Status, ThreadSummary, run_that_made
from studio.runner.history.schema import create_tables

_THREADS = """
    SELECT thread.id, graph, title, branches, steps, status, failure, updated FROM studio_threads thread
    JOIN studio_runs run ON run.thread = thread.id
    AND run.id = (SELECT max(id) FROM studio_runs WHERE studio_runs.thread = thread.id)"""
_RUNS = """
    SELECT id, shape, code_version, status, failure, settings FROM studio_runs WHERE thread = ? AND id >= ?
    ORDER BY id"""
# A tree has as many leaves as it has nodes that are no node's parent. Steps are numbered from 0, and an input's own
# checkpoint is not one.
_COUNT = """
    UPDATE studio_threads SET (branches, steps) = (
        SELECT count(*) - count(DISTINCT parent),
            count(*) - 1 - (SELECT sum(has_input) FROM studio_runs WHERE thread = studio_threads.id)
        FROM stepgraph_checkpoints WHERE thread = studio_threads.id AND ns = ''
    ) WHERE id = ?"""


class Catalogue:
    def __init__(self, address: str | Path, patience: float = WAIT_SECONDS) -> None:
        """`address` is a Postgres URL or a SQLite file."""
        self._shapes: dict[str, GraphShape] = {}
        connection = None
        try:
            connection = connect(address, shrinks=True, patience=patience)
            self.history = History(connection)
            create_tables(self.history)
            self.claims = Claims(self.history)
        except HistoryError as error:
            if connection is None:
                raise StepgraphError(str(error)) from error
            connection.close()
            raise StepgraphError(f"{shown(address)}: {error}") from error

    def close(self) -> None:
        self.claims.close()
        with self.history.lock:
            self.history.connection.close()

    def revision(self) -> object:
        """Changes when any process begins or ends a run or deletes a thread, and when this one writes anything."""
        # The machines that share a history may disagree about the time.
        statement = "SELECT count(*), count(*) FILTER (WHERE status = 'running'), max(updated) FROM studio_runs"
        return self.history.query(statement), self.history.writes

    def threads(self, graph: str | None = None) -> list[ThreadSummary]:
        """Newest first."""
        rows = self.history.query(f"{_THREADS} WHERE ? IN (graph, '') ORDER BY run.id DESC", graph or "")
        return [_summary(*row) for row in rows]

    def thread(self, thread: str) -> ThreadSummary | None:
        rows = self.history.query(f"{_THREADS} WHERE thread.id = ?", thread)
        return _summary(*rows[0]) if rows else None

    def thread_holding(self, checkpoint: str) -> str | None:
        """The original, where there are duplicates."""
        statement = "SELECT thread FROM stepgraph_checkpoints WHERE id = ? ORDER BY +serial LIMIT 1"
        rows = self.history.query(statement, checkpoint)
        return rows[0][0] if rows else None

    def runs(self, thread: str, since: str = "") -> list[RunRecord]:
        """Oldest first, from the run `since` on."""
        return [_run(*row) for row in self.history.query(_RUNS, thread, since)]

    def settings_at(self, thread: str, checkpoint: str | None = None) -> RunSettings | None:
        """Those of the run that made the checkpoint, or else of the thread's last run."""
        if checkpoint:
            run = run_that_made(self.runs(thread), checkpoint)
            return run.settings if run else None
        last = self.history.query(f"{_RUNS} DESC LIMIT 1", thread, "")
        return _run(*last[0]).settings if last else None

    def shape(self, digest: str) -> GraphShape:
        if digest not in self._shapes:
            [(text,)] = self.history.query("SELECT shape FROM studio_shapes WHERE digest = ?", digest)
            self._shapes[digest] = adapter_for(GraphShape).validate_python(json.loads(text))
        return self._shapes[digest]

    def begin_run(
        self,
        thread: str,
        graph: str,
        title: str,
        shape: GraphShape,
        code_version: str,
        *,
        has_input: bool,
        settings: RunSettings,
    ) -> str:
        digest, naming = self._naming(thread, graph, title, shape)
        latest = self.history.find(thread, "")
        run = new_checkpoint_id(latest.checkpoint.id if latest else None)
        self.history.write_to(
            thread,
            [
                *naming,
                (
                    "INSERT INTO studio_runs VALUES (?, ?, ?, ?, 'running', NULL, ?, ?, ?)",
                    (thread, run, digest, code_version, time.time(), has_input, json.dumps(asdict(settings))),
                ),
            ],
        )
        return run

    def add_past_runs(
        self,
        thread: str,
        graph: str,
        title: str,
        shape: GraphShape,
        code_version: str,
        runs: Sequence[PastRun],
        steps: Sequence[Statement],
    ) -> None:
        """Commits them together with their steps. A run that is there already takes only its new ending."""
        digest, statements = self._naming(thread, graph, title, shape)
        adding = """
            INSERT INTO studio_runs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (thread, id)
            DO UPDATE SET status = excluded.status, failure = excluded.failure, updated = excluded.updated"""
        for run in runs:
            settings = json.dumps(asdict(run.settings))
            ending = (run.status, run.failure and json.dumps(asdict(run.failure)), time.time())
            statements.append((adding, (thread, run.id, digest, code_version, *ending, run.has_input, settings)))
        self.history.write_to(thread, [*statements, *steps, counting_steps(thread)])

    def _naming(self, thread: str, graph: str, title: str, shape: GraphShape) -> tuple[str, list[Statement]]:
        """The shape's digest, and the rows that a run refers to."""
        digest, text = stored_shape(shape)
        return digest, [
            # Deleting another thread must not take the shape away before the run refers to it.
            *self.history.dialect.turn("studio_shapes"),
            ("INSERT INTO studio_threads VALUES (?, ?, ?, 1, 0) ON CONFLICT DO NOTHING", (thread, graph, title)),
            ("INSERT INTO studio_shapes VALUES (?, ?) ON CONFLICT DO NOTHING", (digest, text)),
        ]

    def end_run(self, thread: str, run: str, status: Status, failure: Failure | None) -> None:
        statement = "UPDATE studio_runs SET status = ?, failure = ?, updated = ? WHERE thread = ? AND id = ?"
        ending = (status, failure and json.dumps(asdict(failure)), time.time(), thread, run)
        self.history.write_to(thread, [(statement, ending), counting_steps(thread)])

    def drop_run(self, thread: str, run: str) -> None:
        """Forgets a request that was refused before it changed anything, and its thread if that was new."""
        is_empty = "NOT EXISTS (SELECT 1 FROM studio_runs WHERE thread = studio_threads.id)"
        self.history.write_to(
            thread,
            [
                ("DELETE FROM studio_runs WHERE thread = ? AND id = ?", (thread, run)),
                (f"DELETE FROM studio_threads WHERE id = ? AND {is_empty}", (thread,)),
            ],
        )


def ids_to_try(history: History, wanted: str) -> Iterator[tuple[str, set[str]]]:
    """Ids for an imported thread, without end: `wanted`, `wanted-2` and so on, each with the checkpoints it has now."""
    for number in count(1):
        thread = f"{wanted}-{number}" if number > 1 else wanted
        yield thread, {id for (id,) in history.query("SELECT id FROM stepgraph_checkpoints WHERE thread = ?", thread)}


def stored_shape(shape: GraphShape) -> tuple[str, str]:
    """Its digest and its text."""
    text = json.dumps(asdict(shape))
    return sha256(text.encode()).hexdigest()[:16], text


def counting_steps(thread: str) -> Statement:
    return _COUNT, (thread,)


def _summary(*columns: Any) -> ThreadSummary:
    id, graph, title, branches, steps, status, failure, updated = columns
    return ThreadSummary(id, graph, title, branches, steps, status, _failure(failure), updated)


def _run(id: str, shape: str, version: str, status: Status, failure: str | None, settings: str) -> RunRecord:
    return RunRecord(id, shape, version, status, _failure(failure), settings)


def _failure(text: str | None) -> Failure | None:
    return adapter_for(Failure).validate_python(json.loads(text)) if text else None
