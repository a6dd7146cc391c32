"""The batches in a project's history.

A row's steps are saved as any thread's are, but the catalogue hears of that thread only when somebody opens it. So ten
thousand rows add nothing to the thread list, or to the cost of drawing it.
"""

import json
import uuid
import zlib
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import asdict
from typing import Any

from engine.checkpoint.claims import Claims
from engine.checkpoint.records import created_at
from engine.checkpoint.rows import pack, unpack
from engine.database import Database, Format, Statement
from engine.errors import HistoryError, ThreadBusyError
from engine.worker.protocol.faults import Failure
from engine.worker.protocol.serving import ServedGraph
from engine.worker.protocol.settings import RunSettings
from engine.worker.protocol.shape import GraphShape
from studio.errors import StepgraphError, WrongCall
from studio.runner.adapters import adapter_for
from studio.runner.batches.inputs import Input, digest_of
from studio.runner.batches.outcomes import Detail, ended_row, gist
from studio.runner.batches.records import Batch, BatchRow
from studio.runner.history.catalogue import Catalogue
from studio.runner.history.housekeeping import deleting_threads
from studio.runner.history.records import PastRun

_SCHEMA = (
    """CREATE TABLE IF NOT EXISTS studio_batches (
        serial INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, graph TEXT NOT NULL, file TEXT NOT NULL,
        size INTEGER NOT NULL, inputs TEXT NOT NULL, code_version TEXT NOT NULL, settings TEXT NOT NULL,
        output_keys TEXT NOT NULL, shape TEXT NOT NULL)""",
    """CREATE TABLE IF NOT EXISTS studio_batch_rows (
        batch TEXT NOT NULL, number INTEGER NOT NULL, line INTEGER NOT NULL, thread TEXT NOT NULL UNIQUE,
        given TEXT NOT NULL, status TEXT NOT NULL, outcome TEXT NOT NULL, seconds REAL NOT NULL,
        input_tokens INTEGER NOT NULL, output_tokens INTEGER NOT NULL, run TEXT NOT NULL, detail BLOB NOT NULL,
        PRIMARY KEY (batch, number))""",
)
_FORMAT = Format("batch_list", 1, _SCHEMA, (), HistoryError)
_BATCHES = "SELECT serial, id, graph, file, size, inputs, code_version, settings, output_keys FROM studio_batches"
_ROWS = f"SELECT {', '.join(BatchRow._fields)} FROM studio_batch_rows"
_ENDING = """
    UPDATE studio_batch_rows SET (status, outcome, seconds, input_tokens, output_tokens, run, detail)
    = (?, ?, ?, ?, ?, ?, ?) WHERE thread = ?"""
_IS_OPENED = "thread IN (SELECT id FROM studio_threads)"
# Other writers wait for a transaction, and a window is one of them.
_ROWS_AT_A_TIME = 250


class Batches:
    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue, self._history = catalogue, catalogue.history
        self._database = Database(self._history.connection, _FORMAT)

    def of(self, graph: str | None = None) -> list[Batch]:
        """Newest first. With no graph, those of every graph."""
        return self._read("? IN (graph, '') ORDER BY serial DESC", graph or "")

    def numbered(self, number: int) -> Batch:
        for batch in self._read("serial = ?", number):
            return batch
        raise WrongCall(f"There is no batch {number}. `stepgraph batches` lists them.")

    def rows(self, batch: Batch) -> list[BatchRow]:
        self.catch_up(batch)
        return self._rows("batch = ? ORDER BY number", batch.id)

    def catch_up(self, batch: Batch) -> list[BatchRow]:
        """A row that was opened unfinished, and has gone on since, takes the outcome it came to. Gives those rows."""
        ended = []
        for row in self._rows(f"batch = ? AND status IN ('waiting', 'stopped') AND {_IS_OPENED}", batch.id):
            run, before = self._catalogue.runs(row.thread)[-1], self.detail(row)
            if created_at(run.id) > before.ended and run.status in ("done", "waiting", "failed"):
                ended.append(ended_row(self._history, batch, row, before.input, run.status, run.failure))
        if ended:
            self.save(ended)
        return [row for row, _ in ended]

    def left_to_run(self, batch: Batch) -> list[BatchRow]:
        """A row that has been opened is a thread in somebody's hands, and is theirs to continue."""
        return self._rows(
            f"batch = ? AND status IN ('not run', 'stopped') AND NOT {_IS_OPENED} ORDER BY number", batch.id
        )

    def detail(self, row: BatchRow) -> Detail:
        found = self._database.query("SELECT detail FROM studio_batch_rows WHERE thread = ?", row.thread)
        if not found:
            raise StepgraphError("That batch has been deleted.")
        try:
            input, result, questions, failure, ended, ids = json.loads(unpack(found[0][0]))
            failure = failure and adapter_for(Failure).validate_python(failure)
        except (TypeError, ValueError, zlib.error) as error:
            raise StepgraphError(f"Row {row.number} of the batch is damaged ({error}). Run its file again.") from error
        return Detail(input, result, tuple(questions), failure, ended, None if ids is None else tuple(ids))

    def inputs_of(self, batch: Batch) -> list[Input]:
        return [Input(row.line, self.detail(row).input) for row in self.rows(batch)]

    def add(
        self, id: str, name: str, graph: ServedGraph, file: str, inputs: Sequence[Input], settings: RunSettings
    ) -> tuple[Batch, list[BatchRow]]:
        rows, statements = [], list[Statement]()
        adding = "INSERT INTO studio_batch_rows VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
        for number, (line, value) in enumerate(inputs, 1):
            rows.append(row := BatchRow(id, number, line, str(uuid.uuid4()), gist(value)))
            statements.append((adding, (*row, _packed(Detail(value)))))
            statements.append(("INSERT INTO stepgraph_store_apart VALUES (?, ?)", (row.thread, id)))
            if number % _ROWS_AT_A_TIME == 0:
                self._database.write(statements)
                statements.clear()
        # Last, so that nobody finds a batch that lacks some of its rows.
        columns = "id, graph, file, size, inputs, code_version, settings, output_keys, shape"
        texts = map(json.dumps, (asdict(settings), graph.output_keys, asdict(graph.shape)))
        fields = (id, name, file, len(rows), digest_of(inputs), graph.code_version, *texts)
        statements.append((f"INSERT INTO studio_batches ({columns}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", fields))
        self._database.write(statements)
        return self._read("id = ?", id)[0], rows

    def save(self, ended: Iterable[tuple[BatchRow, Detail]]) -> None:
        self._database.write(
            [
                (_ENDING, (*row[BatchRow._fields.index("status") :], _packed(detail), row.thread))
                for row, detail in ended
            ]
        )

    def open_thread(self, thread: str) -> bool:
        """Puts a row's thread in the catalogue, from where it goes on as any other. False if it has no steps."""
        if self._catalogue.thread(thread):
            return True
        rows = self._rows("thread = ? AND run <> ''", thread)
        if not (rows and self._history.find(thread, "")):
            return False
        [row], [batch] = rows, self._read("id = ?", rows[0].batch)
        [(text,)] = self._database.query("SELECT shape FROM studio_batches WHERE id = ?", batch.id)
        shape = adapter_for(GraphShape).validate_python(json.loads(text))
        assert row.status != "not run"
        run = PastRun(row.run, True, row.status, self.detail(row).failure, batch.settings)
        title = f"{batch.title}, row {row.number}: {row.given}"[:80]
        self._catalogue.add_past_runs(thread, batch.graph, title, shape, batch.code_version, [run], ())
        return True

    def delete(self, batch: Batch) -> None:
        """The threads that were opened stay."""
        with closing(Claims(self._history)) as claims:
            try:
                claims.take(batch.id)
            except ThreadBusyError:
                raise StepgraphError(f"{batch.title} is still running. Stop it first.") from None
            some = "batch = ? AND number <= ?"
            unopened = f"SELECT thread FROM studio_batch_rows WHERE {some} AND NOT {_IS_OPENED}"
            for last in range(_ROWS_AT_A_TIME, batch.size + _ROWS_AT_A_TIME, _ROWS_AT_A_TIME):
                rows = (f"DELETE FROM studio_batch_rows WHERE {some}", (batch.id, last))
                self._database.write([*deleting_threads(unopened, (batch.id, last)), rows])
            self._database.write([("DELETE FROM studio_batches WHERE id = ?", (batch.id,))])
        self._history.give_space_back()

    def _read(self, where: str, *parameters: object) -> list[Batch]:
        return [_batch(*columns) for columns in self._database.query(f"{_BATCHES} WHERE {where}", *parameters)]

    def _rows(self, where: str, *parameters: object) -> list[BatchRow]:
        return list(map(BatchRow._make, self._database.query(f"{_ROWS} WHERE {where}", *parameters)))


def open_if_a_row(catalogue: Catalogue, thread: str) -> None:
    """For a command that is given a thread's id, which may have come from a batch's table."""
    if _FORMAT.marker in catalogue.history.tables():
        Batches(catalogue).open_thread(thread)


def _batch(*columns: Any) -> Batch:
    number, id, graph, file, size, inputs, version, settings, keys = columns
    kept = RunSettings.from_fields(json.loads(settings))
    return Batch(number, id, graph, file, size, inputs, version, kept, tuple(json.loads(keys)))


def _packed(detail: Detail) -> bytes:
    return pack(json.dumps(detail, default=asdict, ensure_ascii=False))
