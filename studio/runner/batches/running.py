"""Takes a batch's rows through a worker of its own, a few at a time. The debugger's worker is left to the debugger.

Rows share that worker, so a row that crashes it or blocks its event loop loses every active row, and the culprit is
unknown. Each lost row becomes a suspect, and is retried alone from its last saved step. It fails only if it loses a
worker again. A row that passes the time limit is cancelled, but a sync node cannot be interrupted, so the worker is
then tainted: it takes no new rows, and is replaced once its other rows have ended.
"""

import time
import uuid
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from queue import Empty, SimpleQueue

from engine.checkpoint.records import new_checkpoint_id
from engine.checkpoint.store_log import OUTSIDE, StoreLog
from engine.worker.protocol.faults import Failure
from engine.worker.protocol.loading import LoadFailed
from engine.worker.protocol.running import Printed
from engine.worker.protocol.serving import CancelRun, ExecuteRun, RunExecuted, ServedGraph, Serving
from engine.worker.protocol.settings import RunSettings
from engine.worker.protocol.wire import Event
from studio.errors import StepgraphError, WrongCall
from studio.project.project import Project
from studio.runner.batches.inputs import digest_of, read_inputs
from studio.runner.batches.outcomes import Detail, ended_row
from studio.runner.batches.records import Batch, BatchRow, RowStatus
from studio.runner.batches.storage import Batches
from studio.runner.failures import report_of
from studio.runner.history.ownership import catalogue_for_running
from studio.runner.overrides.secret_filter import SecretFilter
from studio.runner.workers.requests import request_to_serve
from studio.runner.workers.worker import Exited, Worker
from studio.source.reading.inferred_edges import with_inferred_edges
from studio.values.tags import Tree

_SECONDS_TO_CANCEL = 2.0
_SECONDS_BETWEEN_REPORTS = 0.2


@dataclass(frozen=True)
class Order:
    graph: str | None
    source: Path | Batch
    """A file, or an earlier batch whose inputs to run again."""
    settings: RunSettings
    at_once: int
    seconds: float
    """The longest that a row may take."""
    against: Batch | None = None
    """One that it is to be compared with. It is refused unless they have the same inputs."""
    continues: bool = False
    """It runs what is left of the batch that is its source, and makes no new one."""


@dataclass(frozen=True)
class Progress:
    batch: Batch
    rows: list[BatchRow]
    """At first all of them, and from then on those that have changed. One that has ended is saved by now."""


@dataclass
class _RowRun:
    row: BatchRow
    input: Tree
    started: float = 0
    is_suspect: bool = False
    continues: bool = False
    cancelled: float | None = None


class _Stopped(Exception):
    pass


class BatchRun:
    def __init__(self, project: Project, order: Order) -> None:
        self._project, self._order = project, order
        self._events: SimpleQueue[tuple[Worker | None, Event | Exited | None]] = SimpleQueue()
        self._worker: Worker | None = None
        self._is_tainted = False
        """The worker may still be running a node that was given up on."""
        self._waiting: deque[_RowRun] = deque()
        self._active: dict[str, _RowRun] = {}
        self._changed: dict[int, BatchRow] = {}
        self._unsaved: list[tuple[BatchRow, Detail]] = []

    def stop(self) -> None:
        """Any thread may call it, and so may a signal's handler."""
        self._events.put((None, None))

    def carry_out(self, report: Callable[[Progress], object]) -> bool:
        """False if it was stopped. What has been done is kept, even if this raises."""
        with closing(catalogue_for_running(self._project)) as self._catalogue:
            try:
                source = self._order.source
                report(self._resume(source) if self._order.continues and isinstance(source, Batch) else self._begin())
                try:
                    for _ in self._run_rows():
                        report(self._save())
                finally:
                    self._dismiss_worker()
                    for run in [*self._active.values(), *(each for each in self._waiting if each.is_suspect)]:
                        self._end(run, "stopped")
                    report(self._save())
            except _Stopped:
                return False
            finally:
                self._dismiss_worker()
        return True

    def _begin(self) -> Progress:
        # The rows see the store as it was at the time in the batch's id.
        StoreLog(self._catalogue.history).sync_clock(OUTSIDE)
        order, id = self._order, new_checkpoint_id()
        name, graph, kept = self._prepare(id)
        if isinstance(order.source, Batch):
            file, inputs = order.source.file, self._batches.inputs_of(order.source)
        else:
            file, inputs = order.source.name, read_inputs(order.source, graph.input_schema)
        if order.against and order.against.inputs != digest_of(inputs):
            raise WrongCall(f"{order.against.title} ran other inputs than {file} holds, so their rows do not pair.")
        graph = replace(graph, shape=with_inferred_edges(graph.shape))
        self._batch, rows = self._batches.add(id, name, graph, file, inputs, kept)
        self._waiting.extend(_RowRun(row, input.value) for row, input in zip(rows, inputs, strict=True))
        return Progress(self._batch, rows)

    def _resume(self, batch: Batch) -> Progress:
        if self._prepare(batch.id)[1].code_version != batch.code_version:
            raise StepgraphError(f"The code has changed since {batch.title} began, so it cannot go on. Run it again.")
        self._batch, left = batch, self._batches.left_to_run(batch)
        if not left:
            raise WrongCall(f"{batch.title} has no rows left to run. A row that was opened goes on in its own thread.")
        self._waiting.extend(_RowRun(row, self._batches.detail(row).input) for row in left)
        return Progress(batch, self._batches.rows(batch))

    def _prepare(self, batch: str) -> tuple[str, ServedGraph, RunSettings]:
        """Claims the batch and loads its graph. The settings that it gives are without their secrets."""
        self._catalogue.claims.take(batch)
        self._serve = replace(request_to_serve(self._project, [self._order.graph or ""]), batch=batch)
        self._variables, self._batches = self._project.variables(), Batches(self._catalogue)
        name, graph = self._load()
        secret_filter = SecretFilter(self._variables, graph.context_schema)
        settings = secret_filter.completed(self._order.settings, {})
        kept = secret_filter.redacted(settings)
        self._settings = replace(settings, withheld=kept.withheld)
        return name, graph, kept

    def _load(self) -> tuple[str, ServedGraph]:
        self._worker = Worker(self._project.python(), self._variables, self._receive)
        self._is_tainted = False
        self._worker.send(self._serve)
        while True:
            match self._next_event(None):
                case Serving(graphs):
                    return next(iter(graphs.items()))
                case LoadFailed(failure):
                    raise StepgraphError(report_of(failure, self._project, with_traceback=False))
                case Exited() as exited:
                    raise StepgraphError(f"Python {exited.how} while it was loading the graph.")

    def _run_rows(self) -> Iterator[None]:
        """Yields whenever it is time for a report."""
        reported = 0.0
        while self._waiting or self._active:
            self._start_rows()
            match self._next_event(_SECONDS_BETWEEN_REPORTS):
                case RunExecuted() as result:
                    self._take(result)
                case Exited() as exited:
                    self._lose_worker(Failure(f"Python {exited.how}. The steps before this one are saved."))
            if self._events.empty():
                self._cancel_late_rows()
            if self._changed and time.monotonic() - reported >= _SECONDS_BETWEEN_REPORTS:
                yield
                reported = time.monotonic()

    def _start_rows(self) -> None:
        if self._is_tainted and not self._active:
            self._dismiss_worker()
        if self._worker is None and self._load()[1].code_version != self._batch.code_version:
            raise StepgraphError(
                f"{self._batch.title} has stopped: a row cost it its worker, and the code has changed since it began. "
                "Run it again."
            )
        while self._waiting and not self._is_tainted:
            is_alone = any(each.is_suspect for each in (self._waiting[0], *self._active.values()))
            if len(self._active) >= (1 if is_alone else self._order.at_once):
                break
            self._start(self._waiting.popleft())

    def _start(self, run: _RowRun) -> None:
        assert self._worker
        row, id, batch = run.row, str(uuid.uuid4()), self._batch
        run.row = self._changed[row.number] = row._replace(status="running", run=row.run or new_checkpoint_id())
        run.started, run.cancelled = time.monotonic(), None
        self._active[id] = run
        call = {"input": run.input, "assistant_id": batch.settings.preset_id or batch.graph, "stream_mode": []}
        may_have_steps = run.is_suspect or self._order.continues
        run.continues = may_have_steps and self._catalogue.history.find(row.thread, "") is not None
        self._worker.send(ExecuteRun(id, row.thread, batch.graph, "", call, self._settings, run.continues))

    def _take(self, result: RunExecuted) -> None:
        run, ended = self._active.pop(result.run), result.ended
        if ended.failure or ended.status == "stopped":
            self._end(run, "failed", ended.failure or self._timeout_failure(), result)
        else:
            self._end(run, "waiting" if ended.status == "waiting" else "done", None, result)

    def _cancel_late_rows(self) -> None:
        now = time.monotonic()
        for id, run in self._active.items():
            if run.cancelled and now - run.cancelled > _SECONDS_TO_CANCEL:
                self._lose_worker(self._timeout_failure())
                return
            if self._worker and not run.cancelled and now - run.started > self._order.seconds:
                run.cancelled, self._is_tainted = now, True
                self._worker.send(CancelRun(id))

    def _timeout_failure(self) -> Failure:
        return Failure(f"It had not ended after {self._order.seconds:g} s, which is the time limit for a row.")

    def _lose_worker(self, failure: Failure) -> None:
        # A node that was given up on may be what did it.
        runs = list(self._active.values())
        is_certain = len(runs) == 1 and (runs[0].cancelled or not self._is_tainted)
        self._dismiss_worker()
        while self._active:
            _, run = self._active.popitem()
            if is_certain:
                self._end(run, "failed", failure)
            else:
                run.is_suspect = True
                self._waiting.appendleft(run)

    def _end(
        self, run: _RowRun, status: RowStatus, failure: Failure | None = None, result: RunExecuted | None = None
    ) -> None:
        seconds = result.seconds if result else time.monotonic() - run.started
        row = run.row._replace(seconds=run.row.seconds + seconds)
        row, detail = ended_row(self._catalogue.history, self._batch, row, run.input, status, failure)
        made_ids = result.made_ids if result and not run.continues else None
        self._unsaved.append((row, detail._replace(made_ids=made_ids)))
        self._changed[row.number] = row

    def _save(self) -> Progress:
        self._batches.save(self._unsaved)
        rows, self._changed, self._unsaved = list(self._changed.values()), {}, []
        return Progress(self._batch, rows)

    def _receive(self, worker: Worker, event: Event | Exited) -> None:
        # What a task prints is in its thread.
        if not isinstance(event, Printed):
            self._events.put((worker, event))

    def _next_event(self, seconds: float | None) -> Event | Exited | None:
        try:
            worker, event = self._events.get(timeout=seconds)
        except Empty:
            return None
        if worker is None:
            raise _Stopped
        return event if worker is self._worker else None

    def _dismiss_worker(self) -> None:
        worker, self._worker = self._worker, None
        if worker:
            worker.kill()
            worker.join()
